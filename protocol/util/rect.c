#include "protocol/util/rect.h"

#include <stdio.h>

enum rect_syntax rect_parse(const char *text, struct fpx_rect *rect)
{
	int x = 0, y = 0, width = 0, height = 0, length = 0;
	enum rect_syntax syntax = RECT_SYNTAX_LIST;

	/* The field widths keep every number within an int. */
	if (sscanf(text, "%9d,%9d,%9d,%9d%n", &x, &y, &width, &height, &length) != 4) {
		x = y = 0;

		int count = sscanf(text, "%9d%*1[xX]%9d%n%9d%9d%n", &width, &height, &length, &x,
		                   &y, &length);
		syntax = count == 4 ? RECT_SYNTAX_GEOMETRY : RECT_SYNTAX_SIZE;
	}
	*rect = (struct fpx_rect){ .x = x, .y = y, .width = width, .height = height };
	return length && !text[length] && width > 0 && height > 0 ? syntax : RECT_SYNTAX_INVALID;
}
