#include "tests/live/guards_programs/flood.h"

#include "protocol/util/system_clock.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

static void present_immediately(struct fpx_plane *plane)
{
	struct request_page *request = plane->connection.request;

	*get_ring_entry(request, request->ring_head) = (struct present_entry){
		.timestamps = { .start.token = ++plane->state->tokens.history.token,
		                .present_ns = get_time_ns() },
		.source = { 0, 0, 32, 32 },
		.destination = { random() % 600, random() % 400, 32 + random() % 2, 32 },
		.z = random() % 3,
		.alpha = OPAQUE,
		.tearing_threshold = 100,
	};
	request->ring_head++;
}

void send_flood_message(struct fpx_plane *plane, enum flood flood)
{
	uint32_t *words = (uint32_t *)plane->connection.request;
	struct fpx_buffer *buffer;

	switch (flood) {
	case FLOOD_PRESENTS:
		present_immediately(plane);
		break;
	case FLOOD_GARBAGE:
		for (int i = 0; i < 64; i++)
			words[random() % (sizeof(struct request_page) / 4)] =
				(uint32_t)mrand48() >> random() % 32;
		plane->connection.request->ring_head += random() % 3;
		break;
	case FLOOD_SOCKET:
		plane->connection.request->notify_requested = true;
		send(plane->connection.socket, words, 1 + random() % 64,
		     MSG_DONTWAIT | MSG_NOSIGNAL);
		present_immediately(plane);
		break;
	case FLOOD_REQUESTS:
		if (!fpx_buffer_create(plane, NULL, &buffer))
			fpx_buffer_destroy(buffer);
		return;
	default:
		break;
	}
	eventfd_write(plane->connection.doorbell, 1);
}
