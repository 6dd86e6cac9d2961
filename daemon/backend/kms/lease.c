#include "daemon/backend/kms/lease.h"

#include "daemon/backend/kms/connector.h"
#include "daemon/backend/kms/device.h"
#include "daemon/backend/kms/properties.h"
#include "protocol/util/time_units.h"

#include <errno.h>
#include <fcntl.h>
#include <xf86drm.h>

static int check_overflow(const struct kms_object_set *set, struct error *error)
{
	if (set->has_overflowed)
		return error_set(error, -EINVAL,
		                 "the leases of a device exceed the limit of %d KMS objects; list "
		                 "fewer of its connectors",
		                 MAX_DEVICE_OBJECTS);
	return 0;
}

int kms_list_leased_objects(int lessor_fd, const struct kms_fds *all_fds, int output_count,
                            struct kms_object_set *leased, struct error *error)
{
	*leased = (struct kms_object_set){ 0 };
	for (int i = 0; i < output_count; i++) {
		drmModeObjectListRes *list =
			kms_is_same_device(lessor_fd, all_fds[i].fd) && drmIsMaster(all_fds[i].fd)
				? drmModeGetLease(all_fds[i].fd)
				: NULL;

		for (uint32_t object = 0; list && object < list->count; object++)
			kms_object_set_add(leased, list->objects[object]);
		drmFree(list);
	}
	return check_overflow(leased, error);
}

struct plane_info {
	uint32_t id;
	bool is_primary;
	bool is_shared;  /* it is compatible with another CRTC too */
	bool is_on_crtc; /* it is enabled on this CRTC */
	bool is_free;
};

/* Lists the planes that are compatible with the CRTC. The lessor keeps and disables cursors. */
static int list_planes(int lessor_fd, uint32_t crtc_id, int crtc_index,
                       const struct kms_object_set *leased, struct plane_info *infos)
{
	drmModePlaneRes *planes = drmModeGetPlaneResources(lessor_fd);
	int count = 0;

	for (uint32_t i = 0; planes && i < planes->count_planes && count < MAX_DEVICE_OBJECTS;
	     i++) {
		uint32_t id = planes->planes[i];
		drmModePlane *plane = drmModeGetPlane(lessor_fd, id);
		uint64_t type = kms_read_property(lessor_fd, id, DRM_MODE_OBJECT_PLANE, "type");

		if (plane && plane->possible_crtcs & 1u << crtc_index &&
		    type != DRM_PLANE_TYPE_CURSOR)
			infos[count++] = (struct plane_info){
				.id = id,
				.is_primary = type == DRM_PLANE_TYPE_PRIMARY,
				.is_shared = plane->possible_crtcs != 1u << crtc_index,
				.is_on_crtc = plane->crtc_id == crtc_id,
				.is_free = (!plane->crtc_id || plane->crtc_id == crtc_id) &&
				           !kms_object_set_contains(leased, id),
			};
		drmModeFreePlane(plane);
	}
	drmModeFreePlaneResources(planes);
	return count;
}

/* Adds one primary plane, every overlay exclusive to the CRTC, and 1/output_count of the rest. */
static void add_planes(const struct plane_info *infos, int count, int output_count,
                       struct kms_object_set *lease)
{
	const struct plane_info *primary = NULL;
	int shared_plane_quota = 0;

	for (int i = 0; i < count; i++) {
		shared_plane_quota += infos[i].is_shared && !infos[i].is_primary;
		if (infos[i].is_primary && infos[i].is_free && (!primary || infos[i].is_on_crtc))
			primary = &infos[i];
	}
	shared_plane_quota /= output_count;
	if (primary)
		kms_object_set_add(lease, primary->id);
	for (int i = 0; i < count; i++)
		if (!infos[i].is_primary && infos[i].is_free &&
		    (!infos[i].is_shared || shared_plane_quota-- > 0))
			kms_object_set_add(lease, infos[i].id);
}

static int select_objects(int lessor_fd, const drmModeRes *resources, const char *node,
                          const struct kms_output_config *config, struct kms_object_set *lease,
                          struct error *error)
{
	uint32_t connector = kms_find_connector(lessor_fd, resources, config);
	struct plane_info infos[MAX_DEVICE_OBJECTS];
	struct kms_object_set leased;

	if (!connector)
		return error_set(error, -ENODEV,
		                 "%s has no connector %s; /sys/class/drm lists them", node,
		                 config->connector);

	int result = kms_list_leased_objects(lessor_fd, config->all_fds, config->output_count,
	                                     &leased, error);
	if (result)
		return result;
	if (kms_object_set_contains(&leased, connector))
		return error_set(error, -EINVAL,
		                 "%s of %s is another output's already; list it once",
		                 config->connector, node);

	int crtc_index = kms_select_crtc(lessor_fd, resources, connector, &leased);
	if (crtc_index < 0)
		return error_set(error, -ENODEV,
		                 "%s has no CRTC left for %s; list fewer of its connectors", node,
		                 config->connector);
	kms_object_set_add(lease, connector);
	kms_object_set_add(lease, resources->crtcs[crtc_index]);
	add_planes(infos,
	           list_planes(lessor_fd, resources->crtcs[crtc_index], crtc_index, &leased, infos),
	           (int)min64(config->output_count, resources->count_crtcs), lease);
	return check_overflow(lease, error);
}

int kms_create_lease(int lessor_fd, const char *node, const struct kms_output_config *config,
                     struct error *error)
{
	struct kms_object_set lease = { 0 };
	uint32_t lessee_id;
	int result = kms_acquire_master(lessor_fd, node, error);

	if (result)
		return result;

	drmModeRes *resources = drmModeGetResources(lessor_fd);
	result = resources ? select_objects(lessor_fd, resources, node, config, &lease, error)
	                   : error_set_errno(error, "get the KMS resources");
	drmModeFreeResources(resources);
	if (result)
		return result;

	int fd = drmModeCreateLease(lessor_fd, lease.ids, lease.count, O_CLOEXEC | O_NONBLOCK,
	                            &lessee_id);
	return fd < 0 ? error_set_errno(error, "create a DRM lease") : fd;
}
