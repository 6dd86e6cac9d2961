/* The duration of a stage on each frame: a repeating list such as "2ms*300,8ms*300". */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_PATTERN_STEPS 1024

struct pattern {
	struct {
		int64_t duration_ns;
		uint64_t end_frame; /* the frame index in the cycle at which this step ends,
		                       exclusive */
	} steps[MAX_PATTERN_STEPS];
	size_t count; /* if 0, every duration is 0 */
};

/* Exits with a usage error that names `option` if `text` is invalid. */
void pattern_parse(struct pattern *pattern, const char *option, const char *text);

int64_t pattern_get_duration_ns(const struct pattern *pattern, uint64_t frame);
