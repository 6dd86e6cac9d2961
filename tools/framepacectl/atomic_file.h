/*
 * Writes a temporary file and renames it over the target, so that a failure or a signal leaves the
 * target unchanged. Only one atomic_file may be open at a time.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct atomic_file {
	FILE *stream;
	const char *name; /* for messages */
	char target[PATH_MAX];
	char temporary[PATH_MAX + 32]; /* empty for a pipe or device, which is written directly */
};

/* A path of "-" is standard output. Prints an error on failure. */
int atomic_file_open(struct atomic_file *file, const char *path);

/*
 * Closes the file, and renames it unless `result` is negative or a write has failed. Prints an
 * error on failure. Returns the final result.
 */
int atomic_file_commit(struct atomic_file *file, int result);

/* Closes and removes the temporary file, without printing an error. */
void atomic_file_discard(struct atomic_file *file);

/* Returns whether both paths refer to the same regular file. */
bool is_same_file(const char *first, const char *second);
