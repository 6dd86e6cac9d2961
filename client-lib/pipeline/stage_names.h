/* The number of stages, and their names. */
#pragma once

#include "client-lib/pipeline/include/framepace-pipeline.h"

#define STAGE_COUNT (FPX_STAGE_DBASE + 1)
/* The chain is the stages that process every frame in order: APP, CULL, LPOINT and DRAW. */
#define CHAIN_LENGTH (FPX_STAGE_DRAW + 1)

extern const char *const stage_names[STAGE_COUNT];
