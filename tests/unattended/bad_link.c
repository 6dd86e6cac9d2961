/*
 * For LD_PRELOAD. Only a driver can mark a link as bad, and none in the guest does; so this reports
 * "link-status" as bad while the file $BAD_LINK exists, and removes it when the CRTC is disabled.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include <xf86drmMode.h>
#pragma GCC visibility pop

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const char *get_marker_path(void)
{
	const char *path = getenv("BAD_LINK");

	return path ? path : "";
}

drmModeObjectPropertiesPtr drmModeObjectGetProperties(int fd, uint32_t object_id,
                                                      uint32_t object_type)
{
	drmModeObjectProperties *properties =
		REAL(drmModeObjectGetProperties)(fd, object_id, object_type);

	for (uint32_t i = 0;
	     properties && i < properties->count_props && !access(get_marker_path(), F_OK); i++) {
		drmModePropertyRes *property = drmModeGetProperty(fd, properties->props[i]);

		if (property && !strcmp(property->name, "link-status"))
			properties->prop_values[i] = DRM_MODE_LINK_STATUS_BAD;
		drmModeFreeProperty(property);
	}
	return properties;
}

int drmModeSetCrtc(int fd, uint32_t crtcId, uint32_t bufferId, uint32_t x, uint32_t y,
                   uint32_t *connectors, int count, drmModeModeInfoPtr mode)
{
	unlink(get_marker_path());
	return REAL(drmModeSetCrtc)(fd, crtcId, bufferId, x, y, connectors, count, mode);
}
