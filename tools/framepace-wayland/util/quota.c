#include "tools/framepace-wayland/util/quota.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define MAX_CLIENTS 32
#define MAX_OBJECTS 2000
/* Server-allocated object ids differ from client-allocated ones only in the top byte. */
#define ID_MASK 0xffffff

static const struct {
	int64_t limit;
	const char *unit;
} quotas[QUOTA_COUNT] = {
	[QUOTA_SURFACES] = { 256, "surfaces" },
	[QUOTA_DMABUF_FDS] = { 256, "dma-buf planes" },
	[QUOTA_SHM_COPY_BYTES] = { 256 << 20, "bytes in buffers that it destroyed while in use" },
};

struct client_usage {
	struct wl_listener client_destroyed;
	struct wl_listener resource_created;
	int64_t used[QUOTA_COUNT];
	bool has_protocol_error;
};

static int client_count;
static struct wl_protocol_logger *error_logger;

void quota_post_error(struct wl_client *client, int64_t limit, const char *unit)
{
	wl_client_post_implementation_error(client, "a client may have at most %" PRId64 " %s",
	                                    limit, unit);
}

static void handle_client_destroyed(struct wl_listener *listener, void *client)
{
	struct client_usage *usage = wl_container_of(listener, usage, client_destroyed);

	wl_list_remove(&usage->client_destroyed.link);
	wl_list_remove(&usage->resource_created.link);
	free(usage);
	client_count--;
}

/* libwayland accepts no id above the first unused one, so the highest id bounds the count. */
static void handle_resource_created(struct wl_listener *listener, void *resource)
{
	if ((wl_resource_get_id(resource) & ID_MASK) > MAX_OBJECTS)
		quota_post_error(wl_resource_get_client(resource), MAX_OBJECTS, "objects");
}

static void destroy_rejected_client(void *client)
{
	wl_client_destroy(client);
}

static void handle_client_created(struct wl_listener *listener, void *client)
{
	struct client_usage *usage = client_count < MAX_CLIENTS ? calloc(1, sizeof(*usage)) : NULL;

	if (!usage) {
		wl_client_post_implementation_error(
			client, "at most %d clients may connect at once", MAX_CLIENTS);
		/* Idle sources run before the loop next reads from any client. */
		wl_event_loop_add_idle(wl_display_get_event_loop(wl_client_get_display(client)),
		                       destroy_rejected_client, client);
		return;
	}
	client_count++;
	usage->client_destroyed.notify = handle_client_destroyed;
	usage->resource_created.notify = handle_resource_created;
	wl_client_add_destroy_listener(client, &usage->client_destroyed);
	wl_client_add_resource_created_listener(client, &usage->resource_created);
}

static struct client_usage *find_usage(struct wl_client *client)
{
	struct wl_listener *listener =
		wl_client_get_destroy_listener(client, handle_client_destroyed);
	struct client_usage *usage;

	return listener ? wl_container_of(listener, usage, client_destroyed) : NULL;
}

static void handle_message(void *data, enum wl_protocol_logger_type type,
                           const struct wl_protocol_logger_message *message)
{
	if (message->message != &wl_display_interface.events[WL_DISPLAY_ERROR])
		return;

	struct client_usage *usage = find_usage(wl_resource_get_client(message->resource));
	if (usage)
		usage->has_protocol_error = true;
}

int quota_init(struct wl_display *display)
{
	static struct wl_listener listener = { .notify = handle_client_created };

	wl_display_add_client_created_listener(display, &listener);
	error_logger = wl_display_add_protocol_logger(display, handle_message, NULL);
	return error_logger ? 0 : -ENOMEM;
}

void quota_finish(void)
{
	if (error_logger)
		wl_protocol_logger_destroy(error_logger);
	error_logger = NULL;
}

bool quota_destroy_failed_client(struct wl_display *display)
{
	struct wl_client *client;

	wl_client_for_each(client, wl_display_get_client_list(display)) {
		const struct client_usage *usage = find_usage(client);

		if (usage && usage->has_protocol_error) {
			wl_client_destroy(client);
			return true;
		}
	}
	return false;
}

bool quota_charge(struct wl_client *client, enum quota quota, int64_t amount)
{
	struct client_usage *usage = find_usage(client);

	if (!usage)
		return false;
	if (usage->used[quota] + amount > quotas[quota].limit) {
		quota_post_error(client, quotas[quota].limit, quotas[quota].unit);
		return false;
	}
	usage->used[quota] += amount;
	return true;
}

void quota_release(struct wl_client *client, enum quota quota, int64_t amount)
{
	struct client_usage *usage = find_usage(client);

	if (usage)
		usage->used[quota] -= amount;
}
