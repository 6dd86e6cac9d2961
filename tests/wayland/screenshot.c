#include "tests/wayland/screenshot.h"

#include <err.h>
#include <png.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct screenshot screenshot_capture(const char *path)
{
	static uint32_t *pixels;
	char *argv[] = { "framepacectl", "screenshot", (char *)path, NULL };
	png_image image = { .version = PNG_IMAGE_VERSION };
	int status;
	pid_t pid;

	if (posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status || !png_image_begin_read_from_file(&image, path))
		errx(1, "cannot take a screenshot");
	image.format = PNG_FORMAT_BGRA;
	free(pixels);
	pixels = malloc(PNG_IMAGE_SIZE(image));
	if (!pixels || !png_image_finish_read(&image, NULL, pixels, 0, NULL))
		errx(1, "cannot read %s", path);
	for (size_t i = 0; i < (size_t)image.width * image.height; i++)
		pixels[i] &= 0xffffff;
	return (struct screenshot){ image.width, image.height, pixels };
}
