/* Per-user limits. Usage is summed from the registry, and includes held images and objects being
 * destroyed. */
#pragma once

#include "daemon/client/registry.h"

/* Of a resource that users share, one may have SHARE_RATIO units for each that stays free. */
#define SHARE_RATIO 7

static inline bool is_below_share(int own_count, int free_count)
{
	return own_count < SHARE_RATIO * free_count;
}

/* The indices of an output's image planes. An awaited plane has one too. */
struct index_usage {
	int own_count, own_held_count, own_removing_count;
	int free_count; /* excludes those kept for reserved planes, so it can be negative */
};

struct index_usage get_index_usage(const struct client_registry *registry,
                                   const struct output *output, uid_t uid);

/* Each returns -EDQUOT if user `uid` may not have one more. */
int quota_check_plane(const struct client_registry *registry, uid_t uid, struct error *error);
int quota_check_buffer(const struct client_registry *registry, uid_t uid, uint64_t buffer_bytes,
                       struct error *error);
