/* An error message that a function returns to its caller, beside a negative errno. */
#pragma once

#include <stdarg.h>

#define ERROR_MESSAGE_SIZE 512

struct error {
	char message[ERROR_MESSAGE_SIZE];
};

/* Formats the message and evaluates to `code`, a negative errno. */
#define error_set(error, code, ...) (error_format((error), __VA_ARGS__), (code))

/* A message that does not fit is truncated. */
void error_format(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3), cold));
void error_vformat(struct error *error, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
void error_append(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For a call that failed and set errno. Formats "cannot ACTION: reason" and returns -errno. */
int error_set_errno(struct error *error, const char *action) __attribute__((cold));
