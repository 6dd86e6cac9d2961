#include "tools/framepacectl/table/cell_text.h"

#include <ctype.h>
#include <string.h>

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || (unsigned char)byte > 0x7f;
}

static const char *skip_punctuation(const char *text)
{
	while (*text && !is_word_byte(*text))
		text++;
	return text;
}

const char *skip_name_prefix(const char *name, const char *prefix)
{
	for (; *(prefix = skip_punctuation(prefix)); name++, prefix++) {
		name = skip_punctuation(name);
		if (tolower((unsigned char)*name) != tolower((unsigned char)*prefix))
			return NULL;
	}
	return name;
}

bool is_same_name(const char *a, const char *b)
{
	const char *suffix = skip_name_prefix(a, b);

	return suffix && suffix > a && !*skip_punctuation(suffix);
}

bool is_one_of(const char *text, const char *const *names)
{
	while (*names && !is_same_name(text, *names))
		names++;
	return *names;
}

bool is_missing_value(const char *text)
{
	static const char *const names[] = { "NA", "NaN", "null", "None", "inf", NULL };

	return !*text || strcmp(text, "-") == 0 || is_one_of(text, names);
}

bool needs_formula_escape(const char *text)
{
	return strspn(text, "=+-@ '") > 0;
}

const char *strip_formula_escape(const char *text)
{
	return text[0] == '\'' && needs_formula_escape(text + 1) ? text + 1 : text;
}
