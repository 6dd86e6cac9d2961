/*
 * Sends fences, and retains duplicates of the explicit ones until their frames have results. The
 * daemon's copies are lost when it exits, and a restored frame must still wait for its fence.
 */
#pragma once

#include "client-lib/state/plane.h"

/*
 * Sends the fence of an unpublished entry: `fence` unless that is -1, or else the pending implicit
 * fences of `buffer`, which may be NULL. Adds FPX_PRESENT_FENCE to the entry if there is a fence.
 */
int fences_send(struct fpx_plane *plane, struct present_entry *entry, int fence,
                const struct fpx_buffer *buffer, int64_t deadline_ns);

/* Makes one system call. If that fails, the frame of `token` does not survive a restart. */
void fences_retain(struct fpx_plane *plane, uint64_t token, int fence);

/* Returns -1 if this process has no fence for `token`. The plane keeps the fd. */
int fences_find(const struct fpx_plane *plane, uint64_t token);

/* Needs no lock. */
void fences_close_all(struct fpx_plane *plane);
