/* The admission policy: names, take-over, reservations and quotas. */
#include "daemon/client/buffers.h"
#include "daemon/client/held_images.h"
#include "daemon/client/planes.h"
#include "daemon/client/policy.h"
#include "daemon/client/restore.h"
#include "protocol/wire/formats.h"
#include "tests/support/suite.h"
#include "tests/unit/control_fixture.h"

#include <errno.h>

#define ALARM_SECTION "[plane alarm]\nuser = 1001\nrectangle = 64x8+0+24\n"

static const struct caller owner = { .uid = 1001, .pid = 11, .may_create_planes = true };
static const struct caller other = { .uid = 1002, .pid = 12, .may_create_planes = true };
static const struct caller root = { .uid = 0, .pid = 13, .is_administrator = true };

static struct plane_admission admission;

#define REQUEST(...) fill_request((struct plane_create_request){ __VA_ARGS__ })

static struct plane_create_request fill_request(struct plane_create_request request)
{
	const char **strings[] = { &request.output, &request.follow, &request.take_over,
		                   &request.group };

	for (int i = 0; i < COUNT(strings); i++)
		if (!*strings[i])
			*strings[i] = "";
	return request;
}

static int validate_request(const struct caller *caller, struct plane_create_request request)
{
	return validate_plane_request(&fixture.clients, caller, &request, &admission,
	                              &fixture.error);
}

static struct client_plane *create_plane(const struct caller *caller,
                                         struct plane_create_request request)
{
	struct client_plane *plane = NULL;

	ck_assert_msg(
		!client_plane_create(&fixture.clients, caller, &request, &plane, &fixture.error),
		"%s", fixture.error.message);
	return plane;
}

static int create_buffer(struct client_plane *plane, uint32_t side)
{
	struct mapped_buffer *buffer;

	return client_buffer_create(
		plane, UINT64_MAX,
		(struct buffer_attributes){ side, side, .format = FORMAT_XRGB8888 }, &buffer,
		&fixture.error);
}

START_TEST(names_must_be_valid_and_unique)
{
	fixture_start(1, "");
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "")), -EINVAL);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "a\nb")), -EINVAL);

	struct client_plane *plane = create_plane(&owner, REQUEST(.name = "a"));
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "a")), -EEXIST);
	ck_assert_int_eq(validate_request(&root, REQUEST(.name = "a")), -EEXIST);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "A")), 0);

	client_plane_remove(plane, REMOVAL_DESTROYED);
	ck_assert_int_eq(plane->state, CLIENT_PLANE_REMOVING);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "a")), 0);
	/* The index stays in use until the frame thread releases the plane. */
	ck_assert_uint_eq(admission.index, 1);
	while (!TAILQ_EMPTY(&fixture.clients.planes))
		fixture_dispatch();
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "a")), 0);
	ck_assert_uint_eq(admission.index, 0);
}
END_TEST

START_TEST(only_creation_removes_a_plane_that_hung_up)
{
	fixture_start(1, "");

	struct client_plane *plane = create_plane(&owner, REQUEST(.name = "a"));
	client_plane_close_sent_fds(plane);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "a")), -EEXIST);
	ck_assert_int_eq(plane->state, CLIENT_PLANE_SCHEDULED);

	struct client_plane *replacement = create_plane(&owner, REQUEST(.name = "a"));
	ck_assert_int_eq(plane->state, CLIENT_PLANE_HELD);
	ck_assert_ptr_eq(client_plane_find_by_name(&fixture.clients, "a"), replacement);
}
END_TEST

