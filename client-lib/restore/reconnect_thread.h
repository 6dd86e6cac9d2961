/*
 * The thread that restores a display's planes, so that they come back after a daemon restart even
 * if the program makes no call. It sleeps until a plane's socket hangs up. A forked child has no
 * thread until it has something of its own to restore.
 */
#pragma once

#include "client-lib/restore/display.h"

/* Starts the thread, unless it runs in this process already. Never waits for the daemon. */
int reconnect_thread_start(struct fpx_display *display);

/*
 * Blocks while a plane of `display` is disconnected and its reconnect timeout has not expired.
 * Returns true if it had to wait.
 */
bool reconnect_thread_wait_for_planes(struct fpx_display *display);

/* Starts the thread if necessary, and makes it examine the planes. Call without their locks. */
void reconnect_thread_wake(struct fpx_display *display);
void reconnect_thread_stop(struct fpx_display *display);

/* Both wait for a restore that is in progress. The plane is added even if the call fails. */
int reconnect_thread_add_plane(struct fpx_plane *plane);
void reconnect_thread_remove_plane(struct fpx_plane *plane);
