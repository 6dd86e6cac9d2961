/* Detects incorrect use of frame pacing in the statistics of a plane. */
#pragma once

#include "tools/framepacectl/report/analysis.h"

#define MAX_RECOMMENDATIONS 6

struct recommendation {
	const char *title;
	bool explains_misses;
	char evidence[400], action[400];
};

struct recommendations {
	struct recommendation items[MAX_RECOMMENDATIONS];
	int count;
};

void find_recommendations(const struct analysis *analysis, struct recommendations *list);