START_TEST(take_over_needs_the_owner_and_inherits_the_geometry)
{
	const struct fpx_rect rectangle = { 1, 2, 3, 4 };

	fixture_start(2, "");
	create_plane(&owner, REQUEST(.name = "old", .output = "Virtual-2", .rectangle = rectangle));
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "new", .take_over = "old")),
	                 -EACCES);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new", .take_over = "none")),
	                 -ENOENT);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new", .follow = "old")),
	                 -EINVAL);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new", .output = "Virtual-1",
	                                                  .take_over = "old")),
	                 -EINVAL);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "new", .follow = "old",
	                                                  .flags = FPX_PLANE_CLOCK_ONLY)),
	                 0);
	ck_assert_int_eq(validate_request(&root, REQUEST(.name = "new", .take_over = "old")), 0);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new", .take_over = "old")), 0);
	ck_assert_ptr_eq(admission.output, fixture.outputs.outputs[1]);
	ck_assert(rect_equal(admission.rectangle, rectangle) && !admission.fills_output);
}
END_TEST

START_TEST(exact_output_admits_a_second_plane_only_for_take_over)
{
	fixture_start(1, "exact = yes\n");
	create_plane(&owner, REQUEST(.name = "old"));
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new")), -EBUSY);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "new", .take_over = "old")), 0);
}
END_TEST

START_TEST(reservation_covers_the_name_its_layers_and_an_index)
{
	fixture_start(1, ALARM_SECTION);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "alarm")), -EACCES);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "alarm.9")), -EACCES);
	ck_assert_int_eq(validate_request(&root, REQUEST(.name = "alarm")), 0);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "alarm.10")), 0);
	ck_assert(!admission.has_reserved_index);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "alarm.1")), 0);
	ck_assert(admission.has_reserved_index);
	ck_assert_int_eq(
		validate_request(&owner, REQUEST(.name = "alarm", .rectangle = { 0, 0, 9, 9 })), 0);
	ck_assert(admission.has_reserved_index);
	ck_assert(rect_equal(admission.rectangle, (struct fpx_rect){ 0, 24, 64, 8 }));
}
END_TEST

START_TEST(configuration_overrides_the_stale_policy)
{
	fixture_start(
		1,
		"[plane a]\nwhen-stale = hold\nexit-delay-ms = 7\n[plane b]\nnever-stale = yes\n");
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "a", .exit_delay_ms = 9)), 0);
	ck_assert_int_eq(admission.stale_config.policy, FPX_STALE_HOLD);
	ck_assert_int_eq(admission.stale_config.exit_delay_ns, 7 * MILLISECOND);
	ck_assert_int_eq(
		validate_request(&owner, REQUEST(.name = "b", .when_stale = FPX_STALE_HOLD)), 0);
	ck_assert_int_eq(admission.stale_config.policy, FPX_STALE_HIDE);
	ck_assert_int_eq(
		validate_request(&owner, REQUEST(.name = "c", .when_stale = FPX_STALE_FALLBACK)),
		-EINVAL);
}
END_TEST

START_TEST(quotas_are_per_user_across_planes)
{
	fixture_start(1, "[quotas]\nplanes = 2\nbuffers = 3\nmegabytes = 1\n");

	struct client_plane *first = create_plane(&owner, REQUEST(.name = "a"));
	struct client_plane *second = create_plane(&owner, REQUEST(.name = "b"));
	ck_assert_int_eq(
		validate_request(&owner, REQUEST(.name = "c", .flags = FPX_PLANE_CLOCK_ONLY)),
		-EDQUOT);
	ck_assert_int_eq(create_buffer(first, 400), 0);
	ck_assert_int_eq(create_buffer(second, 400), -EDQUOT);
	ck_assert_int_eq(create_buffer(second, 8), 0);
	ck_assert_int_eq(create_buffer(second, 8), 0);
	ck_assert_int_eq(create_buffer(first, 8), -EDQUOT);
	ck_assert_int_eq(create_buffer(create_plane(&other, REQUEST(.name = "c")), 400), 0);
}
END_TEST

/* Creates planes until the output refuses one, and returns their number. */
static int fill_output(const struct caller *caller, uint64_t order)
{
	struct client_plane *plane;
	char name[32];

	for (int count = 0;; count++) {
		snprintf(name, sizeof(name), "%u-%d", caller->uid, count);

		struct plane_create_request request = REQUEST(.name = name, .order = order);
		int result = client_plane_create(&fixture.clients, caller, &request, &plane,
		                                 &fixture.error);
		if (result) {
			ck_assert_int_eq(result, -ENOSPC);
			return count;
		}
		close_fd(&plane->status.fd);
		close_fd(&plane->request.fd);
	}
}

