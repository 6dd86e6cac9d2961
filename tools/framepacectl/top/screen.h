/* Draws `top`. */
#pragma once

#include "tools/framepacectl/top/history.h"

struct screen_state {
	const json_t *outputs, *planes, *recent_misses; /* NULL while the daemon is unavailable */
	const struct histories *histories;              /* NULL without access to the trace rings */
	int64_t now_ns;
	uint64_t lost_count;
	size_t selected_index; /* an index in `planes`, which are in the order of their outputs */
	bool paused;
};

void screen_init(void);
void screen_draw(const struct screen_state *state);
