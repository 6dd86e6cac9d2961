#include "tools/framepacectl/table/number.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212" /* U+2212, which spreadsheets write in some locales */
#define MAX_NUMBER_LENGTH 127

/* Returns the last '.' or ',', or NULL if that character occurs more than once. */
static const char *find_decimal_mark(const char *text)
{
	const char *last = NULL;

	for (const char *cursor = text; *cursor; cursor++) {
		if (*cursor == '.' || *cursor == ',')
			last = cursor;
	}
	return last && strchr(text, *last) == last ? last : NULL;
}

/* Returns the length of the thousands separator at cursor if three digits follow it, else 0. */
static size_t get_group_separator_length(const char *cursor)
{
	static const char *const separators[] = { ",", ".", " ", "'", "\u00a0", "\u202f", NULL };

	for (const char *const *separator = separators;
	     *separator && !isdigit((unsigned char)*cursor); separator++) {
		size_t length = strlen(*separator);

		if (strncmp(cursor, *separator, length) == 0 &&
		    strspn(cursor + length, DIGITS) == 3)
			return length;
	}
	return 0;
}

static bool may_be_grouped(const char *text, const char *mark)
{
	return mark && mark > text && mark - text <= 3 && *text != '0' &&
	       isdigit((unsigned char)mark[1]) && isdigit((unsigned char)mark[2]) &&
	       isdigit((unsigned char)mark[3]) && !mark[4];
}

/* Fast path. With at most 15 digits, one division rounds exactly as strtod() does. */
static bool parse_plain_decimal(const char *text, struct number *number)
{
	const char *cursor = text + (*text == '-'), *mark = NULL;
	int64_t digits = 0, scale = 1;
	int count = 0;

	for (; *cursor; cursor++) {
		if (*cursor == '.' && !mark) {
			mark = cursor;
			continue;
		}
		if (*cursor < '0' || *cursor > '9' || ++count > 15)
			return false;
		digits = 10 * digits + (*cursor - '0');
		scale *= mark ? 10 : 1;
	}
	*number = (struct number){
		.value = (double)(*text == '-' ? -digits : digits) / (double)scale,
		.decimal_mark = mark ? '.' : 0,
		.may_be_grouped = may_be_grouped(text, mark),
	};
	return count > 0;
}

bool parse_number(const char *text, struct number *number)
{
	char normalized[MAX_NUMBER_LENGTH + 1];
	size_t length = 0;
	char *end;

	if (parse_plain_decimal(text, number))
		return true;
	text += strspn(text, " ");
	if (strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
		normalized[length++] = '-';
		text += strlen(MINUS_SIGN);
	}

	const char *mark = find_decimal_mark(text);

	for (const char *cursor = text; *cursor && length < sizeof(normalized) - 1; cursor++) {
		size_t separator_length = get_group_separator_length(cursor);

		if (cursor == mark)
			normalized[length++] = '.';
		else if (separator_length && cursor > text && (!mark || cursor < mark))
			cursor += separator_length - 1;
		else if (isdigit((unsigned char)*cursor) || strchr("+-eE ", *cursor))
			normalized[length++] = *cursor;
		else
			return false;
	}
	normalized[length] = '\0';
	*number = (struct number){
		.value = strtod(normalized, &end),
		.decimal_mark = mark ? *mark : 0,
		.may_be_grouped = may_be_grouped(text, mark),
	};
	return end > normalized && !end[strspn(end, " ")] && isfinite(number->value);
}
