/*
 * close() on an fd from a client can block indefinitely, because of SO_LINGER or an unresponsive
 * FUSE server. A dedicated thread closes those fds.
 */
#pragma once

#include <stdbool.h>

int async_close_start(void);

/* Neither blocks. An anon_inode file, such as a sync_file, is safe to query and close directly. */
bool file_is_anonymous(int fd);
void close_fd_async(int fd);
