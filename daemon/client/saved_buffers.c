#include "daemon/client/saved_buffers.h"

#include "daemon/client/quotas.h"
#include "daemon/util/log.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_NAME_PREFIX "b"

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define for_each_saved_buffer(each, state)                                                         \
	for (struct saved_buffer *each = (state)->buffers;                                         \
	     each < (state)->buffers + (state)->buffer_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The name is short, because all names must fit in one environment variable of 128 KiB. */
static void format_file_name(int fd, char name[SAVED_FILE_NAME_SIZE])
{
	struct stat file = { 0 };

	fstat(fd, &file);
	snprintf(name, SAVED_FILE_NAME_SIZE, FILE_NAME_PREFIX "%" PRIx32 ".%" PRIx64,
	         (uint32_t)file.st_dev, (uint64_t)file.st_ino);
}

static bool is_file_used(struct restart_state *state, const char *name)
{
	for_each_saved_buffer(buffer, state)
		for (uint32_t i = 0; buffer->is_used && i < buffer->dmabuf.view_count; i++)
			if (!strcmp(buffer->file_names[i], name))
				return true;
	return false;
}

/* Returns NULL if user `uid` has reached its share of the table. */
static struct saved_buffer *allocate_record(struct restart_state *state, uid_t uid)
{
	struct saved_buffer *unused = NULL;
	int own_count = 0, free_count = MAX_SAVED_BUFFERS;

	for_each_saved_buffer(buffer, state) {
		own_count += buffer->is_used && state->planes[buffer->plane_index].uid == uid;
		free_count -= buffer->is_used;
		if (!buffer->is_used)
			unused = buffer;
	}
	if (!is_below_share(own_count, free_count))
		return NULL;
	return unused ? unused : &state->buffers[state->buffer_count++];
}

static bool save_buffer(const struct client_plane *plane, uint32_t slot)
{
	struct restart_state *state = get_restart_state(plane->registry);
	struct saved_buffer *saved = allocate_record(state, plane->saved->uid);
	const struct buffer *buffer = &plane->buffers[slot]->buffer;

	if (!saved)
		return false;
	saved->plane_index = plane->saved - state->planes;
	saved->slot = slot;
	saved->dmabuf = (struct fpx_dmabuf){ .width = buffer->width,
		                             .height = buffer->height,
		                             .format = buffer->format,
		                             .modifier = buffer->modifier,
		                             .view_count = buffer->view_count };
	for (uint32_t i = 0; i < buffer->view_count; i++) {
		/* The views of an allocated buffer share the first one's fd. */
		int fd = buffer->views[buffer->views[i].fd < 0 ? 0 : i].fd;

		saved->dmabuf.views[i] = buffer->views[i];
		format_file_name(fd, saved->file_names[i]);
		if (!is_file_used(state, saved->file_names[i]))
			fd_store_add(saved->file_names[i], buffer->views[i].fd);
	}
	saved->is_used = true;
	return true;
}

void saved_buffers_update(struct client_plane *plane)
{
	if (!plane->saved || !client_plane_has_image(plane) || plane->is_never_stale ||
	    plane->state == CLIENT_PLANE_REMOVING ||
	    (client_plane_is_active(plane) &&
	     !stale_config_outlasts_restart(&plane->connected.core.config.stale)) ||
	    !fd_store_is_available())
		return;
	for (uint32_t slot = 0; slot < MAX_BUFFERS; slot++) {
		if (!plane->buffers[slot] || plane->buffers[slot]->is_map_deferred ||
		    plane->saved_slot_mask >> slot & 1)
			continue;
		plane->saved_slot_mask |= UINT64_C(1) << slot;
		if (!save_buffer(plane, slot))
			log_line(LOG_WARNING, FAULT_SOURCE_CLIENT,
			         "user %u has its share of the fd store, so a restart may lose the "
			         "held image of plane \"%s\"",
			         plane->saved->uid, client_plane_get_name(plane));
	}
}

void saved_buffers_remove(const struct client_registry *registry, const struct saved_plane *saved,
                          uint64_t slot_mask)
{
	struct restart_state *state = get_restart_state(registry);

	for_each_saved_buffer(buffer, state) {
		if (!buffer->is_used || &state->planes[buffer->plane_index] != saved ||
		    !(slot_mask >> buffer->slot & 1))
			continue;
		buffer->is_used = false;
		for (uint32_t i = 0; i < buffer->dmabuf.view_count; i++)
			if (!is_file_used(state, buffer->file_names[i]))
				fd_store_remove(buffer->file_names[i]);
	}
}

bool saved_buffer_get_dmabuf(const struct client_registry *registry,
                             const struct saved_plane *saved, uint32_t slot,
                             struct fpx_dmabuf *dmabuf)
{
	struct restart_store *store = registry->outputs->restart_store;

	for_each_saved_buffer(buffer, store->state) {
		if (!buffer->is_used || &store->state->planes[buffer->plane_index] != saved ||
		    buffer->slot != slot)
			continue;
		*dmabuf = buffer->dmabuf;
		for (uint32_t i = 0; i < dmabuf->view_count; i++)
			dmabuf->views[i].fd =
				stored_fds_find(&store->inherited, buffer->file_names[i]);
		return true;
	}
	return false;
}

void saved_buffers_release_inherited(const struct client_registry *registry)
{
	struct restart_store *store = registry->outputs->restart_store;

	for (int i = 0; i < store->inherited.count; i++) {
		const char *name = store->inherited.names[i];

		if (name && !strncmp(name, FILE_NAME_PREFIX, strlen(FILE_NAME_PREFIX)) &&
		    !is_file_used(store->state, name))
			fd_store_remove(name);
	}
	stored_fds_finish(&store->inherited);
}
