#include "daemon/backend/kms/color.h"

#include "daemon/util/log.h"

#include <math.h>
#include <stdlib.h>

static uint16_t apply_gamma(double level, double gamma)
{
	return (uint16_t)lround(UINT16_MAX * pow(level, 1 / gamma));
}

uint32_t kms_create_gamma_blob(const struct kms_output *output)
{
	const double *gamma = output->settings.gamma;
	int fd = output->device.fd;
	uint32_t blob_id = 0;

	if (!(gamma[0] > 0) || (gamma[0] == 1 && gamma[1] == 1 && gamma[2] == 1) ||
	    output->settings.exact)
		return 0;

	uint64_t size =
		kms_read_property(fd, output->crtc.id, DRM_MODE_OBJECT_CRTC, "GAMMA_LUT_SIZE");
	struct drm_color_lut *lut =
		size != KMS_NO_VALUE && size > 1 ? calloc(size, sizeof(*lut)) : NULL;

	for (uint64_t i = 0; lut && i < size; i++) {
		double level = (double)i / (double)(size - 1);

		lut[i] = (struct drm_color_lut){ apply_gamma(level, gamma[0]),
			                         apply_gamma(level, gamma[1]),
			                         apply_gamma(level, gamma[2]), 0 };
	}
	if (!lut || drmModeCreatePropertyBlob(fd, lut, size * sizeof(*lut), &blob_id))
		log_line(LOG_WARNING, FAULT_SOURCE_SETUP,
		         "the %s driver has no gamma table for %s; remove its key gamma",
		         output->device.driver, output->base.info.name);
	free(lut);
	return blob_id;
}

/* Disables each stage that alters pixel values, and lists the stages that have no KMS property. */
static void add_passthrough(struct kms_request *request, struct kms_output *output,
                            const struct kms_properties *crtc,
                            const struct kms_properties *connector)
{
	const char **uncontrolled = output->base.uncontrolled;

	kms_request_add_named(request, crtc, "DEGAMMA_LUT", 0);
	kms_request_add_named(request, crtc, "CTM", 0);
	kms_request_add_enum(request, connector, "underscan", "off");
	kms_request_add_enum(request, connector, "Colorspace", "Default");
	kms_request_add_named(request, connector, "abm level", 0);

	drmModeCrtc *legacy_crtc = drmModeGetCrtc(output->device.fd, output->crtc.id);
	if (legacy_crtc && legacy_crtc->gamma_size && !kms_properties_find(crtc, "GAMMA_LUT").info)
		*uncontrolled++ = "gamma table";
	drmModeFreeCrtc(legacy_crtc);
	if (!kms_request_add_enum(request, connector, "dither", "off") &&
	    !kms_request_add_enum(request, connector, "dithering mode", "off"))
		*uncontrolled++ = "dithering";
	if (!kms_request_add_enum(request, connector, "Broadcast RGB", "Full"))
		*uncontrolled++ = "RGB range";
	*uncontrolled++ = "the link's bit depth and colour encoding";
	*uncontrolled = "the monitor's own processing";
}

void kms_request_add_color(struct kms_request *request, struct kms_output *output,
                           const struct kms_properties *crtc,
                           const struct kms_properties *connector, uint32_t gamma_blob_id)
{
	if (output->settings.exact || output->settings.gamma[0] > 0)
		kms_request_add_named(request, crtc, "GAMMA_LUT", gamma_blob_id);
	if (output->settings.exact)
		add_passthrough(request, output, crtc, connector);
}
