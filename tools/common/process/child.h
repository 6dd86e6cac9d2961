/* Child processes that do not outlive this one. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
	const char *name;
	const char *not_found_hint; /* advice for when the program is not found */
	bool quiet;                 /* a service whose standard error is shown only if it fails */
	int log_fd;                 /* a memfd that buffers that output */
	pid_t pid;                  /* 0 unless it is running */
	int status;                 /* from waitpid(), once it has ended */
};

/*
 * Starts a program that stays in the background: it reads no input, writes its output to
 * `output_fd`, and gets none of the terminal's signals. `notify_socket` may be NULL.
 */
int child_start_service(struct child *child, char **argv, int output_fd, const char *notify_socket);

/* Starts a program as a shell would have, with our input, output and process group. */
int child_start_command(struct child *child, char **argv, const sigset_t *signal_mask);

/* Returns true exactly once, when the child has exited. */
bool child_reap(struct child *child);

/* An unconditional SIGCONT would cancel the stop that LeakSanitizer waits for at exit. */
void child_continue_if_stopped(const struct child *child);

/* The status that a shell would give. */
int child_get_exit_status(const struct child *child);

/* Prints how the child exited, followed by `when`. */
void child_report_exit(const struct child *child, const char *when);
