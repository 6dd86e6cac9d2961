/* A private bus and a daemon with two virtual outputs of 64x64 at 60 Hz, which a test can kill. */
#pragma once

#include "protocol/util/system_clock.h"
#include "tests/support/calls.h"

#include <stdbool.h>
#include <sys/types.h>

#define POLL_INTERVAL_US 5000
#define TIMEOUT_NS (60 * SECOND)
#define REFRESH_NS (SECOND / 60)

extern struct fpx_display *display;

/* `config` is appended to the daemon's configuration file. Also opens `display`. */
void fixture_start(const char *config, bool has_fd_store);
void fixture_stop(void);

/* The daemon may not be ready when these return. */
void start_daemon(const char *config);
void stop_daemon(int signal_number);
void restart_daemon(const char *config);

/* Waits for the daemon, and replaces `display`. */
void open_display(int64_t reconnect_timeout_ns);

/* The child is killed if the test ends first. */
pid_t fork_child(void);
void kill_child(pid_t pid);

/* Requests to the daemon. `output` is 1 or 2. */
void set_mode(int output, const char *mode);
void set_plane_property(const char *plane_name, const char *property, uint32_t value);
uint64_t hash_screen(int output);

struct fpx_buffer *create_buffer(struct fpx_plane *plane);
struct fpx_frame begin_frame(struct fpx_plane *plane, struct fpx_frame_target target);
struct fpx_frame wait_for_event(struct fpx_plane *plane, enum fpx_event event);
void present_buffer(struct fpx_plane *plane, uint64_t token, struct fpx_buffer *buffer);

/* Presents `buffer`, which may be NULL, for time_ns, or for the next refresh if that is 0. */
struct fpx_frame present_at(struct fpx_plane *plane, struct fpx_buffer *buffer, int64_t time_ns);

struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token);

/* Claims and presents the buffer, and checks that it is shown. */
void show_buffer(struct fpx_plane *plane, struct fpx_buffer *buffer);

/* Blocks until the plane exists in the running daemon. */
void wait_for_reconnection(struct fpx_plane *plane);

/* Returns the token of the running daemon's last flip of the plane, once there is a new one. */
uint64_t wait_for_flip(struct fpx_plane *plane);
