#include "tools/common/workload/loads.h"

#include "tools/common/tool.h"

#include <strings.h>

/* The loads of Microsoft's GDK FramePacing sample, by stage. */
static const struct {
	const char *name;
	const char *stages[STAGE_COUNT];
} loads[LOAD_COUNT] = {
	{ "default", { "10ms", "12ms", "2ms", "15ms", "3ms" } },
	{ "glitch", { "14ms", "13ms", "2ms", "20ms,15ms*59", "1ms" } },
	{ "jitter", { "10ms", "13ms", "2ms", "15ms,17ms", "1ms" } },
	{ "spike", { "14ms", "13ms", "2ms", "20ms*10,15ms*110", "1ms" } },
	{ "sawtooth",
	  { "10ms", "10ms", "2ms", "16ms*10,17ms*10,18ms*10,19ms*10,18ms*10,17ms*10", "1ms" } },
};

const char *load_get_name(size_t load)
{
	return loads[load].name;
}

size_t load_parse(const char *name)
{
	for (size_t load = 0; load < LOAD_COUNT; load++) {
		if (strcasecmp(name, loads[load].name) == 0)
			return load;
	}
	exit_with_usage_error("--load takes default, glitch, jitter, spike or sawtooth, not '%s'",
	                      name);
}

void load_apply_defaults(struct pattern stages[STAGE_COUNT], size_t load)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (stages[stage].count == 0)
			pattern_parse(&stages[stage], "load", loads[load].stages[stage]);
	}
}
