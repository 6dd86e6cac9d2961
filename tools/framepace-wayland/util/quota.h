/* Per-client resource limits. A client that exceeds one is disconnected. */
#pragma once

#include "tools/framepace-wayland/util/resource.h"

enum quota {
	QUOTA_SURFACES,
	QUOTA_DMABUF_FDS,
	QUOTA_SHM_COPY_BYTES, /* copies of shm buffers that were destroyed while referenced */
	QUOTA_COUNT,
};

/* Also limits the number of clients, and the number of objects of each client. */
int quota_init(struct wl_display *display);
void quota_finish(void);

/*
 * Destroys one client that has been sent a protocol error, and returns whether there was one.
 * libwayland does so only for errors posted during a request; a truncated pool is detected later.
 */
bool quota_destroy_failed_client(struct wl_display *display);

/* Returns false if `amount` would exceed the limit, or if `client` is being destroyed. */
bool quota_charge(struct wl_client *client, enum quota quota, int64_t amount);
void quota_release(struct wl_client *client, enum quota quota, int64_t amount);

/* Posts the fatal error "a client may have at most `limit` `unit`". */
void quota_post_error(struct wl_client *client, int64_t limit, const char *unit);
