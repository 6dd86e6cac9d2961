/* The control thread's records of clients' planes and swap groups, and lookups in them. */
#pragma once

#include "daemon/backend/interface.h"
#include "daemon/core/swap_group.h"
#include "daemon/output/output.h"
#include "protocol/timing/schedule.h"

#include <unistd.h>

/* The credentials of a D-Bus peer. */
struct caller {
	uid_t uid;
	pid_t pid;
	bool is_administrator; /* root, or the daemon's own user */
	bool may_create_planes;
};

/* The arguments of CreatePlane. A string is empty, never NULL, if it is not set. */
struct plane_create_request {
	const char *name, *output, *follow, *take_over, *group;
	uint32_t flags;
	struct fpx_rect rectangle;
	int32_t z;
	uint32_t when_stale, exit_delay_ms, stall_timeout_ms, group_deadline_ms;
	uint64_t order; /* the plane's stacking order before a restart, or 0 */
};

struct named_group {
	struct swap_group group;
	struct group_settings settings;
	uint64_t restored_order; /* the lowest of its planes, if a trusted restore created it; or 0
	                          */
	int plane_count;
	LIST_ENTRY(named_group) link;
};

/*
 * CREATING -> SCHEDULED -> HELD -> REMOVING -> freed, where one of HELD and REMOVING may be
 * skipped, or CREATING -> UNSCHEDULED -> freed. An image from the previous daemon starts as HELD.
 */
enum client_plane_state {
	CLIENT_PLANE_CREATING,
	CLIENT_PLANE_UNSCHEDULED, /* an independent clock-only plane; the frame thread lacks it */
	CLIENT_PLANE_SCHEDULED,   /* added to the frame thread */
	CLIENT_PLANE_HELD,        /* its client has exited, and the stale policy applies */
	CLIENT_PLANE_REMOVING,    /* its name is free, but the frame thread has not released it */
};

struct client_plane {
	struct connected_plane connected;
	struct client_registry *registry;
	struct output *output;
	enum client_plane_state state;
	/* On D-Bus. It is the requested core.config.name, unless a restore found that in use. */
	char name[MAX_NAME_BYTES + 1];
	bool fills_output, is_never_stale;
	bool has_reserved_index;
	bool is_superseded;        /* it is held, and its client has restored the plane */
	struct saved_plane *saved; /* may be NULL */
	uint64_t saved_slot_mask;  /* the buffers that saved_buffers_update() has handled */
	struct schedule_override override;
	struct named_group *group; /* may be NULL */

	int doorbell_fd;
	int client_socket; /* -1 once it has been sent to the client */
	struct shared_memory status, request;
	struct plane_storage *storage;              /* NULL for a clock-only plane */
	struct mapped_buffer *buffers[MAX_BUFFERS]; /* by slot; includes those being destroyed */
	struct mapped_buffer *fallback_buffer;      /* may be NULL */

	TAILQ_ENTRY(client_plane) link;
};

struct client_registry {
	const struct config *config;
	struct output_manager *outputs;

	TAILQ_HEAD(, client_plane) planes; /* in creation order, in any state */
	uint64_t last_plane_id;
	LIST_HEAD(, named_group) groups;

	int hangup_epoll_fd; /* watches every active plane's socket */
	struct event *hangup_event;
	struct event *restart_hold_timer; /* NULL after the restart hold */
	struct listener backend_listener, frame_thread_listener, plane_listener, buffer_listener;

	/* Both are emitted while the plane is active. data: struct client_plane */
	struct listener_list plane_added, plane_removing;
};

/* Both find only active planes, and return NULL if there is no match. */
struct client_plane *client_plane_find_by_name(const struct client_registry *registry,
                                               const char *name);
struct client_plane *client_plane_find_by_id(const struct client_registry *registry, uint64_t id);

/* Returns the plane, in any state, whose record is `saved`, or NULL. */
struct client_plane *client_plane_find_by_record(const struct client_registry *registry,
                                                 const struct saved_plane *saved);

/* Polls the plane's socket, because the hangup event may be queued behind the current request. */
bool client_plane_has_hung_up(const struct client_plane *plane);

static inline struct client_plane *client_plane_from_core(struct plane *plane)
{
	return container_of(plane, struct client_plane, connected.core);
}

static inline const char *client_plane_get_name(const struct client_plane *plane)
{
	return plane->name;
}

static inline uid_t client_plane_get_owner(const struct client_plane *plane)
{
	return plane->connected.core.config.owner_uid;
}

static inline bool client_plane_is_active(const struct client_plane *plane)
{
	return plane->state == CLIENT_PLANE_UNSCHEDULED || plane->state == CLIENT_PLANE_SCHEDULED;
}

static inline bool client_plane_is_held(const struct client_plane *plane)
{
	return plane->state == CLIENT_PLANE_HELD && !plane->is_superseded;
}

static inline bool client_plane_has_image(const struct client_plane *plane)
{
	return plane->storage;
}

static inline struct restart_state *get_restart_state(const struct client_registry *registry)
{
	return registry->outputs->restart_store->state;
}

/* With no restart state, a nonzero `order` cannot be verified. It is trusted only during the hold.
 */
static inline bool is_trusted_restore(const struct client_registry *registry,
                                      const struct plane_create_request *request)
{
	return request->order && registry->restart_hold_timer &&
	       registry->outputs->restart_store->origin != RESTART_RESTORED;
}

static inline bool is_administrator_uid(uid_t uid)
{
	return uid == 0 || uid == geteuid();
}

static inline bool caller_may_change(const struct caller *caller, const struct client_plane *plane)
{
	return caller->is_administrator || caller->uid == client_plane_get_owner(plane);
}
