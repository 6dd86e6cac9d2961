#include "tools/common/process/child.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

/* Like fork(). The child gets `death_signal` when this process ends. */
static pid_t fork_with_death_signal(struct child *child, int death_signal)
{
	pid_t parent = getpid();
	pid_t pid = fork();

	if (pid < 0) {
		print_error("cannot start %s: %s", child->name, strerror(errno));
		return -ECHILD;
	}
	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, death_signal) < 0 || getppid() != parent))
		_exit(EXIT_FAILURE);
	child->pid = pid;
	return pid;
}

__attribute__((noreturn)) static void execute_program(const struct child *child, char **argv,
                                                      const sigset_t *signal_mask)
{
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	execvp(argv[0], argv);
	if (errno == ENOENT) {
		print_error("cannot find %s; %s", child->name, child->not_found_hint);
		_exit(EXIT_NOT_FOUND);
	}
	print_error("cannot run %s: %s", child->name, strerror(errno));
	_exit(EXIT_NOT_EXECUTABLE);
}

int child_start_service(struct child *child, char **argv, int output_fd, const char *notify_socket)
{
	child->log_fd = child->quiet ? memfd_create("log", MFD_CLOEXEC) : -1;

	pid_t pid = fork_with_death_signal(child, SIGTERM);
	struct rlimit files;
	sigset_t none;

	if (pid != 0)
		return pid < 0 ? pid : 0;
	setpgid(0, 0);
	signal(SIGTERM, SIG_DFL);
	signal(SIGTTOU, SIG_IGN); /* it may log to the terminal from the background */
	dup2(output_fd, STDOUT_FILENO);
	if (child->log_fd >= 0)
		dup2(child->log_fd, STDERR_FILENO);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* These variables from systemd apply to this process, not to the child. */
	unsetenv("NOTIFY_SOCKET");
	unsetenv("WATCHDOG_USEC");
	if (notify_socket)
		setenv("NOTIFY_SOCKET", notify_socket, 1);
	sigemptyset(&none);
	execute_program(child, argv, &none);
}

int child_start_command(struct child *child, char **argv, const sigset_t *signal_mask)
{
	pid_t pid = fork_with_death_signal(child, SIGKILL);

	if (pid != 0)
		return pid < 0 ? pid : 0;
	execute_program(child, argv, signal_mask);
}

bool child_reap(struct child *child)
{
	if (child->pid == 0 || waitpid(child->pid, &child->status, WNOHANG) == 0)
		return false;
	child->pid = 0;
	return true;
}

void child_continue_if_stopped(const struct child *child)
{
	siginfo_t stop = { 0 };

	if (waitid(P_PID, child->pid, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid != 0)
		kill(child->pid, SIGCONT);
}

int child_get_exit_status(const struct child *child)
{
	return WIFSIGNALED(child->status) ? 128 + WTERMSIG(child->status)
	                                  : WEXITSTATUS(child->status);
}

void child_report_exit(const struct child *child, const char *when)
{
	int status = child_get_exit_status(child);
	char log[4096];
	ssize_t length = child->quiet ? pread(child->log_fd, log, sizeof log, 0) : 0;

	if (length > 0)
		fwrite(log, 1, length, stderr);
	if (WIFSIGNALED(child->status))
		print_error("%s was killed by signal %d (%s) %s", child->name,
		            WTERMSIG(child->status), strsignal(WTERMSIG(child->status)), when);
	else if (status != EXIT_NOT_FOUND &&
	         status != EXIT_NOT_EXECUTABLE) /* execute() reported it */
		print_error("%s exited with status %d %s", child->name, status, when);
}
