#include "daemon/config/memory_limit.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A third leaves memory for other users, and holds nine 4K buffers on a board with 1 GiB. */
#define MEMORY_DIVISOR 3
#define UNIFIED_HIERARCHY_PREFIX "0::"

/* Finds the first line that starts with `prefix`, and removes its newline. */
static bool read_line_with_prefix(const char *path, const char *prefix, char line[PATH_MAX])
{
	FILE *file = fopen(path, "re");
	bool is_found = false;

	if (!file)
		return false;
	while (!is_found && fgets(line, PATH_MAX, file))
		is_found = !strncmp(line, prefix, strlen(prefix));
	fclose(file);
	if (is_found)
		line[strcspn(line, "\n")] = '\0';
	return is_found;
}

uint64_t read_cgroup_memory_limit(const char *membership_path, const char *mount_path)
{
	char membership[PATH_MAX], path[2 * PATH_MAX], value[PATH_MAX];
	char *cgroup = membership + strlen(UNIFIED_HIERARCHY_PREFIX);
	uint64_t limit = UINT64_MAX;

	if (!read_line_with_prefix(membership_path, UNIFIED_HIERARCHY_PREFIX, membership))
		return limit;
	for (char *end = strchr(cgroup, '\0'); end; end = strrchr(cgroup, '/')) {
		*end = '\0';
		snprintf(path, sizeof(path), "%s%s/memory.max", mount_path, cgroup);

		/* The value "max" parses as 0. */
		uint64_t bytes =
			read_line_with_prefix(path, "", value) ? strtoull(value, NULL, 10) : 0;
		if (bytes && bytes < limit)
			limit = bytes;
	}
	return limit;
}

uint64_t get_available_memory_bytes(void)
{
	uint64_t machine_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
	uint64_t cgroup_bytes = read_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");

	return cgroup_bytes < machine_bytes ? cgroup_bytes : machine_bytes;
}

uint64_t get_default_quota_megabytes(uint64_t available_bytes)
{
	uint64_t megabytes = available_bytes / MEMORY_DIVISOR >> 20;

	return megabytes < MAX_DEFAULT_MEGABYTES ? megabytes : MAX_DEFAULT_MEGABYTES;
}
