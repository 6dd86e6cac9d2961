#include "daemon/util/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int shared_memory_create(struct shared_memory *memory, const char *name, size_t size,
                         enum sharing sharing)
{
	int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
	            (sharing == SHARE_READ_ONLY ? F_SEAL_FUTURE_WRITE : 0);
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *address = MAP_FAILED;

	if (fd >= 0 && ftruncate(fd, (off_t)size) == 0)
		address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	*memory = (struct shared_memory){ fd, address == MAP_FAILED ? NULL : address, size };
	if (memory->address && fcntl(fd, F_ADD_SEALS, seals) == 0)
		return 0;

	int saved_errno = errno;
	shared_memory_destroy(memory);
	errno = saved_errno;
	return -1;
}

void shared_memory_destroy(struct shared_memory *memory)
{
	if (memory->address)
		munmap(memory->address, memory->size);
	memory->address = NULL;
	close_fd(&memory->fd);
}

void prefault_memory(void *address, size_t size)
{
	volatile char *bytes = address;
	size_t page_size = (size_t)getpagesize();

	for (size_t offset = 0; offset < size; offset += page_size)
		bytes[offset] = bytes[offset];
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
