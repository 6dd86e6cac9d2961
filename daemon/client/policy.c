#include "daemon/client/policy.h"

#include "daemon/client/quotas.h"
#include "daemon/client/saved_planes.h"
#include "protocol/wire/plane_name.h"

#include <errno.h>
#include <string.h>

#define KNOWN_FLAGS (2 * FPX_PLANE_GROUP_LINK - 1)
#define DEFAULT_NEVER_STALE_TIMEOUT_NS SECOND

/* NAME.1 to NAME.9 are further layers of NAME. Returns NAME's rule if it is a reservation. */
static const struct plane_rule *find_parent_rule(const struct config *config, const char *name)
{
	const char *dot = strrchr(name, '.');
	char parent_name[MAX_NAME_BYTES + 1] = "";

	if (!dot || dot[1] < '1' || dot[1] > '9' || dot[2])
		return NULL;
	memcpy(parent_name, name, dot - name);

	const struct plane_rule *rule = config_find_plane_rule(config, parent_name);
	return rule && plane_rule_is_reservation(rule) ? rule : NULL;
}

static void resolve_rule(const struct config *config, const char *name,
                         struct plane_admission *admission)
{
	const struct plane_rule *rule = config_find_plane_rule(config, name);

	admission->is_rule_inherited = !rule && (rule = find_parent_rule(config, name));
	admission->rule = rule ? *rule : DEFAULT_PLANE_RULE;
	if (!admission->is_rule_inherited)
		return;
	/* Only the parent shows the fallback image. */
	admission->rule.fallback_image[0] = '\0';
	if (admission->rule.when_stale == FPX_STALE_FALLBACK)
		admission->rule.when_stale = FPX_STALE_HIDE;
}

/* Returns whether an active or awaited plane other than `previous` has `name`, and its process. */
static bool find_name_user(const struct client_registry *registry, const char *name,
                           const struct saved_plane *previous, pid_t *pid)
{
	const struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (client_plane_is_active(plane) &&
		    (!strcmp(client_plane_get_name(plane), name) ||
		     (!previous && !strcmp(plane->connected.core.config.name, name)))) {
			*pid = (pid_t)plane->connected.core.config.pid;
			return true;
		}
	}
	for_each_awaited_plane(saved, registry) {
		if (!previous && !strcmp(saved->name, name) &&
		    saved_plane_has_running_client(saved)) {
			*pid = saved->pid;
			return true;
		}
	}
	return false;
}

/* Writes NAME~N with the lowest unused N, and shortens NAME by whole characters to fit. */
static void make_unique_name(const struct client_registry *registry, const char *name,
                             char unique_name[MAX_NAME_BYTES + 1])
{
	unsigned number = 2;
	pid_t ignored_pid;

	do {
		char suffix[16];
		size_t suffix_length = snprintf(suffix, sizeof(suffix), "~%u", number++);
		size_t length = strnlen(name, MAX_NAME_BYTES - suffix_length);

		while (length && (name[length] & 0xc0) == 0x80)
			length--;
		memcpy(unique_name, name, length);
		memcpy(unique_name + length, suffix, suffix_length + 1);
	} while (config_find_plane_rule(registry->config, unique_name) ||
	         find_name_user(registry, unique_name, NULL, &ignored_pid));
}

static int resolve_name(const struct client_registry *registry, const struct caller *caller,
                        const struct plane_create_request *request,
                        struct plane_admission *admission, struct error *error)
{
	const struct plane_rule *rule = &admission->rule;
	pid_t pid;

	if (plane_rule_is_reservation(rule) && rule->uid != caller->uid &&
	    !caller->is_administrator)
		return error_set(error, -EACCES,
		                 "the name \"%s\" is reserved for user %u; choose another",
		                 request->name, rule->uid);
	if (!find_name_user(registry, request->name, admission->previous, &pid)) {
		snprintf(admission->name, sizeof(admission->name), "%s", request->name);
		admission->has_reserved_index = plane_rule_is_reservation(rule);
		return 0;
	}
	if (!request->order)
		return error_set(
			error, -EEXIST,
			"the name \"%s\" is in use by process %d; choose another, or stop that one",
			request->name, pid);
	make_unique_name(registry, request->name, admission->name);
	return 0;
}

static int resolve_related_plane(const struct client_registry *registry,
                                 const struct caller *caller,
                                 const struct plane_create_request *request,
                                 struct plane_admission *admission, struct error *error)
{
	bool is_clock_only = request->flags & FPX_PLANE_CLOCK_ONLY;
	const char *name = is_clock_only ? request->follow : request->take_over;

