/* The state that the dashboard draws. */
#pragma once

#include "tools/framepace-sample/history.h"
#include "tools/framepace-sample/settings.h"

#include <framepace.h>

struct scene {
	const struct fpx_plane_info *info;
	struct settings settings;
	struct history history;
	int selected_row;
	bool paused;
	bool is_drawn; /* since the last key press */
};