/* Replaces the client manager, as a restart with `origin` does, and begins the restart hold. */
static void restart_clients(enum restart_origin origin)
{
	struct restart_state *state = fixture.restart_store.state;

	output_manager_stop(&fixture.outputs);
	client_manager_stop(&fixture.clients);
	output_manager_finish(&fixture.outputs);
	fixture.restart_store.origin = origin;
	if (origin != RESTART_RESTORED)
		state->plane_count = 0;
	fixture.clients = (struct client_registry){ 0 };
	fixture.outputs = (struct output_manager){ .events = fixture.events,
		                                   .config = &fixture.config,
		                                   .restart_store = &fixture.restart_store,
		                                   .vt = &fixture.vt };
	ck_assert_int_eq(client_manager_start(&fixture.clients, &fixture.outputs, &fixture.error),
	                 0);
	ck_assert_int_eq(output_manager_start(&fixture.outputs, &fixture.hotplug, &fixture.error),
	                 0);
	ck_assert_int_eq(restore_held_images(&fixture.clients, &fixture.error), 0);
}

static struct caller get_running_owner(void)
{
	return (struct caller){ .uid = owner.uid, .pid = getpid(), .may_create_planes = true };
}

START_TEST(one_user_leaves_indices_for_others_even_with_a_forged_order)
{
	fixture_start(1, "");
	restart_clients(RESTART_NONE);
	ck_assert_int_eq(fill_output(&owner, 1), 224);
	ck_assert_int_eq(fill_output(&other, 0), 28);
	ck_assert_int_eq(fill_output(&root, 0), 4);
}
END_TEST

START_TEST(full_output_admits_a_reserved_plane_and_its_layers)
{
	char name[] = "alarm.1";

	fixture_start(1, ALARM_SECTION);
	ck_assert_int_eq(fill_output(&root, 0), MAX_IMAGE_PLANES - 10);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "alarm", .order = 1)), -EACCES);
	create_plane(&owner, REQUEST(.name = "alarm"));
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "alarm", .order = 1)), -ENOSPC);
	for (; name[6] <= '9'; name[6]++)
		create_plane(&owner, REQUEST(.name = name));
}
END_TEST

START_TEST(oldest_held_images_are_removed_before_they_fill_an_output)
{
	struct client_plane *plane;
	int held_count = 0;

	fixture_start(1, "");
	fill_output(&root, 0);
	/* The event loop does not run, so no plane is freed. */
	TAILQ_FOREACH(plane, &fixture.clients.planes, link)
		client_plane_remove(plane, REMOVAL_CLIENT_EXITED);
	TAILQ_FOREACH(plane, &fixture.clients.planes, link) {
		ck_assert(client_plane_is_held(plane) || !held_count);
		held_count += client_plane_is_held(plane);
	}
	ck_assert_int_eq(held_count, 192);
}
END_TEST

START_TEST(held_image_counts_against_the_quota_until_its_owner_removes_it)
{
	fixture_start(1, "[quotas]\nplanes = 1\n");
	client_plane_remove(create_plane(&owner, REQUEST(.name = "a")), REMOVAL_CLIENT_EXITED);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "b")), -EDQUOT);
	ck_assert_int_eq(held_images_remove_by_name(&fixture.clients, &other, "a", &fixture.error),
	                 -EACCES);
	ck_assert_int_eq(held_images_remove_by_name(&fixture.clients, &owner, "a", &fixture.error),
	                 0);
	ck_assert_int_eq(held_images_remove_by_name(&fixture.clients, &root, "a", &fixture.error),
	                 -ENOENT);
}
END_TEST

