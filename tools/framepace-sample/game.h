/* The simulated game: applies the settings to its pipeline, and records its frames. */
#pragma once

#include "tools/common/workload/client.h"
#include "tools/framepace-sample/history.h"
#include "tools/framepace-sample/settings.h"

extern const struct client_hooks game_hooks;

/* Both are thread-safe. */
void game_configure(const struct settings *settings);
void game_copy_history(struct history *history);
