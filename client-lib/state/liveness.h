/* Detects the exit of the daemon, and decides when calls on a plane fail with -EPIPE. */
#pragma once

#include "client-lib/state/plane.h"

/*
 * Enters CONNECTION_DISCONNECTED if the socket has hung up. The reconnect timeout counts from that
 * moment, so a daemon that hangs before it exits does not use it up. Call without the lock.
 */
void plane_detect_hangup(struct fpx_plane *plane);

/*
 * Returns true if the plane is not fully connected and this process must restore it. Makes this
 * process the owner if the previous owner has exited or is inactive. Call without the lock.
 */
bool plane_claim_reconnection(struct fpx_plane *plane);

/* If this process is the owner, records that it is still active. Call without the lock. */
void plane_confirm_ownership(struct fpx_plane *plane);

/* Leaves the plane and this process's buffers to the other processes. Call without the lock. */
void plane_release_ownership(struct fpx_plane *plane);

/*
 * True from the daemon's exit until the plane reconnects, or its reconnect timeout or timeout_ns
 * expires. Call without the lock.
 */
bool plane_is_reconnecting(struct fpx_plane *plane, int64_t timeout_ns);

/*
 * Both return -EPIPE if the plane is closed, or has been disconnected for longer than the reconnect
 * timeout. While the plane is connected and the daemon wakes on time, they only read memory.
 * Otherwise they call plane_detect_hangup(), so the second one drops the lock and retakes it.
 */
int plane_poll_connection(struct fpx_plane *plane, int64_t now_ns);
int plane_poll_connection_locked(struct fpx_plane *plane, int64_t now_ns);
