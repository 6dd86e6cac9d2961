#include "daemon/output/screenshot.h"

#include "daemon/render/interface.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <stdlib.h>

struct screenshot {
	struct snapshot_request request;
	screenshot_callback *callback; /* NULL once it has been called */
	void *context;
	struct render_layer layers[MAX_IMAGE_PLANES];
	LIST_ENTRY(screenshot) link;
};

int screenshot_request(struct output *output, screenshot_callback *callback, void *context)
{
	struct screenshot *screenshot = calloc(1, sizeof(*screenshot));

	if (!screenshot)
		return -ENOMEM;
	screenshot->callback = callback;
	screenshot->context = context;
	LIST_INSERT_HEAD(&output->screenshots, screenshot, link);
	message_queue_push(&output->frame_thread.command_queue, &screenshot->request.message,
	                   MESSAGE_TAKE_SNAPSHOT);
	return 0;
}

static bool render_screenshot(struct screenshot *screenshot, const struct screenshot_image *image,
                              void *pixels)
{
	const struct snapshot *snapshot = &screenshot->request.snapshot;
	struct buffer buffer = { .width = image->width,
		                 .height = image->height,
		                 .format = FORMAT_XRGB8888,
		                 .view_count = 1,
		                 .views[0] = { .fd = -1, .stride = image->stride },
		                 .pixels[0] = pixels };
	struct buffer *target = &buffer;
	struct renderer *renderer = renderer_create(&target, 1, TARGET_MEMORY_CACHED);

	if (!renderer)
		return false;
	for (int i = 0; i < snapshot->count; i++)
		screenshot->layers[i].state = snapshot->frames[i]->layer;
	renderer_draw_layers(renderer, target, screenshot->layers, snapshot->count);
	renderer_destroy(renderer);
	return true;
}

static void complete_screenshot(struct output *output, struct screenshot *screenshot)
{
	struct fpx_rect screen = get_logical_rect(&output->backend->info);
	struct screenshot_image image = { -ENOMEM, screen.width, screen.height, screen.width * 4,
		                          screenshot->request.snapshot.refresh };
	struct shared_memory memory;

	if (!shared_memory_create(&memory, "framepace-screenshot",
	                          (size_t)image.stride * image.height, SHARE_WRITABLE) &&
	    render_screenshot(screenshot, &image, memory.address))
		image.fd = memory.fd;
	message_queue_push(&output->frame_thread.command_queue, &screenshot->request.message,
	                   MESSAGE_RELEASE_SNAPSHOT);
	screenshot->callback(&image, screenshot->context);
	screenshot->callback = NULL;
	shared_memory_destroy(&memory);
}

static void screenshot_free(struct screenshot *screenshot)
{
	if (screenshot->callback)
		screenshot->callback(&(struct screenshot_image){ .fd = -ESHUTDOWN },
		                     screenshot->context);
	free(screenshot);
}

void screenshot_handle_message(struct output *output, struct message *message)
{
	struct screenshot *screenshot = container_of(message, struct screenshot, request.message);

	if (message->type == MESSAGE_SNAPSHOT_TAKEN) {
		complete_screenshot(output, screenshot);
	} else {
		LIST_REMOVE(screenshot, link);
		screenshot_free(screenshot);
	}
}

void screenshot_cancel_all(struct output *output)
{
	for (struct screenshot *screenshot = LIST_FIRST(&output->screenshots), *next; screenshot;
	     screenshot = next) {
		next = LIST_NEXT(screenshot, link);
		screenshot_free(screenshot);
	}
}
