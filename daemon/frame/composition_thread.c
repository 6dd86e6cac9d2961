#include "daemon/frame/composition_thread.h"

#include "daemon/util/thread.h"
#include "protocol/util/system_clock.h"

#define AVERAGE_JOB_COUNT 16

static void *run_composition_thread(void *argument)
{
	struct composition_thread *thread = argument;

	for (;;) {
		if (sem_wait(&thread->work))
			continue;

		struct composition_job *job = atomic_exchange(&thread->job, NULL);
		if (!job)
			return NULL;

		int64_t started_ns = get_time_ns();
		thread->pixel_count += renderer_draw_layers(thread->renderer, job->target,
		                                            job->layers, job->layer_count);

		int64_t finished_ns = get_time_ns();
		job->finished_ns = finished_ns;
		thread->mean_duration_ns +=
			(finished_ns - started_ns - thread->mean_duration_ns) / AVERAGE_JOB_COUNT;
	}
}

int composition_thread_start(struct composition_thread *thread, const struct backend_info *info)
{
	thread->renderer = renderer_create(info->composition_buffers, COMPOSITION_BUFFER_COUNT,
	                                   TARGET_MEMORY_UNCACHED);
	if (!thread->renderer)
		return -ENOMEM;
	sem_init(&thread->work, 0, 0);

	int result =
		thread_start(&thread->thread, "compose", 0, run_composition_thread, thread, NULL);
	if (result) {
		renderer_destroy(thread->renderer);
		thread->renderer = NULL;
	}
	return result;
}

void composition_thread_stop(struct composition_thread *thread)
{
	if (!thread->renderer)
		return;
	sem_post(&thread->work);
	pthread_join(thread->thread, NULL);
	sem_destroy(&thread->work);
	renderer_destroy(thread->renderer);
	thread->renderer = NULL;
}

void composition_thread_submit(struct composition_thread *thread, struct composition_job *job)
{
	thread->job = job;
	sem_post(&thread->work);
}
