#include "tools/common/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CODE_POINT 0x10ffff

static locale_t utf8;

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Names are UTF-8, whatever the user's locale is. Returns the thread's previous locale. */
static locale_t use_utf8(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_utf8);
	return uselocale(utf8);
}

/* Bidirectional controls have zero width, but reorder the rest of the line. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* Returns the columns used. With no stream, it only counts them. */
static int write_escaped(FILE *stream, const char *text)
{
	locale_t previous = use_utf8();
	int columns = 0;

	for (size_t left = strlen(text), length; left > 0; left -= length, text += length) {
		wchar_t character;

		length = mbrtowc(&character, text, left, &(mbstate_t){ 0 });
		if (length <= left && wcwidth(character) >= 0 && !changes_direction(character)) {
			columns += wcwidth(character);
			if (stream)
				fwrite(text, 1, length, stream);
		} else {
			length = 1;
			columns += 4;
			if (stream)
				fprintf(stream, "\\x%02x", (unsigned char)*text);
		}
	}
	uselocale(previous);
	return columns;
}

void text_print(FILE *stream, const char *text, int columns)
{
	for (int used = write_escaped(stream, text); used < columns; used++)
		fputc(' ', stream);
}

int text_get_width(const char *text)
{
	return write_escaped(NULL, text);
}

void text_copy_printable(char *to, size_t size, const char *from)
{
	locale_t previous = use_utf8();

	for (size_t left = strnlen(from, size - 1), length; left > 0; left -= length) {
		wchar_t character;

		length = mbrtowc(&character, from, left, &(mbstate_t){ 0 });
		if (length <= left && !iswcntrl(character) && character <= LAST_CODE_POINT) {
			memcpy(to, from, length);
		} else {
			length = 1;
			*to = '?';
		}
		to += length;
		from += length;
	}
	*to = '\0';
	uselocale(previous);
}
