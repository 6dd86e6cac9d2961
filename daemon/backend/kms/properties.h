/* Reads the properties of KMS objects by name. These functions allocate. */
#pragma once

#include <stdint.h>
#include <xf86drmMode.h>

#define KMS_NO_VALUE UINT64_MAX

struct kms_property {
	drmModePropertyRes *info; /* NULL if the object has no such property */
	uint64_t value;           /* KMS_NO_VALUE if it has no such property */
};

struct kms_properties {
	uint32_t object_id;
	int count;
	struct kms_property *list;
};

/* On failure, the list is empty. */
void kms_properties_read(struct kms_properties *properties, int fd, uint32_t object_id,
                         uint32_t object_type);
void kms_properties_free(struct kms_properties *properties);
struct kms_property kms_properties_find(const struct kms_properties *properties, const char *name);

/* Returns the value of the entry `enum_name` of the property `name`, or KMS_NO_VALUE. */
uint64_t kms_properties_find_enum(const struct kms_properties *properties, const char *name,
                                  const char *enum_name);

/* Returns one property's current value, or KMS_NO_VALUE. */
uint64_t kms_read_property(int fd, uint32_t object_id, uint32_t object_type, const char *name);
