/* Receives and polls the sync_files of presents. Neither operation blocks. */
#pragma once

#include "daemon/types/fence.h"

#include <stdint.h>

/*
 * Grows the process's fd table, which never shrinks. Call it before starting any thread: growing a
 * shared table waits for an RCU grace period, which would make a frame thread miss refreshes.
 */
void preallocate_fd_table(void);

/* Returns the fd that the client sent with `serial`, or -1. */
int sync_file_receive(int socket, uint32_t serial);

/* Sets *signalled_ns only if it returns FENCE_SIGNALLED. */
enum fence_state sync_file_poll(int fence_fd, int64_t *signalled_ns);
