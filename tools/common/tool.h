/* Option parsing, error messages and exit statuses that the command-line tools share. */
#pragma once

#include <getopt.h>
#include <stdatomic.h>
#include <stddef.h>

#define EXIT_USAGE 2

/* Prints "program: message" on standard error. The arguments may be untrusted text. */
__attribute__((format(printf, 1, 2))) void print_error(const char *format, ...);

/* Prints an error about the command line, and exits with EXIT_USAGE. */
__attribute__((format(printf, 1, 2), noreturn)) void exit_with_usage_error(const char *format, ...);

/*
 * getopt_long() that exits with a usage error for an invalid option, and prints `help` and exits
 * for -h or the option whose value is 'h'. Stores the option's name, unless `name` is NULL.
 */
int read_next_option(int argc, char **argv, const struct option *options, const char *help,
                     const char **name);

__attribute__((noreturn)) void exit_with_help(const char *help);
__attribute__((noreturn)) void exit_with_version(void);

/* The status to exit with: the one given, unless standard output could not be written. */
int finish_output(int status);

/* Returns `allocated`, or prints an error and exits if it is NULL. */
__attribute__((returns_nonnull)) void *check_allocation(void *allocated);

/* Ensures capacity for count + 1 elements. Only this function may have allocated `array`. */
__attribute__((returns_nonnull)) void *grow_array(void *array, size_t count, size_t element_size);

/* Makes SIGINT, SIGTERM and SIGHUP set stop_requested, and RLIMIT_FSIZE fail a write with EFBIG. */
void catch_stop_signals(void);
extern atomic_bool stop_requested;
