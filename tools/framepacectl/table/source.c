#include "tools/framepacectl/table/source.h"

#include "protocol/util/time_units.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TOO_LARGE_MESSAGE "the file is larger than 1 GiB; split it"

int set_parse_error(struct error *error, const char *format, ...)
{
	struct error raw;
	va_list arguments;

	va_start(arguments, format);
	error_vformat(&raw, format, arguments);
	va_end(arguments);
	text_copy_printable(error->message, sizeof error->message, raw.message);
	return -EINVAL;
}

const char *get_source_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

static int check_text(const char *text, size_t size, struct error *error)
{
	if (memchr(text, '\0', size))
		return set_parse_error(error,
		                       "the file is binary or UTF-16; save it as CSV in UTF-8");
	return 0;
}

int source_open_text(struct source *source, const char *text, size_t size, struct error *error)
{
	size_t bom_size = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

	*source = (struct source){ .head = text + bom_size,
		                   .head_size = size - bom_size,
		                   .error = error };
	return check_text(text, size, error);
}

static int set_read_error(struct error *error)
{
	return set_parse_error(error, "cannot read the file: %s", strerror(errno));
}

int source_open(struct source *source, const char *path, struct error *error)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	struct stat status;

	*source = (struct source){ .file = file };
	if (!file || fstat(fileno(file), &status) < 0)
		return set_read_error(error);
	if (status.st_size > SOURCE_MAX_BYTES)
		return set_parse_error(error, TOO_LARGE_MESSAGE);

	char *head_buffer = check_allocation(malloc(SOURCE_HEAD_BYTES));
	size_t size = fread(head_buffer, 1, SOURCE_HEAD_BYTES, file);
	int result = ferror(file) ? set_read_error(error)
	                          : source_open_text(source, head_buffer, size, error);

	source->file = file;
	source->head_buffer = head_buffer;
	return result;
}

void source_close(struct source *source)
{
	if (source->file && source->file != stdin)
		fclose(source->file);
	free(source->head_buffer);
}

ssize_t source_read(struct source *source, char *buffer, size_t size)
{
	if (source->offset < source->head_size) {
		size = min64(size, source->head_size - source->offset);
		memcpy(buffer, source->head + source->offset, size);
	} else if (source->file) {
		size = fread(buffer, 1, size, source->file);
		if (ferror(source->file))
			return set_read_error(source->error);
	} else {
		return 0;
	}
	source->offset += size;
	if (source->offset > SOURCE_MAX_BYTES)
		return set_parse_error(source->error, TOO_LARGE_MESSAGE);
	return check_text(buffer, size, source->error) < 0 ? -EINVAL : (ssize_t)size;
}
