/*
 * The system calls of the frame path. Only the spin and the futex waits can block. The simulation
 * tests replace os.c, to run the library in simulated time.
 */
#pragma once

#include "client-lib/transport/connection.h"

#include <sys/types.h>

int64_t os_get_time_ns(void);
void os_spin_until(int64_t time_ns);

/* Sleeps while *word equals `expected`, until until_ns at the latest. May return early. */
void os_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t until_ns);
/* The same for two words: sleeps while both have their expected values. */
void os_futex_wait_either(const _Atomic uint32_t *const words[2], const uint32_t expected[2],
                          int64_t until_ns);
void os_futex_wake(const _Atomic uint32_t *word);

/* The same as getpid(), without a system call. */
pid_t os_get_process_id(void);

/* True even if the parent of `pid` has not waited for it yet, and for a `pid` of 0. */
bool os_has_process_exited(pid_t pid);

void os_ring_doorbell(const struct plane_connection *connection);

/* Also disconnects the forked children, which share the socket. */
void os_shut_down_socket(const struct plane_connection *connection);
bool os_has_socket_hung_up(const struct plane_connection *connection);

/* For fences, which are not real fds in the simulation. The first is install_fd(). */
bool os_duplicate_fd(int *target, int fd);
void os_close_fd(int fd);

bool os_is_fence(int fd);

/* A nonzero deadline_ns is passed to the fence's driver as a hint. `fence` stays open. */
int os_send_fence(const struct plane_connection *connection, int fence, uint32_t serial,
                  int64_t deadline_ns);

bool os_is_dmabuf(int fd);

/* Returns a new sync_file for the unfinished writes to `dmabuf`, or -1 if there are none. */
int os_export_fence(const struct fpx_dmabuf *dmabuf);
