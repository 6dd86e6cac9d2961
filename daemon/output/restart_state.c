#include "daemon/output/restart_state.h"

#include "daemon/util/log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>

/* The names in the fd store are the same in every version. */
#define STATE_FD_NAME "notes"
#define LESSOR_FD_NAME "lessor"
#define DEVICE_FD_NAME_SIZE 24

#define DEFAULT_PREVIOUS_VT 1

static void format_device_fd_name(int index, char name[DEVICE_FD_NAME_SIZE])
{
	snprintf(name, DEVICE_FD_NAME_SIZE, "output-%d", index);
}

/* Takes `fd`. Returns whether it holds a state of this version. */
static bool map_state(struct restart_store *store, int fd)
{
	const size_t size = sizeof(struct restart_state);
	struct restart_state *state = MAP_FAILED;
	uint32_t header[2] = { 0 }; /* version and size */
	off_t file_size = lseek(fd, 0, SEEK_END);

	if (pread(fd, header, sizeof(header), 0) == sizeof(header) && file_size == (off_t)size &&
	    header[0] == RESTART_STATE_VERSION && header[1] == size)
		state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (state == MAP_FAILED) {
		log_line(LOG_NOTICE, FAULT_SOURCE_NONE,
		         "discarding the restart state of version %u with %lld bytes; expected "
		         "version %d with %zu bytes",
		         header[0], (long long)file_size, RESTART_STATE_VERSION, size);
		close(fd);
		return false;
	}
	store->memory = (struct shared_memory){ fd, state, size };
	store->state = state;
	return true;
}

/* After a downgrade the store can hold several states. Only the last one is current. */
static enum restart_origin adopt_state(struct restart_store *store, struct stored_fds *stored)
{
	int last_fd = -1;

	for (int fd; (fd = stored_fds_take(stored, STATE_FD_NAME)) >= 0; last_fd = fd)
		close_fd(&last_fd);
	if (last_fd < 0)
		return RESTART_NONE;
	return map_state(store, last_fd) ? RESTART_RESTORED : RESTART_DISCARDED;
}

static void adopt_devices(struct restart_store *store, struct stored_fds *stored)
{
	for (int i = 0; i < MAX_OUTPUTS; i++) {
		char name[DEVICE_FD_NAME_SIZE];

		format_device_fd_name(i, name);
		store->devices[i] =
			(struct kms_fds){ stored_fds_take(stored, name), .lessor_fd = -1 };
		/* systemd clears O_NONBLOCK on the fds that it passes. */
		if (store->devices[i].fd >= 0)
			fcntl(store->devices[i].fd, F_SETFL, O_NONBLOCK);
	}
	/* The store has one fd for each lessor, however many outputs share it. */
	for (int fd; (fd = stored_fds_take(stored, LESSOR_FD_NAME)) >= 0; close(fd)) {
		for (int i = 0; i < MAX_OUTPUTS; i++) {
			struct kms_fds *device = &store->devices[i];

			if (device->lessor_fd < 0 && kms_is_same_device(fd, device->fd) &&
			    drmIsMaster(fd))
				device->lessor_fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
		}
	}
}

static int create_state(struct restart_store *store, struct error *error)
{
	if (shared_memory_create(&store->memory, "framepace-restart-state",
	                         sizeof(struct restart_state), SHARE_WRITABLE))
		return error_set_errno(error, "create the restart state");
	store->state = store->memory.address;
	store->state->version = RESTART_STATE_VERSION;
	store->state->size = sizeof(struct restart_state);
	return 0;
}

static bool can_device_drive_connector(const struct kms_fds *device,
                                       const struct connector_spec *connector)
{
	struct stat open_node, configured_node;

	if (device->fd < 0 || (device->lessor_fd >= 0) != connector->is_one_of_several)
		return false;
	return !connector->device[0] ||
	       (!fstat(device->fd, &open_node) && !stat(connector->device, &configured_node) &&
	        open_node.st_rdev == configured_node.st_rdev);
}

