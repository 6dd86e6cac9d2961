#include "tools/framepace-sample/settings.h"

const char *const pacing_names[PACING_COUNT] = { "manual", "gdkx", "automatic" };
