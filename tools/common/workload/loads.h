/* The stages of a game's frame, and the predefined loads that give their durations. */
#pragma once

#include "tools/common/workload/pattern.h"

enum stage {
	STAGE_UPDATE,
	STAGE_RENDER,
	STAGE_LAG, /* from the start of rendering to the start of its graphics work */
	STAGE_GRAPHICS,
	STAGE_COMPUTE,
	STAGE_COUNT,
};

#define LOAD_COUNT 5

const char *load_get_name(size_t load);

/* Returns the index of the load. Exits with a usage error if `name` is unknown. */
size_t load_parse(const char *name);

/* Sets each empty pattern in `stages` to that of `load`. */
void load_apply_defaults(struct pattern stages[STAGE_COUNT], size_t load);
