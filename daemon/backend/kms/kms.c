/* Device discovery: opens the configured DRM node, or tries each one that udev lists. */
#include "daemon/backend/kms/kms.h"

#include "daemon/backend/kms/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <libudev.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xf86drm.h>

struct device_search {
	const struct kms_output_config *config;
	struct kms_fds *fds;
	struct backend_output **backend;
};

static int duplicate_fd(int fd, struct error *error)
{
	int new_fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);

	return new_fd < 0 ? error_set_errno(error, "duplicate the DRM fd") : new_fd;
}

static int create_backend_on_fd(const struct device_search *search, int fd, const char *node,
                                struct error *error)
{
	int new_fd = duplicate_fd(fd, error);

	if (new_fd < 0)
		return new_fd;
	return kms_backend_create_from_fd(new_fd, node, search->config, search->backend, error);
}

static bool is_open_on_node(const struct kms_fds *fds, const char *node)
{
	struct stat open_file;
	struct stat node_file;

	return fds->fd >= 0 && !fstat(fds->fd, &open_file) && !stat(node, &node_file) &&
	       open_file.st_rdev == node_file.st_rdev;
}

/* A device has one master, so this duplicates another output's lessor_fd if there is one. */
static int open_master_fd(const struct kms_output_config *config, const char *node,
                          struct error *error)
{
	for (int i = 0; config->all_fds && i < config->output_count; i++)
		if (is_open_on_node(&config->all_fds[i], node) &&
		    drmIsMaster(config->all_fds[i].lessor_fd))
			return duplicate_fd(config->all_fds[i].lessor_fd, error);

	int fd = open(node, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	int result = -errno;

	if (fd < 0 && (result == -EACCES || result == -EPERM))
		return error_set(error, -EACCES,
		                 "no permission to open %s; run as a member of the group video, "
		                 "or use --virtual",
		                 node);
	if (fd < 0)
		return error_set(error, result == -ENOENT || result == -ENXIO ? -ENODEV : result,
		                 "cannot open %s: %s; name one of /dev/dri/card*", node,
		                 strerror(-result));
	return fd;
}

static int create_backend_on_node(const struct device_search *search, const char *node,
                                  struct error *error)
{
	const struct kms_output_config *config = search->config;
	struct kms_fds *fds = search->fds;
	struct kms_fds new_fds = { open_master_fd(config, node, error), -1, .has_changed = true };

	if (new_fds.fd >= 0 && config->all_fds) {
		new_fds.lessor_fd = new_fds.fd;
		new_fds.fd = kms_create_lease(new_fds.lessor_fd, node, config, error);
	}

	int result =
		new_fds.fd < 0 ? new_fds.fd : create_backend_on_fd(search, new_fds.fd, node, error);
	if (!result || (result == -ENODEV && new_fds.fd >= 0 && fds->fd < 0)) {
		kms_fds_close(fds);
		*fds = new_fds;
	} else {
		kms_fds_close(&new_fds);
	}
	return result;
}

/* If every card fails, the error with the highest priority is reported. */
static int get_error_priority(int result)
{
	if (result == -EOPNOTSUPP)
		return 0;
	return result == -ENODEV ? 1 : 2;
}

static int try_each_card(const struct device_search *search, struct udev *udev,
                         struct udev_enumerate *cards, struct error *error)
{
	struct udev_list_entry *entry;
	int result = -ENODEV;

	udev_list_entry_foreach(entry, udev_enumerate_get_list_entry(cards)) {
		struct udev_device *card =
			udev_device_new_from_syspath(udev, udev_list_entry_get_name(entry));
		const char *node = card ? udev_device_get_devnode(card) : NULL;
		struct error card_error = { 0 };
		int card_result = node && !is_open_on_node(search->fds, node)
		                          ? create_backend_on_node(search, node, &card_error)
		                          : -EOPNOTSUPP;

		udev_device_unref(card);
		if (!card_result || (search->config->all_fds && search->fds->fd >= 0)) {
			*error = card_error;
			return card_result;
		}
		if (get_error_priority(card_result) >= get_error_priority(result)) {
			result = card_result;
			*error = card_error;
		}
	}
	return result;
}

static int create_backend_on_any_card(const struct device_search *search, struct error *error)
{
	struct udev *udev = udev_new();
	struct udev_enumerate *cards = udev ? udev_enumerate_new(udev) : NULL;
	int result;

	if (!cards || udev_enumerate_add_match_subsystem(cards, "drm") < 0 ||
	    udev_enumerate_add_match_sysname(cards, "card[0-9]*") < 0 ||
	    udev_enumerate_scan_devices(cards) < 0)
		result = error_set_errno(error, "enumerate the DRM devices");
	else
		result = try_each_card(search, udev, cards, error);
	udev_enumerate_unref(cards);
	udev_unref(udev);
	return result;
}

/* DisplayPort MST connectors get new IDs at each hotplug, which an existing lease excludes. */
static bool has_no_connector(int fd)
{
	drmModeRes *resources = drmModeGetResources(fd);
	bool has_none = resources && !resources->count_connectors;

	drmModeFreeResources(resources);
	return has_none;
}

/* Closes the fds if they have lost DRM master or the device, so that the caller reopens them. */
static int create_backend_on_open_device(const struct device_search *search, struct error *error)
{
	struct kms_fds *fds = search->fds;
	char *node = drmGetDeviceNameFromFd2(fds->fd);
	bool is_selected = !*search->config->device || is_open_on_node(fds, search->config->device);
	int result =
		node && is_selected ? create_backend_on_fd(search, fds->fd, node, error) : -ENOTTY;

	free(node);
	if (result == -ENOTTY || result == -EBUSY || (result && has_no_connector(fds->fd)))
		kms_fds_close(fds);
	return result;
}

int kms_backend_create(const struct kms_output_config *config, struct kms_fds *fds,
                       struct backend_output **backend, struct error *error)
{
	struct device_search search = { config, fds, backend };
	int result = fds->fd >= 0 ? create_backend_on_open_device(&search, error) : 0;

	if (fds->fd >= 0 && (result != -ENODEV || *config->device || config->all_fds))
		return result;
	if (*config->device)
		return create_backend_on_node(&search, config->device, error);
	if (fds->fd < 0)
		error_format(error, "there is no KMS device");
	return create_backend_on_any_card(&search, error);
}
