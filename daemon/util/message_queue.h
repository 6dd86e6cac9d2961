/* A lock-free, intrusive message queue between the control thread and a frame thread. */
#pragma once

#include "protocol/util/macros.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/eventfd.h>

/* Embedded in the object that it refers to, so that a push does not allocate. */
struct message {
	struct message *next;
	int type;
	void *data;
};

struct message_queue {
	_Atomic(struct message *) newest;
	int fd; /* an eventfd, readable when the queue may be nonempty */
};

static inline void message_queue_push(struct message_queue *queue, struct message *message,
                                      int type)
{
	message->type = type;
	message->next = queue->newest;
	while (!atomic_compare_exchange_weak(&queue->newest, &message->next, message))
		continue;
	eventfd_write(queue->fd, 1);
}

/* Returns all messages, oldest first. Read `next` first: a handler may push its message again. */
static inline struct message *message_queue_take_all(struct message_queue *queue)
{
	struct message *oldest = NULL;
	eventfd_t push_count;

	eventfd_read(queue->fd, &push_count);
	for (struct message *message = atomic_exchange(&queue->newest, NULL), *older; message;
	     message = older) {
		older = message->next;
		message->next = oldest;
		oldest = message;
	}
	return oldest;
}
