/*
 * Keeps the daemon's stall timers from expiring while an idle client answers pings. It runs even
 * without --stall-timeout, because the daemon's configuration can also set a stall timeout.
 */
#pragma once

#include <stdbool.h>

#define WATCHDOG_TICK_MS 250

void watchdog_init(void);

/* Call every WATCHDOG_TICK_MS. */
void watchdog_tick(void);

/* While this is true the bridge must not present, as any present restarts the stall timer. */
bool watchdog_is_client_unresponsive(void);
