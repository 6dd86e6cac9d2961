/*
 * Computes when the frame thread wakes next. It sleeps through refreshes for which no present is
 * expected; a client that presents for one of those writes to its doorbell. protocol/wire/pages.h
 * describes that protocol.
 */
#pragma once

#include "daemon/core/state.h"

/* Sets scheduler->wakeup, and publishes it to clients and to the other outputs. */
void update_wakeup(struct scheduler *scheduler, int64_t now_ns);
