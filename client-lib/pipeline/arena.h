/* Owns all the memory of one pipeline, and frees it at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

/* A zeroed arena is empty. */
struct arena {
	LIST_HEAD(, allocation) allocations;
};

/* Both return zeroed memory, or NULL with the last error set. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_allocate_shared(struct arena *arena, size_t size);

/* Allocates `count` shared copies of `size` bytes, each aligned to a cache line. */
int arena_allocate_copies(struct arena *arena, size_t size, uint32_t count, char **copies);
void *get_copy(char *copies, size_t size, uint32_t index);

void arena_free(struct arena *arena);
