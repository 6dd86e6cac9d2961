/* Plots a measure over time, as SVG whose size is independent of the frame count. */
#pragma once

#include "tools/framepacectl/report/analysis.h"

#include <stdio.h>

void write_plot(FILE *page, const struct recording *recording, const struct analysis *analysis,
                enum measure measure);
