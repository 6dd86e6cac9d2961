/*
 * Cooperative client threads in simulated time: one runs at a time, and when it blocks the clock
 * advances to the next wake-up. Also replaces the library's transport/os.c.
 */
#include "client-lib/transport/os.h"
#include "tests/sim/world.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define MAX_THREADS 40

struct thread {
	bool is_alive;
	int64_t until_ns;
	const _Atomic uint32_t *word, *second_word;
	sem_t run_permit;
	pthread_t handle;
	void (*run)(void *);
	void *argument;
};

static struct thread threads[MAX_THREADS] = { { .is_alive = true } };
static int thread_count = 1;
static struct thread *running_thread = threads;
static _Atomic uint32_t exit_futex;

static struct thread *find_earliest_thread(void)
{
	struct thread *earliest = NULL;

	for (struct thread *thread = threads; thread < threads + thread_count; thread++)
		if (thread->is_alive && (!earliest || thread->until_ns < earliest->until_ns))
			earliest = thread;
	return earliest;
}

static void switch_thread(void)
{
	struct thread *self = running_thread;
	bool is_alive = self->is_alive;

	while (daemon_get_next_event_time() < find_earliest_thread()->until_ns)
		daemon_run_event();
	running_thread = find_earliest_thread();
	sim.now_ns = max64(sim.now_ns, running_thread->until_ns);
	running_thread->word = running_thread->second_word = NULL;
	if (running_thread == self)
		return;
	sem_post(&running_thread->run_permit);
	while (is_alive && sem_wait(&self->run_permit))
		continue;
}

void sim_block(const _Atomic uint32_t *word, int64_t until_ns)
{
	running_thread->word = word;
	running_thread->until_ns = until_ns;
	switch_thread();
}

void sim_unblock(const _Atomic uint32_t *word)
{
	for (struct thread *thread = threads; thread < threads + thread_count; thread++)
		if (thread->word == word || thread->second_word == word)
			thread->until_ns = min64(thread->until_ns, sim.now_ns);
}

void sim_sleep_until(int64_t time_ns)
{
	sim_block(NULL, time_ns);
}

void sim_sleep(int64_t duration_ns)
{
	sim_block(NULL, sim.now_ns + duration_ns);
}

static void *run_thread(void *argument)
{
	struct thread *thread = argument;

	while (sem_wait(&thread->run_permit))
		continue;
	thread->run(thread->argument);
	thread->is_alive = false;
	sim_unblock(&exit_futex);
	switch_thread();
	return NULL;
}

void sim_spawn(void (*run)(void *), void *argument)
{
	ck_assert_int_lt(thread_count, MAX_THREADS);
	if (thread_count == 1)
		sem_init(&threads[0].run_permit, 0, 0);

	struct thread *thread = &threads[thread_count++];
	*thread = (struct thread){ true, sim.now_ns, .run = run, .argument = argument };
	sem_init(&thread->run_permit, 0, 0);
	pthread_create(&thread->handle, NULL, run_thread, thread);
}

void sim_join(void)
{
	for (; thread_count > 1; thread_count--) {
		while (threads[thread_count - 1].is_alive)
			sim_block(&exit_futex, NEVER);
		pthread_join(threads[thread_count - 1].handle, NULL);
	}
}

int64_t os_get_time_ns(void)
{
	return sim.now_ns;
}

void os_spin_until(int64_t time_ns)
{
	sim_block(NULL, time_ns);
}

void os_futex_wait(const _Atomic uint32_t *word, uint32_t expected, int64_t until_ns)
{
	sim.client_calls++;
	if (*word == expected)
		sim_block(word, until_ns + sim.client_lateness_ns);
}

void os_futex_wait_either(const _Atomic uint32_t *const words[2], const uint32_t expected[2],
                          int64_t until_ns)
{
	if (*words[1] != expected[1])
		return;
	running_thread->second_word = words[1];
	os_futex_wait(words[0], expected[0], until_ns);
	running_thread->second_word = NULL;
}

void os_futex_wake(const _Atomic uint32_t *word)
{
	sim_unblock(word);
}

pid_t os_get_process_id(void)
{
	return getpid();
}

bool os_has_process_exited(pid_t pid)
{
	(void)pid;
	return false;
}

void os_ring_doorbell(const struct plane_connection *connection)
{
	(void)connection;
	sim.client_calls++;
	daemon_ring_doorbell();
}

bool os_has_socket_hung_up(const struct plane_connection *connection)
{
	(void)connection;
	sim.client_calls++;
	return false;
}

/* The simulated daemon never restarts, so the library needs no duplicate of a fence. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the library's */
bool os_duplicate_fd(int *target, int fd)
{
	(void)target;
	(void)fd;
	return false;
}

void os_close_fd(int fd)
{
	(void)fd;
}

bool os_is_fence(int fd)
{
	return daemon_is_fence(fd);
}

int os_send_fence(const struct plane_connection *connection, int fence, uint32_t serial,
                  int64_t deadline_ns)
{
	(void)deadline_ns;
	if (sim.fence_send_ns)
		sim_sleep(sim.fence_send_ns);
	daemon_send_fence(connection->plane_id, fence, serial);
	return 0;
}

bool os_is_dmabuf(int fd)
{
	(void)fd;
	return false;
}

int os_export_fence(const struct fpx_dmabuf *dmabuf)
{
	(void)dmabuf;
	return -1;
}
