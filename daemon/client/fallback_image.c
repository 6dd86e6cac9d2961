#include "daemon/client/fallback_image.h"

#include "protocol/wire/formats.h"

#include <errno.h>
#include <png.h>

static int abort_reading(png_image *image, const char *path, struct error *error)
{
	error_format(error, "cannot read the PNG image %s: %s", path, image->message);
	png_image_free(image);
	return -EINVAL;
}

static int begin_reading(png_image *image, const char *path, struct error *error)
{
	*image = (png_image){ .version = PNG_IMAGE_VERSION };
	if (!png_image_begin_read_from_file(image, path))
		return abort_reading(image, path, error);

	int result =
		buffer_check_attributes(&(struct buffer_attributes){ image->width, image->height,
	                                                             .format = FORMAT_XRGB8888 },
	                                error);
	if (result)
		png_image_free(image);
	return result;
}

int fallback_image_check_all(const struct config *config, struct error *error)
{
	for (size_t i = 0; i < config->plane_rule_count; i++) {
		const struct plane_rule *rule = &config->plane_rules[i];
		struct error cause;
		png_image image;

		if (!rule->fallback_image_line_number)
			continue;
		if (begin_reading(&image, rule->fallback_image, &cause))
			return error_set(error, -EINVAL, "%s:%d: %s", config->path,
			                 rule->fallback_image_line_number, cause.message);
		png_image_free(&image);
	}
	return 0;
}

int fallback_image_load(struct backend_output *backend, const char *path,
                        struct mapped_buffer **out_buffer, struct error *error)
{
	png_image image;
	int result = begin_reading(&image, path, error);

	if (result)
		return result;
	result = backend_allocate_buffer(
		backend,
		&(struct buffer_attributes){ image.width, image.height, .format = FORMAT_XRGB8888 },
		true, out_buffer, error);
	image.format = PNG_FORMAT_BGRA;
	if (!result &&
	    !png_image_finish_read(&image, NULL, (*out_buffer)->buffer.pixels[0],
	                           (png_int_32)(*out_buffer)->buffer.views[0].stride, NULL)) {
		backend_destroy_buffer(backend, *out_buffer);
		*out_buffer = NULL;
		return abort_reading(&image, path, error);
	}
	png_image_free(&image);
	return result;
}
