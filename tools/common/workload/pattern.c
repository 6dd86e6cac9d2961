#include "tools/common/workload/pattern.h"

#include "protocol/util/time_units.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEP_DURATION_NS (10 * SECOND)
#define MAX_REPEAT_COUNT 1000000000

void pattern_parse(struct pattern *pattern, const char *option, const char *text)
{
	char *copy = strdup(text), *remaining = copy, count_name[64];
	uint64_t frame_count = 0;

	if (!copy)
		exit_with_usage_error("cannot allocate memory for the value of --%s", option);
	snprintf(count_name, sizeof count_name, "%s, after a *,", option);
	for (pattern->count = 0; remaining; pattern->count++) {
		char *repeats = strsep(&remaining, ",");
		char *duration = strsep(&repeats, "*");

		if (pattern->count == MAX_PATTERN_STEPS)
			exit_with_usage_error(
				"--%s takes at most %d steps; write equal ones as 2ms*300", option,
				MAX_PATTERN_STEPS);
		pattern->steps[pattern->count].duration_ns =
			parse_duration(option, duration, 0, MAX_STEP_DURATION_NS);
		frame_count +=
			repeats ? parse_integer(count_name, repeats, 1, MAX_REPEAT_COUNT) : 1;
		pattern->steps[pattern->count].end_frame = frame_count;
	}
	free(copy);
}

int64_t pattern_get_duration_ns(const struct pattern *pattern, uint64_t frame)
{
	size_t step = 0;

	if (pattern->count == 0)
		return 0;
	frame %= pattern->steps[pattern->count - 1].end_frame;
	while (frame >= pattern->steps[step].end_frame)
		step++;
	return pattern->steps[step].duration_ns;
}
