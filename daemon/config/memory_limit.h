/* The default of `megabytes` under [quotas]. */
#pragma once

#include <stdint.h>

#define MAX_DEFAULT_MEGABYTES 8192

/*
 * The lowest memory.max of a cgroup and its ancestors, or UINT64_MAX. `membership_path` has the
 * format of /proc/self/cgroup, and the hierarchy is mounted at `mount_path`.
 */
uint64_t read_cgroup_memory_limit(const char *membership_path, const char *mount_path);

/* The lower of the machine's memory and the limit of this process's cgroup. */
uint64_t get_available_memory_bytes(void);

uint64_t get_default_quota_megabytes(uint64_t available_bytes);
