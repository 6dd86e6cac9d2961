#include "client-lib/pipeline/stage_names.h"

const char *const stage_names[STAGE_COUNT] = { "APP", "CULL", "LPOINT", "DRAW", "ISECT", "DBASE" };

const char *fpx_stage_name(uint32_t stage)
{
	return stage < STAGE_COUNT ? stage_names[stage] : "unknown";
}
