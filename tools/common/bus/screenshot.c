#include "tools/common/bus/screenshot.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

int screenshot_take(struct daemon *daemon, const char *output, struct screenshot *screenshot)
{
	sd_bus_message *reply = daemon_call(daemon, &output_kind, output, "Screenshot", "");
	int fd;

	if (!reply)
		return -EIO;

	int result =
		sd_bus_message_read(reply, "huuut", &fd, &screenshot->width, &screenshot->height,
	                            &screenshot->stride, &screenshot->refresh);

	if (result >= 0) {
		screenshot->pixels = mmap(NULL, (size_t)screenshot->stride * screenshot->height,
		                          PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
		result = screenshot->pixels == MAP_FAILED ? -errno : 0;
	}
	if (result < 0 && !daemon->quiet)
		print_error("cannot read the screenshot: %s", strerror(-result));
	sd_bus_message_unref(reply);
	return result;
}

void screenshot_free(struct screenshot *screenshot)
{
	munmap(screenshot->pixels, (size_t)screenshot->stride * screenshot->height);
}
