/*
 * On a machine with virtual terminals, the daemon runs on a dedicated VT that has no getty. The VT
 * is in VT_PROCESS mode, so the outputs can close their devices before a switch to another VT.
 */
#pragma once

#include "daemon/util/listener.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Pending signals are delivered in ascending order, so an acquisition is handled before the release
 * request that follows it.
 */
#define VT_ACQUIRE_SIGNAL SIGUSR1
#define VT_RELEASE_SIGNAL SIGUSR2

/* Part of the restart state; a change needs a new RESTART_STATE_VERSION. */
struct vt_restart_state {
	uint32_t number;          /* 0 if no VT was acquired */
	uint32_t previous_number; /* the VT to activate at exit */
};

struct vt {
	struct vt_restart_state *saved;
	int configured_number; /* 0 for none */
	bool allows_switching;

	bool was_acquire_attempted;
	int fd; /* -1 unless the VT is acquired */
	bool is_inactive;

	/* Emitted before a release is acknowledged, and after an acquisition. data: NULL */
	struct listener_list activity_changed;
};

void vt_init(struct vt *vt, struct vt_restart_state *saved);

/* `allows_switching` applies immediately. `number` is ignored after vt_acquire() has used it. */
void vt_configure(struct vt *vt, int number, bool allows_switching);

/* Opens and activates the configured VT, once. Returns whether the call requested a VT switch. */
bool vt_acquire(struct vt *vt);

/* Restores text mode and activates the previous VT. Also accepts a zeroed `vt`. */
void vt_restore(struct vt *vt);

void vt_handle_signal(struct vt *vt, uint32_t signal_number);
