/* Wrappers of libframepace calls. Each fails the test with the error message if the call fails. */
#pragma once

#include "protocol/util/system_clock.h"
#include "tests/support/calls.h"

#include <framepace.h>
#include <stdbool.h>
#include <sys/types.h>
#include <systemd/sd-bus.h>

#define assert_syscall(call) ck_assert_msg((call) >= 0, "%s: %m", #call)

#define BLACK 0x000000
#define WHITE 0xffffff

struct fpx_display *open_display(void);
struct fpx_plane *create_plane(struct fpx_display *display, const char *name,
                               struct fpx_plane_options options);
struct fpx_plane_info get_plane_info(struct fpx_plane *plane);

/* These return an acquired buffer. */
struct fpx_buffer *create_buffer(struct fpx_plane *plane, struct fpx_buffer_options options);
struct fpx_buffer *import_buffer(struct fpx_plane *plane, const struct fpx_dmabuf *dmabuf);
struct fpx_buffer *acquire_filled(struct fpx_plane *plane, uint32_t color);

void create_swapchain(struct fpx_plane *plane, int count, uint32_t format);

struct fpx_frame wait_for_origin(struct fpx_plane *plane);
struct fpx_frame begin_timed_frame(struct fpx_plane *plane, uint64_t refresh, uint32_t flags);
void present_plane(struct fpx_present_plane entry);
void present_color(struct fpx_plane *plane, uint64_t token, uint32_t color);
struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token);

/* Presents at the next ORIGIN, and waits until it is on the screen. */
struct fpx_frame_statistics present_and_wait(struct fpx_present_plane entry);

/* Runs a client in a child process, as `user` in the group framepace unless `user` is 0. */
pid_t start_client(void (*run)(struct fpx_display *, void *), void *context, uid_t user);
void wait_for_client(pid_t client);
void kill_client(pid_t client);
void *allocate_shared_memory(size_t size);

/* Reads a property of the plane's output. The message is positioned at the value. */
sd_bus_message *get_output_property(struct fpx_plane *plane, const char *name, const char *type);
uint64_t get_output_counter(struct fpx_plane *plane, const char *name);

struct screenshot {
	const uint32_t *pixels;
	uint32_t width, height;
	uint64_t refresh;
};

int take_screenshot(struct fpx_plane *plane, struct screenshot *screenshot);
