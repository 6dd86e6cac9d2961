#include "daemon/backend/kms/properties.h"

#include <stdlib.h>
#include <string.h>

void kms_properties_read(struct kms_properties *properties, int fd, uint32_t object_id,
                         uint32_t object_type)
{
	drmModeObjectProperties *object = drmModeObjectGetProperties(fd, object_id, object_type);

	*properties = (struct kms_properties){ .object_id = object_id };
	if (object)
		properties->list = calloc(object->count_props + 1, sizeof(*properties->list));
	for (uint32_t i = 0; properties->list && i < object->count_props; i++) {
		drmModePropertyRes *info = drmModeGetProperty(fd, object->props[i]);

		if (info)
			properties->list[properties->count++] =
				(struct kms_property){ info, object->prop_values[i] };
	}
	drmModeFreeObjectProperties(object);
}

void kms_properties_free(struct kms_properties *properties)
{
	for (int i = 0; i < properties->count; i++)
		drmModeFreeProperty(properties->list[i].info);
	free(properties->list);
}

struct kms_property kms_properties_find(const struct kms_properties *properties, const char *name)
{
	for (int i = 0; i < properties->count; i++)
		if (!strcmp(properties->list[i].info->name, name))
			return properties->list[i];
	return (struct kms_property){ NULL, KMS_NO_VALUE };
}

uint64_t kms_properties_find_enum(const struct kms_properties *properties, const char *name,
                                  const char *enum_name)
{
	struct kms_property property = kms_properties_find(properties, name);

	for (int i = 0; property.info && i < property.info->count_enums; i++)
		if (!strcmp(property.info->enums[i].name, enum_name))
			return property.info->enums[i].value;
	return KMS_NO_VALUE;
}

uint64_t kms_read_property(int fd, uint32_t object_id, uint32_t object_type, const char *name)
{
	struct kms_properties properties;

	kms_properties_read(&properties, fd, object_id, object_type);

	uint64_t value = kms_properties_find(&properties, name).value;
	kms_properties_free(&properties);
	return value;
}
