/* Reports the kernel's uevents for DRM devices. */
#pragma once

#include "daemon/util/event_loop.h"
#include "daemon/util/listener.h"
#include "protocol/util/error.h"

struct hotplug_monitor {
	struct udev *udev;
	struct udev_monitor *udev_monitor;
	struct event *event;
	struct listener_list device_changed; /* data: NULL */
};

int hotplug_monitor_start(struct hotplug_monitor *monitor, struct event_base *events,
                          struct error *error);

/* Also accepts a monitor that is zeroed or failed to start. */
void hotplug_monitor_stop(struct hotplug_monitor *monitor);