static uint32_t count_active_kms_planes(int fd)
{
	drmModePlaneRes *resources = drmModeGetPlaneResources(fd);
	uint32_t count = 0;

	for (uint32_t i = 0; resources && i < resources->count_planes; i++) {
		drmModePlane *plane = drmModeGetPlane(fd, resources->planes[i]);

		count += plane && plane->fb_id;
		drmModeFreePlane(plane);
	}
	drmModeFreePlaneResources(resources);
	return count;
}

/*
 * Replaces a discarded state with what the configuration and the inherited devices imply, so that
 * restart_store_apply_config() keeps those devices open and the restart hold applies.
 */
static void infer_state(struct restart_store *store, const struct config *config)
{
	bool has_device = false;

	if (config->virtual_count)
		return;
	for (int i = 0; i < config_get_output_count(config); i++) {
		struct output_restart_state *saved = &store->state->outputs[i];
		struct connector_spec connector;

		config_get_connector_spec(config, i, &connector);
		has_device |= store->devices[i].fd >= 0;
		if (!can_device_drive_connector(&store->devices[i], &connector))
			continue;
		saved->connector = connector;
		saved->image_plane_count = count_active_kms_planes(store->devices[i].fd);
		saved->has_had_image_planes = true;
	}
	/* A daemon closes its devices while its VT is inactive. Do not activate the VT then. */
	store->state->vt.number = has_device ? 0 : config->console;
	store->state->vt.previous_number = DEFAULT_PREVIOUS_VT;
}

int restart_store_open(struct restart_store *store, const struct config *config,
                       struct error *error)
{
	*store = (struct restart_store){ .memory.fd = -1 };
	stored_fds_receive(&store->inherited);
	store->origin = adopt_state(store, &store->inherited);
	adopt_devices(store, &store->inherited);
	if (store->origin == RESTART_RESTORED)
		return 0;

	int result = create_state(store, error);
	if (result)
		return result;
	if (store->origin == RESTART_DISCARDED) {
		infer_state(store, config);
		fd_store_remove(STATE_FD_NAME);
	}
	fd_store_add(STATE_FD_NAME, store->memory.fd);
	return 0;
}

void restart_store_close(struct restart_store *store)
{
	for (int i = 0; i < MAX_OUTPUTS; i++)
		kms_fds_close(&store->devices[i]);
	stored_fds_finish(&store->inherited);
	shared_memory_destroy(&store->memory);
}

void restart_store_sync_devices(struct restart_store *store)
{
	bool has_changed = false;

	for (int i = 0; i < MAX_OUTPUTS; i++) {
		struct kms_fds *device = &store->devices[i];
		char name[DEVICE_FD_NAME_SIZE];

		if (!device->has_changed)
			continue;
		format_device_fd_name(i, name);
		fd_store_remove(name);
		fd_store_add(name, device->fd);
		device->has_changed = false;
		has_changed = true;
	}
	if (!has_changed)
		return;
	fd_store_remove(LESSOR_FD_NAME);
	for (int i = 0; i < MAX_OUTPUTS; i++)
		fd_store_add(LESSOR_FD_NAME, store->devices[i].lessor_fd);
	fd_store_flush();
}

void restart_store_close_device(struct restart_store *store, int index)
{
	kms_fds_close(&store->devices[index]);
	restart_store_sync_devices(store);
}

void restart_store_apply_config(struct restart_store *store, const struct config *config)
{
	for (int i = 0; i < MAX_OUTPUTS; i++) {
		struct output_restart_state *saved = &store->state->outputs[i];
		struct connector_spec connector = { 0 };

		if (i < config_get_output_count(config))
			config_get_connector_spec(config, i, &connector);
		/* An output beyond the configured ones must not keep an inherited device. */
		if (i < config_get_output_count(config) &&
		    !memcmp(&connector, &saved->connector, sizeof(connector)))
			continue;
		*saved = (struct output_restart_state){ .connector = connector,
			                                .is_powered_off = saved->is_powered_off };
		restart_store_close_device(store, i);
	}
}