	if (*(is_clock_only ? request->take_over : request->follow))
		return error_set(error, -EINVAL,
		                 "only a clock-only plane can follow another, and only one "
		                 "with an image can take another over");
	if (!*name)
		return 0;

	struct client_plane *related = client_plane_find_by_name(registry, name);
	bool is_missing = !related || !client_plane_has_image(related);

	/* Since the restored plane was created, the name may have passed to any plane or none. */
	if (request->order &&
	    (is_missing || (!is_clock_only && !caller_may_change(caller, related)) ||
	     (*request->output &&
	      related->output != output_find(registry->outputs, request->output))))
		return 0;
	if (is_missing)
		return error_set(
			error, -ENOENT,
			"there is no plane \"%.64s\" with an image; start its program first", name);
	if (!is_clock_only && !caller_may_change(caller, related))
		return error_set(
			error, -EACCES,
			"the plane \"%s\" belongs to user %u; only that user can take it over",
			name, client_plane_get_owner(related));
	admission->related_plane = related;
	return 0;
}

static int resolve_output(const struct output_manager *outputs, const char *name,
                          struct plane_admission *admission, struct error *error)
{
	const struct client_plane *related = admission->related_plane;

	admission->output = !*name && related ? related->output : output_find(outputs, name);
	if (related && related->output != admission->output)
		return error_set(error, -EINVAL,
		                 "the plane \"%s\" is on %s; name that output, or none",
		                 client_plane_get_name(related), output_get_name(related->output));
	if (admission->output)
		return 0;
	error_format(error, "there is no output \"%.64s\"; the outputs are", name);
	output_manager_append_names(outputs, error);
	return -ENOENT;
}

static int resolve_rectangle(struct fpx_rect requested, struct plane_admission *admission,
                             struct error *error)
{
	const struct client_plane *related = admission->related_plane;
	bool is_reserved = plane_rule_is_reservation(&admission->rule);
	bool is_configured = !rect_is_empty(admission->rule.rectangle);

	admission->fills_output =
		!related && !is_reserved && !is_configured && rect_is_empty(requested);
	if (is_configured)
		admission->rectangle = admission->rule.rectangle;
	else if (related)
		admission->rectangle = status_page_get_rectangle(related->status.address);
	else
		admission->rectangle = get_logical_rect(&admission->output->backend->info);
	/* A client cannot override the configured rectangle of a reserved plane. */
	if (rect_equal(requested, (struct fpx_rect){ 0 }) || (is_configured && is_reserved))
		return 0;
	if (!rect_is_valid(requested))
		return error_set(
			error, -EINVAL,
			"a plane must have sides of 1 to %d pixels and lie near the screen, not "
			"%ux%u at %d,%d",
			MAX_BUFFER_SIDE, requested.width, requested.height, requested.x,
			requested.y);
	admission->rectangle = requested;
	return 0;
}

static int64_t apply_override(int64_t configured, int64_t requested)
{
	return configured == UNSET ? requested : configured;
}

static int resolve_stale_config(const struct plane_create_request *request,
                                struct plane_admission *admission, struct error *error)
{
	const struct plane_rule *rule = &admission->rule;
	struct stale_config *stale = &admission->stale_config;
	uint32_t policy = rule->fallback_image[0] ? FPX_STALE_FALLBACK : request->when_stale;
	uint32_t exit_delay_ms =
		request->exit_delay_ms ? request->exit_delay_ms : DEFAULT_EXIT_DELAY_MS;

	if (request->when_stale > FPX_STALE_FALLBACK)
		return error_set(error, -EINVAL,
		                 "when_stale takes one of the FPX_STALE values, not %u",
		                 request->when_stale);
	stale->policy = apply_override(rule->when_stale, policy);
	stale->exit_delay_ns = MILLISECOND * apply_override(rule->exit_delay_ms, exit_delay_ms);
	stale->stall_timeout_ns =
		MILLISECOND * apply_override(rule->stall_timeout_ms, request->stall_timeout_ms);

	admission->is_never_stale = rule->is_never_stale || request->flags & FPX_PLANE_NEVER_STALE;
	if (admission->is_never_stale) {
		if (stale->policy == FPX_STALE_HOLD)
			stale->policy = FPX_STALE_HIDE;
		stale->exit_delay_ns = 0;
		if (!stale->stall_timeout_ns)
			stale->stall_timeout_ns = DEFAULT_NEVER_STALE_TIMEOUT_NS;
	}
	if (stale->policy == FPX_STALE_FALLBACK && !rule->fallback_image[0])
		return error_set(error, -EINVAL,
		                 "the plane \"%s\" has no fallback image; set fallback-image "
		                 "under [plane %s] in framepaced.conf",
		                 request->name, request->name);
	return 0;
}

