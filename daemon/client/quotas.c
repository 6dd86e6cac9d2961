#include "daemon/client/quotas.h"

#include "daemon/client/saved_planes.h"

#include <errno.h>
#include <inttypes.h>

#define INDICES_PER_RESERVATION 10 /* NAME, and NAME.1 to NAME.9 */
#define MAX_RESERVED_INDICES (MAX_IMAGE_PLANES / 2)

struct usage {
	uint64_t plane_count, buffer_count, bytes;
};

static struct usage get_usage(const struct client_registry *registry, uid_t uid)
{
	const struct client_plane *plane;
	struct usage usage = { 0 };

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (client_plane_get_owner(plane) != uid || plane->is_superseded)
			continue;
		usage.plane_count += !plane->saved || plane->saved->state != SAVED_PLANE_AWAITED;
		for (int slot = 0; slot < MAX_BUFFERS && client_plane_has_image(plane); slot++) {
			usage.buffer_count += plane->buffers[slot] != NULL;
			usage.bytes += plane->buffers[slot] ? plane->buffers[slot]->bytes : 0;
		}
	}
	for_each_awaited_plane(saved, registry)
		usage.plane_count += saved->uid == uid;
	return usage;
}

static int count_reserved_indices(const struct config *config)
{
	int count = 0;

	for (size_t i = 0; i < config->plane_rule_count; i++)
		count += plane_rule_is_reservation(&config->plane_rules[i]);
	return min64((int64_t)count * INDICES_PER_RESERVATION, MAX_RESERVED_INDICES);
}

struct index_usage get_index_usage(const struct client_registry *registry,
                                   const struct output *output, uid_t uid)
{
	struct index_usage usage = { .free_count = MAX_IMAGE_PLANES };
	int unused_reserved_count = count_reserved_indices(registry->config);
	const struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (plane->output != output || !client_plane_has_image(plane))
			continue;
		usage.free_count--;
		unused_reserved_count -= plane->has_reserved_index && client_plane_is_active(plane);
		if (client_plane_get_owner(plane) != uid)
			continue;
		usage.own_count++;
		usage.own_held_count += client_plane_is_held(plane);
		usage.own_removing_count +=
			plane->state == CLIENT_PLANE_REMOVING || plane->is_superseded;
	}
	for_each_awaited_plane(saved, registry) {
		if (saved->output_index != output->index || saved->flags & FPX_PLANE_CLOCK_ONLY ||
		    client_plane_find_by_record(registry, saved))
			continue;
		usage.free_count--;
		usage.own_count += saved->uid == uid;
	}
	usage.free_count -= max64(unused_reserved_count, 0);
	return usage;
}

static int set_quota_error(struct error *error, uid_t uid, uint64_t limit, const char *key)
{
	return error_set(error, -EDQUOT,
	                 "user %u would have more than %" PRIu64
	                 " %s; free some, or raise %s under [quotas] in framepaced.conf",
	                 uid, limit, key, key);
}

int quota_check_plane(const struct client_registry *registry, uid_t uid, struct error *error)
{
	uint64_t limit = registry->config->quotas.planes;

	if (get_usage(registry, uid).plane_count >= limit)
		return set_quota_error(error, uid, limit, "planes");
	return 0;
}

int quota_check_buffer(const struct client_registry *registry, uid_t uid, uint64_t buffer_bytes,
                       struct error *error)
{
	const struct quotas *quotas = &registry->config->quotas;
	struct usage usage = get_usage(registry, uid);

	if (usage.buffer_count >= quotas->buffers)
		return set_quota_error(error, uid, quotas->buffers, "buffers");
	if (usage.bytes + buffer_bytes > quotas->megabytes << 20)
		return set_quota_error(error, uid, quotas->megabytes, "megabytes");
	return 0;
}
