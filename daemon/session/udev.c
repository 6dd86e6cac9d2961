#include "daemon/session/udev.h"

#include <libudev.h>

static void handle_uevent(EVENT_ARGUMENTS)
{
	struct hotplug_monitor *monitor = context;

	/* A uevent does not reliably identify the connector, so its properties are ignored. */
	udev_device_unref(udev_monitor_receive_device(monitor->udev_monitor));
	listener_list_emit(&monitor->device_changed, NULL);
}

int hotplug_monitor_start(struct hotplug_monitor *monitor, struct event_base *events,
                          struct error *error)
{
	/* The "kernel" source works without udevd. Outputs retry a node that is not ready yet. */
	monitor->udev = udev_new();
	if (monitor->udev)
		monitor->udev_monitor = udev_monitor_new_from_netlink(monitor->udev, "kernel");

	struct udev_monitor *source = monitor->udev_monitor;
	if (source && udev_monitor_filter_add_match_subsystem_devtype(source, "drm", NULL) >= 0 &&
	    udev_monitor_enable_receiving(source) >= 0)
		monitor->event =
			watch_fd(events, udev_monitor_get_fd(source), handle_uevent, monitor);
	return monitor->event ? 0 : error_set_errno(error, "monitor udev for DRM devices");
}

void hotplug_monitor_stop(struct hotplug_monitor *monitor)
{
	destroy_event(&monitor->event);
	udev_monitor_unref(monitor->udev_monitor);
	udev_unref(monitor->udev);
}