START_TEST(restart_hold_keeps_the_name_quota_and_exact_output)
{
	struct caller running = get_running_owner();

	fixture_start(1, "exact = yes\n[quotas]\nplanes = 1\n");
	create_plane(&running, REQUEST(.name = "a"));
	restart_clients(RESTART_RESTORED);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "a")), -EEXIST);
	ck_assert_int_eq(validate_request(&other, REQUEST(.name = "b", .order = 1)), -EBUSY);
	ck_assert_int_eq(validate_request(&owner, REQUEST(.name = "b", .order = 1)), -EDQUOT);
	ck_assert_str_eq(create_plane(&running, REQUEST(.name = "a", .order = 1))->name, "a");
	ck_assert_int_eq(validate_request(&running, REQUEST(.name = "a", .order = 1)), -EDQUOT);
}
END_TEST

START_TEST(restore_without_state_gets_another_name_and_the_same_rule)
{
	fixture_start(1, "exact = yes\n[plane a]\nwhen-stale = hold\n");
	restart_clients(RESTART_NONE);
	create_plane(&other, REQUEST(.name = "a"));
	ck_assert_int_eq(
		validate_request(&owner, REQUEST(.name = "a", .take_over = "a", .order = 1)), 0);
	ck_assert_str_eq(admission.name, "a~2");
	ck_assert_int_eq(admission.stale_config.policy, FPX_STALE_HOLD);
	ck_assert_ptr_null(admission.related_plane);
}
END_TEST

START_TEST(swap_group_is_restored_in_any_order)
{
	struct caller running = get_running_owner();
	struct plane_create_request first =
		REQUEST(.name = "a", .group = "g", .flags = FPX_PLANE_GROUP_OPEN);
	struct plane_create_request second = REQUEST(.name = "b", .group = "g");

	fixture_start(1, "");
	create_plane(&running, first);
	create_plane(&other, second);
	restart_clients(_i ? RESTART_RESTORED : RESTART_NONE);
	first.order = 1;
	second.order = 2;

	const struct named_group *group = create_plane(&other, second)->group;
	ck_assert_ptr_eq(create_plane(&running, first)->group, group);
	ck_assert(group->settings.is_open && group->settings.owner_uid == owner.uid);
}
END_TEST

START_TEST(restore_does_not_join_a_closed_group_of_another_user)
{
	fixture_start(1, "");
	restart_clients(RESTART_NONE);

	const struct named_group *group =
		create_plane(&other, REQUEST(.name = "a", .group = "g"))->group;
	ck_assert_ptr_ne(
		create_plane(&owner, REQUEST(.name = "b", .group = "g", .order = 1))->group, group);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, NULL, fixture_stop);
	tcase_add_test(tests, names_must_be_valid_and_unique);
	tcase_add_test(tests, only_creation_removes_a_plane_that_hung_up);
	tcase_add_test(tests, take_over_needs_the_owner_and_inherits_the_geometry);
	tcase_add_test(tests, exact_output_admits_a_second_plane_only_for_take_over);
	tcase_add_test(tests, reservation_covers_the_name_its_layers_and_an_index);
	tcase_add_test(tests, configuration_overrides_the_stale_policy);
	tcase_add_test(tests, quotas_are_per_user_across_planes);
	tcase_add_test(tests, one_user_leaves_indices_for_others_even_with_a_forged_order);
	tcase_add_test(tests, full_output_admits_a_reserved_plane_and_its_layers);
	tcase_add_test(tests, oldest_held_images_are_removed_before_they_fill_an_output);
	tcase_add_test(tests, held_image_counts_against_the_quota_until_its_owner_removes_it);
	tcase_add_test(tests, restart_hold_keeps_the_name_quota_and_exact_output);
	tcase_add_test(tests, restore_without_state_gets_another_name_and_the_same_rule);
	tcase_add_test(tests, restore_does_not_join_a_closed_group_of_another_user);
	tcase_add_loop_test(tests, swap_group_is_restored_in_any_order, 0, 2);
}
