/* Escapes untrusted text for display. */
#pragma once

#include <stdio.h>

/*
 * Writes UTF-8 text, with \xNN for each byte that a terminal might act on, then pads it with spaces
 * to a number of columns.
 */
void text_print(FILE *stream, const char *text, int columns);

/* The columns that text_print() needs. */
int text_get_width(const char *text);

/* Copies as much as fits, with '?' for each byte that is a control or is not UTF-8. */
void text_copy_printable(char *to, size_t size, const char *from);
