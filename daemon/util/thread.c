#include "daemon/util/thread.h"

#include "protocol/util/macros.h"

#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define STACK_BYTES (512 * 1024)

/*
 * The shared objects that a frame thread can execute, by file name prefix. The dynamic linker is
 * listed because the libraries may bind lazily.
 */
static const char *const realtime_libraries[] = { "libc.so", "libm.so", "libdrm.so", "ld-" };

static bool is_realtime_object(const char *path)
{
	const char *name = basename(path);

	for (size_t i = 0; i < ARRAY_LENGTH(realtime_libraries); i++)
		if (!strncmp(name, realtime_libraries[i], strlen(realtime_libraries[i])))
			return true;
	return !*path; /* the executable */
}

static void lock_file_pages(uintptr_t address, size_t size)
{
	size_t page_offset = address % (size_t)getpagesize();
	void *start = (void *)(address - page_offset); /* NOLINT(performance-no-int-to-ptr) */

	/* Populating needs no privilege, so it also helps if RLIMIT_MEMLOCK makes mlock() fail. */
	madvise(start, page_offset + size, MADV_POPULATE_READ);
	mlock(start, page_offset + size);
}

static int lock_realtime_object(struct dl_phdr_info *object, size_t size, void *user_data)
{
	(void)size;
	(void)user_data;
	if (!is_realtime_object(object->dlpi_name))
		return 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD)
			lock_file_pages(object->dlpi_addr + segment->p_vaddr, segment->p_filesz);
	}
	return 0;
}

void lock_process_memory(void)
{
	/* Under a finite limit, MCL_FUTURE would make later mappings fail. */
	if (!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }))
		mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
	dl_iterate_phdr(lock_realtime_object, NULL);
}

static int create_thread(pthread_t *thread, int priority, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	sigset_t all_signals;

	sigfillset(&all_signals);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setsigmask_np(&attributes, &all_signals);
	if (priority) {
		pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
		pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
		pthread_attr_setschedparam(&attributes, &(struct sched_param){ priority });
	}

	int result = pthread_create(thread, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	return -result;
}

int thread_start(pthread_t *thread, const char *name, int priority, void *(*run)(void *),
                 void *argument, bool *is_realtime)
{
	bool has_priority = priority && !create_thread(thread, priority, run, argument);
	int result = has_priority ? 0 : create_thread(thread, 0, run, argument);

	if (!result)
		pthread_setname_np(*thread, name);
	if (is_realtime)
		*is_realtime = has_priority;
	return result;
}
