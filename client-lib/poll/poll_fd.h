/*
 * The fd of fpx_plane_get_fd(): an epoll instance with a timerfd, for the events that the clock
 * predicts, and the plane's socket, for results.
 */
#pragma once

#include "client-lib/state/plane.h"

/* These two need no lock. poll_fd_destroy() accepts NULL. */
int poll_fd_create(const struct plane_connection *connection, struct poll_fd **out_poll_fd);
void poll_fd_destroy(struct poll_fd *poll_fd);

/* Selects the events of plane->poll_fd, and returns the epoll fd. */
int poll_fd_set_events(struct fpx_plane *plane, uint32_t events);

/* The rest do nothing, except record their arguments, while plane->poll_fd is NULL. */

/* Rearms the fd. Call it after any change that can move an event. */
void poll_fd_update(struct fpx_plane *plane);

/* Rearms the fd after a wait for an event that returned `error`. */
void poll_fd_finish_event_wait(struct fpx_plane *plane, int error);

/* The same for `condition`, which the wait last tested after it read `sequence`. */
void poll_fd_finish_condition_wait(struct fpx_plane *plane, enum poll_condition condition,
                                   int error, uint32_t sequence);
