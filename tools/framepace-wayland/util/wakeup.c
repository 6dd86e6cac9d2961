#include "tools/framepace-wayland/util/wakeup.h"

static int ignore_event(int fd, uint32_t mask, void *data)
{
	(void)fd;
	(void)mask;
	(void)data;
	return 0;
}

struct wl_event_source *wakeup_source_create(struct wl_event_loop *loop, int fd)
{
	return wl_event_loop_add_fd(loop, fd, WL_EVENT_READABLE, ignore_event, NULL);
}
