/* Helpers of the guard tests. They run only against the private daemon of framepace-run. */
#pragma once

#include "client-lib/restore/display.h"
#include "protocol/wire/bus.h"
#include "tests/support/calls.h"

#include <systemd/sd-bus.h>

#define TIMEOUT_NS (60 * SECOND)

extern struct fpx_display *display;

/* The fixture. Its teardown asserts that the daemon still shows the frames of a new plane. */
void set_up_guard_test(void);
void tear_down_guard_test(void);

/* 32x32, with two buffers unless it is clock-only. */
struct fpx_plane *create_small_plane(const char *name, uint32_t flags);
struct fpx_present_plane begin_frame(struct fpx_plane *plane);
struct fpx_frame_statistics present_and_get_result(const struct fpx_present_plane *part);
void assert_frame_is_shown(struct fpx_plane *plane);

/* Opens a new bus connection, with the process's current credentials. */
sd_bus *open_bus(void);

/* Returns 0 or a negative errno. */
#define call_daemon(path, interface, member, reply, ...)                                           \
	call_on_new_bus(path, interface, member, reply, __VA_ARGS__, NULL)
int call_on_new_bus(const char *path, const char *interface, const char *member,
                    sd_bus_message **reply, const char *types, ...);

/* Writes a ring entry without the library's validation. The caller may alter it, then submit it. */
struct present_entry *forge_entry(struct fpx_plane *plane);
struct fpx_frame_statistics submit_forged_entry(struct fpx_plane *plane);
