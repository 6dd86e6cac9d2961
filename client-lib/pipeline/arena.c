#include "client-lib/pipeline/arena.h"

#include "client-lib/pipeline/error.h"
#include "client-lib/pipeline/include/framepace-pipeline.h"

#include <stdlib.h>
#include <sys/mman.h>

#define CACHE_LINE_SIZE 64

struct allocation {
	LIST_ENTRY(allocation) link;
	void *memory;
	size_t mapping_size; /* 0 for heap memory */
};

static void free_memory(void *memory, size_t mapping_size)
{
	if (mapping_size)
		munmap(memory, mapping_size);
	else
		free(memory);
}

/* Takes ownership of `memory`, which is NULL if its allocation failed. */
static void *track_allocation(struct arena *arena, void *memory, size_t mapping_size)
{
	struct allocation *allocation = memory ? malloc(sizeof(*allocation)) : NULL;

	if (!allocation) {
		if (memory)
			free_memory(memory, mapping_size);
		return fail_with(NULL, "cannot allocate memory for the pipeline");
	}
	*allocation = (struct allocation){ .memory = memory, .mapping_size = mapping_size };
	LIST_INSERT_HEAD(&arena->allocations, allocation, link);
	return memory;
}

void *arena_allocate(struct arena *arena, size_t size)
{
	return track_allocation(arena, calloc(1, size), 0);
}

/* With MAP_NORESERVE, a copy that the layout never uses costs only address space. */
void *arena_allocate_shared(struct arena *arena, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return track_allocation(arena, memory == MAP_FAILED ? NULL : memory, size);
}

static size_t get_stride(size_t size)
{
	return (size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
}

int arena_allocate_copies(struct arena *arena, size_t size, uint32_t count, char **copies)
{
	size_t total_size;

	if (!size || size > FPX_MAX_DATA_BYTES ||
	    __builtin_mul_overflow(get_stride(size), count, &total_size))
		return fail_with(-EINVAL, "data_size is %zu; expected 1 to %u bytes", size,
		                 FPX_MAX_DATA_BYTES);
	*copies = arena_allocate_shared(arena, total_size);
	return *copies ? 0 : -ENOMEM;
}

void *get_copy(char *copies, size_t size, uint32_t index)
{
	return copies + index * get_stride(size);
}

void arena_free(struct arena *arena)
{
	for (struct allocation *next, *allocation = LIST_FIRST(&arena->allocations); allocation;
	     allocation = next) {
		next = LIST_NEXT(allocation, link);
		free_memory(allocation->memory, allocation->mapping_size);
		free(allocation);
	}
	LIST_INIT(&arena->allocations);
}
