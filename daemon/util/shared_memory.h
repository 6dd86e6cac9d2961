/* Shared memory for clients, in a memfd that is sealed against resizing. */
#pragma once

#include <stddef.h>

struct shared_memory {
	int fd;
	void *address;
	size_t size;
};

enum sharing {
	SHARE_READ_ONLY,
	SHARE_WRITABLE,
};

/* The memory is zeroed. `sharing` restricts only clients. Returns -1 and sets errno on failure. */
int shared_memory_create(struct shared_memory *memory, const char *name, size_t size,
                         enum sharing sharing);
void shared_memory_destroy(struct shared_memory *memory);

/* Writes to every page, so that the frame thread takes no page fault in the range. */
void prefault_memory(void *address, size_t size);

/* Closes *fd unless it is negative, and sets it to -1. */
void close_fd(int *fd);
