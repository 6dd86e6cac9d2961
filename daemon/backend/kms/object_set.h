/* A set of KMS object IDs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_DEVICE_OBJECTS 256

struct kms_object_set {
	int count;
	uint32_t ids[MAX_DEVICE_OBJECTS];
	bool has_overflowed; /* an ID was not added, so the set must not be used */
};

static inline void kms_object_set_add(struct kms_object_set *set, uint32_t id)
{
	if (set->count < MAX_DEVICE_OBJECTS)
		set->ids[set->count++] = id;
	else
		set->has_overflowed = true;
}

static inline bool kms_object_set_contains(const struct kms_object_set *set, uint32_t id)
{
	for (int i = 0; i < set->count; i++)
		if (set->ids[i] == id)
			return true;
	return false;
}
