/* A text stream that is read once. Its head is buffered, for format detection. */
#pragma once

#include "protocol/util/error.h"

#include <stdio.h>
#include <sys/types.h>

#define SOURCE_MAX_BYTES (1 << 30)
#define SOURCE_HEAD_BYTES (128 << 10)

struct source {
	const char *head; /* excludes the byte order mark */
	size_t head_size;
	FILE *file;          /* NULL if the text is entirely in memory */
	size_t offset;       /* of the next read */
	struct error *error; /* owned by the caller */
	char *head_buffer;
};

/*
 * A path of "-" is standard input. Fails for binary data and for more than SOURCE_MAX_BYTES. Call
 * source_close() even after a failure.
 */
int source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Wraps text that is in memory. The source does not need source_close(). */
int source_open_text(struct source *source, const char *text, size_t size, struct error *error);

/* Returns the name of path for error messages. */
const char *get_source_name(const char *path);

/* Returns the byte count, 0 at the end of the file, or negative errno. */
ssize_t source_read(struct source *source, char *buffer, size_t size);

/* Formats the message, replaces its non-printable bytes, and returns -EINVAL. */
__attribute__((format(printf, 2, 3))) int set_parse_error(struct error *error, const char *format,
                                                          ...);
