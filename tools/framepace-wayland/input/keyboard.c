#include "tools/framepace-wayland/input/keyboard.h"

#include "tools/common/tool.h"
#include "tools/framepace-wayland/input/routing.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xkbcommon/xkbcommon.h>

#define MAX_PRESSED_KEYS 32
#define XKB_KEYCODE_OFFSET 8
#define REPEAT_RATE_HZ 25
#define REPEAT_DELAY_MS 600

static struct keyboard {
	struct wl_display *display;
	struct fpx_plane *plane;
	struct wl_list resources;
	struct weak_surface focus;
	struct xkb_state *state; /* NULL until keyboard_load_keymap() */
	char *keymap;
	uint32_t pressed_keys[MAX_PRESSED_KEYS];
	size_t pressed_count;
} keyboard;

#define for_each_focused_resource(resource)                                                        \
	for_each_client_resource(resource, &keyboard.resources,                                    \
	                         weak_surface_get_client(&keyboard.focus))

void keyboard_init(struct wl_display *display, struct fpx_plane *plane)
{
	keyboard = (struct keyboard){ .display = display, .plane = plane };
	wl_list_init(&keyboard.resources);
}

int keyboard_load_keymap(void)
{
	struct xkb_context *context = xkb_context_new(XKB_CONTEXT_NO_FLAGS);
	struct xkb_keymap *keymap = context ? xkb_keymap_new_from_names(context, NULL, 0) : NULL;

	if (keymap) {
		keyboard.keymap = xkb_keymap_get_as_string(keymap, XKB_KEYMAP_FORMAT_TEXT_V1);
		keyboard.state = xkb_state_new(keymap);
	}
	xkb_keymap_unref(keymap);
	xkb_context_unref(context);
	if (keyboard.keymap && keyboard.state)
		return 0;
	print_error(
		"cannot load the keyboard layout; check XKB_DEFAULT_LAYOUT, and that xkb-data is "
		"installed");
	return -EINVAL;
}

void keyboard_finish(void)
{
	xkb_state_unref(keyboard.state);
	free(keyboard.keymap);
	keyboard = (struct keyboard){ 0 };
}

static void send_modifiers(struct wl_resource *resource)
{
	struct xkb_state *state = keyboard.state;

	wl_keyboard_send_modifiers(resource, wl_display_next_serial(keyboard.display),
	                           xkb_state_serialize_mods(state, XKB_STATE_MODS_DEPRESSED),
	                           xkb_state_serialize_mods(state, XKB_STATE_MODS_LATCHED),
	                           xkb_state_serialize_mods(state, XKB_STATE_MODS_LOCKED),
	                           xkb_state_serialize_layout(state, XKB_STATE_LAYOUT_EFFECTIVE));
}

static void send_enter(struct wl_resource *resource)
{
	struct wl_array pressed_keys = { .size = keyboard.pressed_count *
		                                 sizeof(keyboard.pressed_keys[0]),
		                         .data = keyboard.pressed_keys };

	wl_keyboard_send_enter(resource, wl_display_next_serial(keyboard.display),
	                       keyboard.focus.surface->resource, &pressed_keys);
	send_modifiers(resource);
}

void keyboard_update_focus(void)
{
	struct window *window = xdg_shell_get_focused_window();
	struct surface *surface =
		window && fpx_plane_has_keyboard(keyboard.plane) > 0 ? window->surface : NULL;
	struct wl_resource *resource;

	if (surface == keyboard.focus.surface)
		return;
	for_each_focused_resource(resource)
		wl_keyboard_send_leave(resource, wl_display_next_serial(keyboard.display),
	                               keyboard.focus.surface->resource);
	weak_surface_set(&keyboard.focus, surface);
	for_each_focused_resource(resource) send_enter(resource);
}

/* Returns false if the key's state is unchanged, or if MAX_PRESSED_KEYS are already pressed. */
static bool update_pressed_keys(uint32_t key, bool pressed)
{
	for (size_t i = 0; i < keyboard.pressed_count; i++)
		if (keyboard.pressed_keys[i] == key) {
			if (!pressed)
				keyboard.pressed_keys[i] =
					keyboard.pressed_keys[--keyboard.pressed_count];
			return !pressed;
		}
	if (!pressed || keyboard.pressed_count == MAX_PRESSED_KEYS)
		return false;
	keyboard.pressed_keys[keyboard.pressed_count++] = key;
	return true;
}

void keyboard_notify_key(int64_t time_ns, uint32_t key, bool pressed)
{
	struct wl_resource *resource;

	keyboard_update_focus();
	if (!update_pressed_keys(key, pressed))
		return;

	uint32_t serial = wl_display_next_serial(keyboard.display);
	bool changes_modifiers = xkb_state_update_key(keyboard.state, key + XKB_KEYCODE_OFFSET,
	                                              pressed ? XKB_KEY_DOWN : XKB_KEY_UP);

	for_each_focused_resource(resource)
	{
		wl_keyboard_send_key(resource, serial, routing_record_event(time_ns), key, pressed);
		if (changes_modifiers)
			send_modifiers(resource);
	}
}

static void send_keymap(struct wl_resource *resource, int32_t fd, uint32_t size)
{
	wl_keyboard_send_keymap(resource, WL_KEYBOARD_KEYMAP_FORMAT_XKB_V1, fd, size);
}

void keyboard_create(struct wl_client *client, struct wl_resource *seat, uint32_t id)
{
	static const struct wl_keyboard_interface implementation = { resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_keyboard_interface,
		                                               &implementation, resource_unlink,
		                                               0 };
	struct wl_resource *resource = resource_create(seat, &descriptor, id);

	if (!resource || !keyboard.state ||
	    !resource_send_memfd(resource, send_keymap, keyboard.keymap,
	                         strlen(keyboard.keymap) + 1))
		return;
	wl_list_insert(&keyboard.resources, wl_resource_get_link(resource));
	if (wl_resource_get_version(resource) >= WL_KEYBOARD_REPEAT_INFO_SINCE_VERSION)
		wl_keyboard_send_repeat_info(resource, REPEAT_RATE_HZ, REPEAT_DELAY_MS);
	if (client == weak_surface_get_client(&keyboard.focus))
		send_enter(resource);
}
