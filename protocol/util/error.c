#include "protocol/util/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void error_vformat(struct error *error, const char *format, va_list arguments)
{
	vsnprintf(error->message, sizeof(error->message), format, arguments);
}

void error_format(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	error_vformat(error, format, arguments);
	va_end(arguments);
}

void error_append(struct error *error, const char *format, ...)
{
	size_t length = strlen(error->message);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message + length, sizeof(error->message) - length, format, arguments);
	va_end(arguments);
}

int error_set_errno(struct error *error, const char *action)
{
	int code = errno > 0 ? errno : EIO;

	return error_set(error, -code, "cannot %s: %s", action, strerror(code));
}
