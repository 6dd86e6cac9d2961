/* Prints the results of a replay. */
#pragma once

#include "tools/framepacectl/replay/score.h"

#include <stdio.h>

#define MAX_PACER_RESULTS 8

struct results {
	const struct trace *trace;
	double rate_hz;
	struct {
		unsigned caution;
		struct score score;
	} pacer[MAX_PACER_RESULTS];
	int pacer_count;
	struct score gdkx;
};

/* Prints the selected format, process and column with the reasons, and then the notes. */
void print_source(FILE *out, const struct trace *trace);
void print_results(const struct results *results);
void print_results_as_json(const struct results *results);
