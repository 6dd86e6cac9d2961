/* Additions to wl_list. */
#pragma once

#include <wayland-util.h>

/* Removes `link` from its list, if any, and leaves it initialized. */
static inline void list_unlink(struct wl_list *link)
{
	wl_list_remove(link);
	wl_list_init(link);
}

/* Moves every element of `from` to the end of `to`. */
static inline void list_append_all(struct wl_list *to, struct wl_list *from)
{
	wl_list_insert_list(to->prev, from);
	wl_list_init(from);
}
