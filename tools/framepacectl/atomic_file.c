#include "tools/framepacectl/atomic_file.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile pending_path;

static void handle_fatal_signal(int signal_number)
{
	if (pending_path)
		unlink(pending_path);
	raise(signal_number);
}

/* Installs the handler only for signals whose disposition is SIG_DFL. */
static void remove_on_signals(const char *temporary)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	const struct sigaction action = { .sa_handler = handle_fatal_signal,
		                          .sa_flags = SA_RESETHAND };
	struct sigaction old;

	pending_path = temporary;
	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
	signal(SIGXFSZ, SIG_IGN); /* RLIMIT_FSIZE then fails the write with EFBIG */
}

static mode_t get_default_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static int open_temporary(struct atomic_file *file, const struct stat *old)
{
	char directory[PATH_MAX];

	memcpy(directory, file->target, sizeof directory);
	snprintf(file->temporary, sizeof file->temporary, "%s/.framepacectl.XXXXXX",
	         dirname(directory));

	int fd = mkstemp(file->temporary);

	if (fd < 0)
		return -errno;
	remove_on_signals(file->temporary);
	file->stream = check_allocation(fdopen(fd, "w"));
	/*
	 * Preserves the mode and owner of the target, where permissions and the file system allow.
	 */
	fchmod(fd, old ? old->st_mode & 0777 : get_default_file_mode());
	if (old && fchown(fd, old->st_uid, old->st_gid) < 0)
		errno = 0;
	return 0;
}

bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int open_stream(struct atomic_file *file, const char *path)
{
	struct stat old;

	/* Reopening a redirected stdout would lose its offset and O_APPEND. */
	if (strcmp(path, "-") == 0 || is_same_file(path, "/dev/stdout")) {
		file->stream = fdopen(dup(STDOUT_FILENO), "w");
		return file->stream ? 0 : -errno;
	}
	if (stat(path, &old) < 0) {
		if (errno != ENOENT || !*path)
			return -errno;
		if (path[strlen(path) - 1] == '/') /* otherwise undetected until rename() */
			return -EISDIR;
		snprintf(file->target, sizeof file->target, "%s", path);
		return open_temporary(file, NULL);
	}
	if (!S_ISREG(old.st_mode)) {
		file->stream = fopen(path, "we");
		return file->stream ? 0 : -errno;
	}
	/* realpath() preserves a symbolic link; access() protects a read-only target. */
	if (!realpath(path, file->target) || access(path, W_OK) < 0)
		return -errno;
	return open_temporary(file, &old);
}

static int print_save_error(const struct atomic_file *file, int result)
{
	if (result < 0)
		print_error("cannot save %s: %s", file->name, strerror(-result));
	return result;
}

int atomic_file_open(struct atomic_file *file, const char *path)
{
	*file = (struct atomic_file){ .name = strcmp(path, "-") ? path : "to standard output" };
	return print_save_error(file, open_stream(file, path));
}

static int close_and_rename(struct atomic_file *file, int result)
{
	bool is_file = file->temporary[0] != '\0';

	if (result >= 0 && fflush(file->stream) != 0)
		result = -errno;
	if (result >= 0 && ferror(file->stream))
		result = -EIO;
	if (result >= 0 && is_file && fsync(fileno(file->stream)) < 0)
		result = -errno;
	if (fclose(file->stream) != 0 && result >= 0)
		result = -errno;
	if (result >= 0 && is_file && rename(file->temporary, file->target) < 0)
		result = -errno;
	if (result < 0 && is_file)
		unlink(file->temporary);
	pending_path = NULL;
	return result;
}

int atomic_file_commit(struct atomic_file *file, int result)
{
	return print_save_error(file, close_and_rename(file, result));
}

void atomic_file_discard(struct atomic_file *file)
{
	close_and_rename(file, -ECANCELED);
}
