#include "daemon/backend/kms/request.h"

#include <errno.h>
#include <xf86drm.h>

void kms_request_add(struct kms_request *request, uint32_t object_id, uint32_t property_id,
                     uint64_t value)
{
	bool is_same_object = request->object_count &&
	                      request->object_ids[request->object_count - 1] == object_id;

	if (request->value_count == MAX_REQUEST_VALUES ||
	    (!is_same_object && request->object_count == MAX_REQUEST_OBJECTS)) {
		request->has_overflowed = true;
		return;
	}
	if (!is_same_object) {
		request->object_ids[request->object_count] = object_id;
		request->value_counts[request->object_count++] = 0;
	}
	request->value_counts[request->object_count - 1]++;
	request->property_ids[request->value_count] = property_id;
	request->values[request->value_count++] = value;
}

bool kms_request_add_named(struct kms_request *request, const struct kms_properties *properties,
                           const char *name, uint64_t value)
{
	const drmModePropertyRes *info = kms_properties_find(properties, name).info;

	if (!info || info->flags & DRM_MODE_PROP_IMMUTABLE)
		return false;
	kms_request_add(request, properties->object_id, info->prop_id, value);
	return true;
}

bool kms_request_add_enum(struct kms_request *request, const struct kms_properties *properties,
                          const char *name, const char *enum_name)
{
	uint64_t value = kms_properties_find_enum(properties, name, enum_name);

	return value != KMS_NO_VALUE && kms_request_add_named(request, properties, name, value);
}

int kms_request_commit(const struct kms_request *request, int fd, uint32_t flags)
{
	struct drm_mode_atomic atomic = {
		.flags = flags,
		.count_objs = request->object_count,
		.objs_ptr = (uintptr_t)request->object_ids,
		.count_props_ptr = (uintptr_t)request->value_counts,
		.props_ptr = (uintptr_t)request->property_ids,
		.prop_values_ptr = (uintptr_t)request->values,
	};

	if (request->has_overflowed)
		return -E2BIG;
	return drmIoctl(fd, DRM_IOCTL_MODE_ATOMIC, &atomic) ? -errno : 0;
}
