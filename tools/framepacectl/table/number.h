/* Parses numbers with either decimal mark and optional thousands separators. */
#pragma once

#include <stdbool.h>

struct number {
	double value;
	char decimal_mark;   /* '.', ',' or 0 */
	bool may_be_grouped; /* the mark could be a thousands separator, as in 1,234 */
};

bool parse_number(const char *text, struct number *number);
