#include "tools/framepace-wayland/protocols/data_device.h"

#include "tools/framepace-wayland/util/list.h"

#include <string.h>
#include <unistd.h>

/* The NUL-terminated MIME types of a source. A type that does not fit in `text` is dropped. */
struct mime_types {
	char text[2048];
	size_t length;
};

static struct clipboard {
	struct wl_list devices;
	struct wl_list offers; /* for the current selection; older offers are unlinked and inert */
	struct wl_resource *selection;
	struct weak_surface focus;
} clipboard;

static void handle_receive(struct wl_client *client, struct wl_resource *offer,
                           const char *mime_type, int32_t fd)
{
	if (!wl_list_empty(wl_resource_get_link(offer)))
		wl_data_source_send_send(clipboard.selection, mime_type, fd);
	close(fd);
}

static void handle_accept(struct wl_client *client, struct wl_resource *offer, uint32_t serial,
                          const char *mime_type)
{
}

static void handle_finish(struct wl_client *client, struct wl_resource *offer)
{
	wl_resource_post_error(offer, WL_DATA_OFFER_ERROR_INVALID_FINISH,
	                       "finish is valid only for a drag-and-drop offer");
}

static void set_offer_actions(struct wl_client *client, struct wl_resource *offer, uint32_t actions,
                              uint32_t preferred)
{
	wl_resource_post_error(offer, WL_DATA_OFFER_ERROR_INVALID_OFFER,
	                       "set_actions is valid only for a drag-and-drop offer");
}

static void offer_selection(struct wl_resource *device)
{
	static const struct wl_data_offer_interface implementation = {
		handle_accept, handle_receive, resource_handle_destroy, handle_finish,
		set_offer_actions
	};
	static const struct resource_descriptor descriptor = { &wl_data_offer_interface,
		                                               &implementation, resource_unlink,
		                                               0 };
	struct wl_resource *offer =
		clipboard.selection ? resource_create(device, &descriptor, 0) : NULL;

	if (offer) {
		const struct mime_types *mime_types =
			wl_resource_get_user_data(clipboard.selection);

		wl_list_insert(&clipboard.offers, wl_resource_get_link(offer));
		wl_data_device_send_data_offer(device, offer);
		for (size_t offset = 0; offset < mime_types->length;
		     offset += strlen(mime_types->text + offset) + 1)
			wl_data_offer_send_offer(offer, mime_types->text + offset);
	}
	wl_data_device_send_selection(device, offer);
}

static void send_selection_to_focus(void)
{
	struct wl_resource *device;

	while (!wl_list_empty(&clipboard.offers))
		list_unlink(clipboard.offers.next);
	for_each_client_resource(device, &clipboard.devices,
	                         weak_surface_get_client(&clipboard.focus)) offer_selection(device);
}

void data_device_set_focus(struct surface *surface)
{
	struct wl_client *previous_client = weak_surface_get_client(&clipboard.focus);

	weak_surface_set(&clipboard.focus, surface);
	if (weak_surface_get_client(&clipboard.focus) != previous_client)
		send_selection_to_focus();
}

static void add_mime_type(struct wl_client *client, struct wl_resource *source,
                          const char *mime_type)
{
	struct mime_types *mime_types = wl_resource_get_user_data(source);
	size_t size = strlen(mime_type) + 1;

	if (size > sizeof(mime_types->text) - mime_types->length)
		return;
	memcpy(mime_types->text + mime_types->length, mime_type, size);
	mime_types->length += size;
}

static void set_source_actions(struct wl_client *client, struct wl_resource *source,
                               uint32_t actions)
{
}

static void destroy_source(struct wl_resource *source)
{
	if (source == clipboard.selection) {
		clipboard.selection = NULL;
		send_selection_to_focus();
	}
	resource_free_data(source);
}

static void create_source(struct wl_client *client, struct wl_resource *manager, uint32_t id)
{
	static const struct wl_data_source_interface implementation = { add_mime_type,
		                                                        resource_handle_destroy,
		                                                        set_source_actions };
	static const struct resource_descriptor descriptor = { &wl_data_source_interface,
		                                               &implementation, destroy_source,
		                                               sizeof(struct mime_types) };

	resource_create(manager, &descriptor, id);
}

static void start_drag(struct wl_client *client, struct wl_resource *device,
                       struct wl_resource *source, struct wl_resource *origin,
                       struct wl_resource *icon, uint32_t serial)
{
	if (source)
		wl_data_source_send_cancelled(source);
}

static void set_selection(struct wl_client *client, struct wl_resource *device,
                          struct wl_resource *source, uint32_t serial)
{
	if (source == clipboard.selection)
		return;
	if (clipboard.selection)
		wl_data_source_send_cancelled(clipboard.selection);
	clipboard.selection = source;
	send_selection_to_focus();
}

static void get_device(struct wl_client *client, struct wl_resource *manager, uint32_t id,
                       struct wl_resource *seat)
{
	static const struct wl_data_device_interface implementation = { start_drag, set_selection,
		                                                        resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_data_device_interface,
		                                               &implementation, resource_unlink,
		                                               0 };
	struct wl_resource *device = resource_create(manager, &descriptor, id);

	if (!device)
		return;
	wl_list_insert(&clipboard.devices, wl_resource_get_link(device));
	if (client == weak_surface_get_client(&clipboard.focus))
		offer_selection(device);
}

int data_device_init(struct wl_display *display)
{
	static const struct wl_data_device_manager_interface implementation = { create_source,
		                                                                get_device };
	static const struct resource_descriptor descriptor = { &wl_data_device_manager_interface,
		                                               &implementation, NULL, 0 };

	wl_list_init(&clipboard.devices);
	wl_list_init(&clipboard.offers);
	return global_create(display, &descriptor, 3);
}
