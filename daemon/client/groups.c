#include "daemon/client/groups.h"

#include "daemon/client/saved_planes.h"
#include "protocol/wire/plane_name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_DEADLINE_MS 200

static int check_group_request(const struct plane_create_request *request, struct error *error)
{
	bool is_link = request->flags & FPX_PLANE_GROUP_LINK;

	if (!plane_name_is_valid(request->group))
		return error_set(
			error, -EINVAL,
			"a swap group needs a name of 1 to 64 bytes, without control characters");
	if (is_link != !!(request->flags & FPX_PLANE_CLOCK_ONLY) ||
	    (is_link && (*request->follow || request->flags & FPX_PLANE_GROUP_LOOSE)))
		return error_set(error, -EINVAL,
		                 "a swap group's members have images, and a strict group's link "
		                 "is clock-only; for ticks on "
		                 "the group's frames, use FPX_PLANE_SHARED_EPOCH");
	return 0;
}

/* `previous` is the caller's own record, which does not count. */
static bool has_link_on_output(const struct named_group *group,
                               const struct client_plane *new_plane,
                               const struct saved_plane *previous)
{
	const struct client_plane *plane;

	TAILQ_FOREACH(plane, &new_plane->registry->planes, link)
		if (plane->group == group && !client_plane_has_image(plane) &&
		    client_plane_is_active(plane) && plane->output == new_plane->output)
			return true;
	for_each_awaited_plane(saved, new_plane->registry)
		if (saved != previous && saved->flags & FPX_PLANE_GROUP_LINK &&
		    saved->output_index == new_plane->output->index &&
		    !strcmp(saved->group.name, group->settings.name) &&
		    saved_plane_has_running_client(saved))
			return true;
	return false;
}

/* Joining needs permission, because a member can delay the others by up to deadline_ns. */
static int check_may_join(const struct named_group *group, const struct client_plane *plane,
                          const struct caller *caller, const struct plane_create_request *request,
                          struct error *error)
{
	const struct group_settings *settings = &group->settings;
	/* The members restore in any order, so the first may not be the one that opened the group.
	 */
	bool is_former_member =
		group->restored_order && is_trusted_restore(plane->registry, request);

	if (!settings->is_open && caller->uid != settings->owner_uid && !caller->is_administrator &&
	    !is_former_member)
		return error_set(error, -EACCES,
		                 "the swap group \"%s\" belongs to user %u, whose first plane "
		                 "must have FPX_PLANE_GROUP_OPEN to let others in",
		                 settings->name, settings->owner_uid);
	if (settings->is_loose != !!(request->flags & FPX_PLANE_GROUP_LOOSE))
		return error_set(
			error, -EINVAL,
			"the swap group \"%s\" is %s; join it as such, or use another name",
			settings->name, settings->is_loose ? "loose" : "strict");
	if (!client_plane_has_image(plane) &&
	    has_link_on_output(group, plane,
	                       saved_plane_find_for_request(plane->registry, caller, request)))
		return error_set(error, -EEXIST,
		                 "the swap group \"%s\" has a link on %s already; stop the "
		                 "other framepace-lock",
		                 settings->name, output_get_name(plane->output));
	return 0;
}

static struct group_settings get_requested_settings(const struct caller *caller,
                                                    const struct plane_create_request *request)
{
	struct group_settings settings = {
		.is_open = request->flags & FPX_PLANE_GROUP_OPEN,
		.is_loose = request->flags & FPX_PLANE_GROUP_LOOSE,
		.owner_uid = caller->uid,
		.deadline_ms = request->group_deadline_ms ? request->group_deadline_ms
		                                          : DEFAULT_DEADLINE_MS,
	};

	snprintf(settings.name, sizeof(settings.name), "%s", request->group);
	return settings;
}

static const struct group_settings *
find_awaited_settings(const struct client_registry *registry, const struct caller *caller,
                      const struct plane_create_request *request)
{
	for_each_awaited_plane(saved, registry)
		if (!strcmp(saved->group.name, request->group) &&
		    (request->order ||
		     (saved->pid != caller->pid && saved_plane_has_running_client(saved))))
			return &saved->group;
	return NULL;
}

static struct named_group *create_group(struct client_registry *registry,
                                        const struct group_settings *settings)
{
	struct named_group *group = calloc(1, sizeof(*group));

	if (!group)
		return NULL;
	group->settings = *settings;
	group->group.deadline_ns = settings->deadline_ms * MILLISECOND;
	for (int i = 0; i < MAX_OUTPUTS; i++)
		group->group.outputs[i].group = &group->group;
	LIST_INSERT_HEAD(&registry->groups, group, link);
	return group;
}

/* Sets plane->group to a group that admits the plane. Returns 0 too if the name is unused. */
static int find_group(struct client_plane *plane, const struct caller *caller,
                      const struct plane_create_request *request, struct error *error)
{
	struct named_group *group;
	int result = 0;

	LIST_FOREACH(group, &plane->registry->groups, link) {
		if (!strcmp(group->settings.name, request->group) &&
		    !(result = check_may_join(group, plane, caller, request, error))) {
			plane->group = group;
			return 0;
		}
	}
	if (result)
		return result;

	const struct group_settings *awaited =
		find_awaited_settings(plane->registry, caller, request);
	if (!awaited)
		return 0;
	result = check_may_join(&(struct named_group){ .settings = *awaited }, plane, caller,
	                        request, error);
	if (!result && !(plane->group = create_group(plane->registry, awaited)))
		return error_set_errno(error, "create a swap group");
	return result;
}

int client_plane_join_group(struct client_plane *plane, const struct caller *caller,
                            const struct plane_create_request *request, struct error *error)
{
	if (!*request->group && !(request->flags & FPX_PLANE_GROUP_LINK))
		return 0;

	int result = check_group_request(request, error);
	if (result)
		return result;
	/* A restore that another group of this name refuses gets a separate group. */
	result = find_group(plane, caller, request, error);
	if (result && !request->order)
		return result;

	struct group_settings settings = get_requested_settings(caller, request);
	bool is_trusted = is_trusted_restore(plane->registry, request);

	if (!plane->group) {
		if (!(plane->group = create_group(plane->registry, &settings)))
			return error_set_errno(error, "create a swap group");
		plane->group->restored_order = is_trusted ? request->order : 0;
	} else if (is_trusted && request->order < plane->group->restored_order) {
		plane->group->restored_order = request->order;
		plane->group->settings.owner_uid = settings.owner_uid;
		plane->group->settings.is_open = settings.is_open;
	}
	plane->group->plane_count++;
	return 0;
}

void client_plane_leave_group(struct client_plane *plane)
{
	if (!plane->group || --plane->group->plane_count)
		return;
	LIST_REMOVE(plane->group, link);
	free(plane->group);
}
