#include "tools/common/bus/screenshot.h"
#include "tools/common/json.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/atomic_file.h"
#include "tools/framepacectl/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>

static const char help[] =
	"Usage: framepacectl screenshot [--output NAME] FILE.png\n"
	"\n"
	"Saves what an output shows, with the refresh's number in the text chunk \"Refresh\".\n"
	"For root and the daemon's own user.\n"
	"\n"
	"  --output NAME  (default: the first)\n"
	"\n"
	"Examples:\n"
	"  sudo framepacectl screenshot screen.png\n"
	"  sudo framepacectl screenshot --output HDMI-A-2 right.png\n";

/* Suppresses libpng's message: atomic_file_commit() prints the file name and errno. */
static void handle_png_error(png_structp png, png_const_charp message)
{
	(void)message;
	png_longjmp(png, 1);
}

static void encode_png(png_structp png, png_infop info, const struct screenshot *image)
{
	char refresh[24];
	png_text text = { .compression = PNG_TEXT_COMPRESSION_NONE,
		          .key = "Refresh",
		          .text = refresh };

	snprintf(refresh, sizeof refresh, "%" PRIu64, image->refresh);
	png_set_IHDR(png, info, image->width, image->height, 8, PNG_COLOR_TYPE_RGB,
	             PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
	png_set_text(png, info, &text, 1);
	png_write_info(png, info);
	png_set_bgr(png);
	png_set_filler(png, 0, PNG_FILLER_AFTER);
	for (size_t y = 0; y < image->height; y++)
		png_write_row(png, image->pixels + y * image->stride);
	png_write_end(png, NULL);
}

static int try_encode_png(png_structp png, png_infop info, const struct screenshot *image)
{
	errno = EINVAL; /* a failed write overwrites this; otherwise the image is invalid */
	if (setjmp(png_jmpbuf(png)))
		return -errno;
	encode_png(png, info, image);
	return 0;
}

static int write_png(FILE *stream, const struct screenshot *image)
{
	png_structp png =
		png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, handle_png_error, NULL);
	png_infop info = png_create_info_struct(png);

	png_init_io(png, stream);

	int result = info ? try_encode_png(png, info, image) : -ENOMEM;

	png_destroy_write_struct(&png, &info);
	return result;
}

static int save_screenshot(struct daemon *daemon, const json_t *output, const char *path)
{
	struct atomic_file file;
	struct screenshot image;
	int result = screenshot_take(daemon, json_get_string(output, "Name"), &image);

	if (result < 0)
		return result;
	result = atomic_file_open(&file, path);
	if (result >= 0)
		result = atomic_file_commit(&file, write_png(file.stream, &image));
	screenshot_free(&image);
	return result;
}

int screenshot_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *output = NULL;
	struct daemon daemon;

	while (read_next_option(argc, argv, long_options, help, NULL) != -1)
		output = optarg;
	if (argc - optind != 1)
		exit_with_usage_error("screenshot takes one file name, as in `framepacectl "
		                      "screenshot screen.png`");

	json_t *outputs = daemon_open(&daemon) == 0 ? daemon_read_outputs(&daemon, output) : NULL;
	int result = outputs ? save_screenshot(&daemon, json_array_get(outputs, 0), argv[optind])
	                     : -ENODEV;

	json_decref(outputs);
	daemon_close(&daemon);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
