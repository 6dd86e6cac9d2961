/* Writes the report: one HTML page, with no scripts or external resources. */
#pragma once

#include "tools/framepacectl/report/recommendations.h"

#include <stdio.h>

/* Planes at this index and above appear only in the overview table. */
#define MAX_DETAILED_PLANES 32

void page_begin(FILE *page, const struct recording *recording, const char *title);
void page_add_plane(FILE *page, const struct recording *recording, const struct analysis *analysis,
                    const struct recommendations *recommendations);
void page_end(FILE *page);
