#include "tools/framepace-run/location.h"

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Resolves a path relative to this program's directory. Returns false if it does not exist. */
static bool resolve_program_relative_path(const char *relative, char found[PATH_MAX])
{
	char program[PATH_MAX], path[2 * PATH_MAX];

	if (!realpath("/proc/self/exe", program))
		return false;
	snprintf(path, sizeof path, "%s/%s", dirname(program), relative);
	return realpath(path, found) != NULL;
}

char *find_daemon_path(void)
{
	static char path[PATH_MAX];

	return resolve_program_relative_path("framepaced", path) ? path : "framepaced";
}

static void prepend_to_path_variable(const char *variable, const char *directory)
{
	const char *rest = getenv(variable);
	char *value;

	/* An empty entry would mean the current directory. */
	if (!rest || !*rest) {
		setenv(variable, directory, 1);
	} else if (asprintf(&value, "%s:%s", directory, rest) >= 0) {
		setenv(variable, value, 1);
		free(value);
	}
}

void export_build_paths(void)
{
	char path[PATH_MAX];

	if (!resolve_program_relative_path("../obj", path))
		return;
	if (resolve_program_relative_path("../lib", path))
		prepend_to_path_variable("LD_LIBRARY_PATH", path);
	/* Setting a PATH where there is none would hide the default one. */
	if (getenv("PATH") && resolve_program_relative_path(".", path))
		prepend_to_path_variable("PATH", path);
}