static int set_exact_mode_error(const struct output *output, const char *name, struct error *error)
{
	return error_set(error, -EBUSY,
	                 "%s is in exact mode, which allows one plane, and \"%s\" has it",
	                 output_get_name(output), name);
}

static int check_exact_output_is_free(const struct client_registry *registry,
                                      const struct caller *caller,
                                      const struct plane_create_request *request,
                                      const struct plane_admission *admission, struct error *error)
{
	const struct output *output = admission->output;
	const struct client_plane *other;

	if ((request->order && admission->previous) || is_trusted_restore(registry, request))
		return 0;
	TAILQ_FOREACH(other, &registry->planes, link)
		if (other->output == output && client_plane_has_image(other) &&
		    client_plane_is_active(other) && other != admission->related_plane &&
		    !(request->order && caller_may_change(caller, other)) &&
		    !client_plane_has_hung_up(other))
			return set_exact_mode_error(output, client_plane_get_name(other), error);
	for_each_awaited_plane(saved, registry)
		if (saved->output_index == output->index && saved != admission->previous &&
		    !(saved->flags & FPX_PLANE_CLOCK_ONLY) && saved_plane_has_running_client(saved))
			return set_exact_mode_error(output, saved->name, error);
	return 0;
}

static int set_full_output_error(const struct output *output, struct error *error)
{
	return error_set(error, -ENOSPC,
	                 "%s has its limit of %d planes with images; destroy one first",
	                 output_get_name(output), MAX_IMAGE_PLANES);
}

/* Keeps indices free for reserved planes, and for other users unless `caller` is an administrator.
 */
static int check_index_share(const struct client_registry *registry, const struct caller *caller,
                             const struct plane_admission *admission, struct error *error)
{
	const struct saved_plane *previous = admission->previous;
	const struct output *output = admission->output;

	if (admission->has_reserved_index || (previous && previous->output_index == output->index &&
	                                      !(previous->flags & FPX_PLANE_CLOCK_ONLY)))
		return 0;

	struct index_usage usage = get_index_usage(registry, output, caller->uid);

	if (usage.free_count <= 0)
		return set_full_output_error(output, error);
	if (caller->is_administrator || is_below_share(usage.own_count, usage.free_count))
		return 0;
	return error_set(error, -ENOSPC,
	                 "user %u has its limit of %d planes with images on %s, which keeps %d for "
	                 "other users; destroy one first",
	                 caller->uid, usage.own_count, output_get_name(output), usage.free_count);
}

static int find_free_index(const struct client_registry *registry,
                           struct plane_admission *admission, struct error *error)
{
	bool is_used[MAX_IMAGE_PLANES] = { 0 };
	const struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (plane->output == admission->output && client_plane_has_image(plane))
			is_used[plane->connected.core.config.index] = true;
	for (admission->index = 0; admission->index < MAX_IMAGE_PLANES; admission->index++)
		if (!is_used[admission->index])
			return 0;
	return set_full_output_error(admission->output, error);
}

int validate_saved_plane(const struct client_registry *registry, const struct caller *caller,
                         const struct plane_create_request *request, struct saved_plane *previous,
                         struct plane_admission *admission, struct error *error)
{
	*admission = (struct plane_admission){ .previous = previous };
	if (request->flags & ~KNOWN_FLAGS)
		return error_set(error, -EINVAL, "the plane flags %#x are not known to this daemon",
		                 request->flags & ~KNOWN_FLAGS);

	int result = previous ? 0 : quota_check_plane(registry, caller->uid, error);
	if (result)
		return result;
	if (!plane_name_is_valid(request->name))
		return error_set(error, -EINVAL, PLANE_NAME_RULE);
	resolve_rule(registry->config, request->name, admission);
	result = resolve_name(registry, caller, request, admission, error);
	if (!result)
		result = resolve_related_plane(registry, caller, request, admission, error);
	if (!result)
		result = resolve_output(registry->outputs, request->output, admission, error);
	if (!result)
		result = resolve_rectangle(request->rectangle, admission, error);
	if (result || request->flags & FPX_PLANE_CLOCK_ONLY)
		return result;
	result = resolve_stale_config(request, admission, error);
	if (!result && admission->output->backend->info.exact)
		result = check_exact_output_is_free(registry, caller, request, admission, error);
	if (!result)
		result = check_index_share(registry, caller, admission, error);
	return result ? result : find_free_index(registry, admission, error);
}

int validate_plane_request(const struct client_registry *registry, const struct caller *caller,
                           const struct plane_create_request *request,
                           struct plane_admission *admission, struct error *error)
{
	return validate_saved_plane(registry, caller, request,
	                            saved_plane_find_for_request(registry, caller, request),
	                            admission, error);
}
