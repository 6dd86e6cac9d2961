#include "daemon/config/file.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WHITESPACE " \t\n\v\f\r" /* as isspace(), which inih uses */
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_SECTION_BYTES 48 /* inih silently truncates longer names */

struct parser {
	struct config *config;
	FILE *file;
	int line_number;
	int error_line_number;
	struct error error;
};

static char *stop_parsing(struct parser *parser)
{
	parser->error_line_number = parser->line_number;
	return NULL;
}

/* inih ignores everything after the first ']' of a section line. */
static bool has_text_after_section(const char *line)
{
	const char *end = line[0] == '[' ? strchr(line, ']') : NULL;

	return end && !strchr("#;", end[1 + strspn(end + 1, WHITESPACE)]);
}

/*
 * An ini_reader. Removes indentation, which inih would parse as a continuation line, and replaces
 * the '#' of an inline comment with ';', the only inline comment prefix that inih knows.
 */
static char *read_line(char *line, int size, void *context)
{
	struct parser *parser = context;

	memset(line, '\n', size);
	if (parser->error_line_number || !fgets(line, size, parser->file))
		return NULL;
	parser->line_number++;

	size_t length = strlen(line);
	if (memrchr(line, '\0', size) != line + length) {
		error_format(&parser->error, "this is not UTF-8 text; save the file as UTF-8");
		return stop_parsing(parser);
	}
	if (strcspn(line, "\r") + 2 < length) {
		error_format(&parser->error,
		             "lines end in a carriage return alone; save the file with LF or CRLF");
		return stop_parsing(parser);
	}
	if (length == (size_t)size - 1 && line[length - 1] != '\n') {
		error_format(&parser->error, "the line is over %d bytes; shorten it", size - 2);
		return stop_parsing(parser);
	}

	for (char *mark = line; (mark = strchr(mark, '#')); mark++)
		if (mark > line && strchr(" \t", mark[-1]))
			*mark = ';';

	size_t indent = 0;
	if (parser->line_number == 1 && !strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		indent = strlen(BYTE_ORDER_MARK);
	indent += strspn(line + indent, WHITESPACE);
	memmove(line, line + indent, length - indent + 1);
	if (!parser->config->ignored_line_number && has_text_after_section(line))
		parser->config->ignored_line_number = parser->line_number;
	return line;
}

static int handle_setting(void *context, const char *section, const char *key, const char *value)
{
	struct parser *parser = context;
	char name[MAX_SECTION_BYTES + 1];
	size_t length = strlen(section);

	if (length > MAX_SECTION_BYTES) {
		error_format(&parser->error, "the section name is over %d bytes; shorten it",
		             MAX_SECTION_BYTES);
		return stop_parsing(parser) != NULL;
	}
	if (strstr(value, NO_BREAK_SPACE) || strstr(section, NO_BREAK_SPACE) ||
	    strspn(value, "\"'")) {
		error_format(&parser->error,
		             "%s has quotes or a no-break space; write it with neither", key);
		return stop_parsing(parser) != NULL;
	}
	while (length && strchr(" \t", section[length - 1]))
		length--;
	snprintf(name, length + 1, "%s", section);
	if (config_set(parser->config, name + strspn(name, " \t"), key, value, parser->line_number,
	               &parser->error))
		return stop_parsing(parser) != NULL;
	return true;
}

int config_read(struct config *config, FILE *file, const char *path, struct error *error)
{
	struct parser parser = { .config = config, .file = file };

	config->path = path;

	int inih_error_line_number = ini_parse_stream(read_line, &parser, handle_setting, &parser);

	if (ferror(file))
		return error_set(error, -EIO, "cannot read %s: %s", path, strerror(errno));
	if (inih_error_line_number && inih_error_line_number != parser.error_line_number)
		return error_set(
			error, -EINVAL,
			"%s:%d: expected [section], key = value, or a comment that begins with #",
			path, inih_error_line_number);
	if (parser.error_line_number)
		return error_set(error, -EINVAL, "%s:%d: %s", path, parser.error_line_number,
		                 parser.error.message);
	return 0;
}
