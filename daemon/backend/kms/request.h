/*
 * An atomic request, stored as the arrays of DRM_IOCTL_MODE_ATOMIC. libdrm's drmModeAtomicReq
 * allocates and sorts on every commit, so the frame thread cannot use it.
 */
#pragma once

#include "daemon/backend/kms/properties.h"

#include <stdbool.h>

#define MAX_REQUEST_OBJECTS 128
#define MAX_REQUEST_VALUES 768

struct kms_request {
	uint32_t object_count, value_count;
	bool has_overflowed;
	uint32_t object_ids[MAX_REQUEST_OBJECTS], value_counts[MAX_REQUEST_OBJECTS];
	uint32_t property_ids[MAX_REQUEST_VALUES];
	uint64_t values[MAX_REQUEST_VALUES];
};

/* Leaves the arrays uninitialized, so that a commit does not have to clear them. */
static inline void kms_request_init(struct kms_request *request)
{
	request->object_count = request->value_count = 0;
	request->has_overflowed = false;
}

/* If the request is full, kms_request_commit() will fail. */
void kms_request_add(struct kms_request *request, uint32_t object_id, uint32_t property_id,
                     uint64_t value);

/* Returns false, and adds nothing, if the property is absent or immutable. */
bool kms_request_add_named(struct kms_request *request, const struct kms_properties *properties,
                           const char *name, uint64_t value);

/* The same for an enum property. Also returns false if it has no entry `enum_name`. */
bool kms_request_add_enum(struct kms_request *request, const struct kms_properties *properties,
                          const char *name, const char *enum_name);

/* Returns -E2BIG, and commits nothing, if a property did not fit in the request. */
int kms_request_commit(const struct kms_request *request, int fd, uint32_t flags);
