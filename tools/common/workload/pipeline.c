/*
 * Three threads pass jobs through a ring buffer. The update thread waits for ORIGIN and updates.
 * The render thread submits the graphics work STAGE_LAG after it begins. The GPU thread simulates
 * the GPU: it acquires a buffer when the graphics work ends, and presents when the compute work
 * ends.
 *
 * Each GPU queue runs one job at a time. Its start and end times are calculated, with no sleep for
 * each stage, so that wake-up latencies do not accumulate.
 */
#include "tools/common/workload/pipeline.h"

#include "protocol/util/system_clock.h"
#include "tools/common/tool.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

/* One for each stage. A full pipeline blocks the update thread, as in a game engine. */
#define FRAMES_IN_FLIGHT 4

struct pipeline {
	struct client *client;
	struct job jobs[FRAMES_IN_FLIGHT]; /* a job with token 0 ends the run */
	sem_t free_jobs, updated_jobs, submitted_jobs;
};

static struct job *wait_for_job(struct pipeline *pipeline, sem_t *available, uint64_t number)
{
	while (sem_wait(available) < 0)
		continue;
	return &pipeline->jobs[number % FRAMES_IN_FLIGHT];
}

static void run_update_thread(struct pipeline *pipeline)
{
	struct client *client = pipeline->client;

	for (uint64_t number = 0;; number++) {
		struct job *job = wait_for_job(pipeline, &pipeline->free_jobs, number);

		if (!client_start_frame(client, job)) {
			job->frame.token = 0;
			sem_post(&pipeline->updated_jobs);
			return;
		}
		client_work_until(client, job->start_ns + job->durations_ns[STAGE_UPDATE]);
		fpx_mark_span(client->plane, job->frame.token, "update", job->start_ns,
		              get_time_ns());
		sem_post(&pipeline->updated_jobs);
	}
}

static void *run_render_thread(void *context)
{
	struct pipeline *pipeline = context;
	struct client *client = pipeline->client;
	int64_t graphics_free_ns = 0;

	for (uint64_t number = 0;; number++) {
		struct job *job = wait_for_job(pipeline, &pipeline->updated_jobs, number);
		uint64_t token = job->frame.token;
		int64_t begin_ns = get_time_ns();
		int64_t end_ns = begin_ns + job->durations_ns[STAGE_RENDER];

		job->graphics_begin_ns =
			max64(begin_ns + job->durations_ns[STAGE_LAG], graphics_free_ns);
		graphics_free_ns = job->graphics_begin_ns + job->durations_ns[STAGE_GRAPHICS];
		job->graphics_end_ns = graphics_free_ns;
		sem_post(&pipeline->submitted_jobs);
		if (token == 0)
			return NULL;
		client_work_until(client, end_ns);
		fpx_mark_span(client->plane, token, "render", begin_ns, get_time_ns());
	}
}

/* Returns the time at which the compute queue becomes idle. */
static int64_t compute_and_present(struct client *client, const struct job *job, int64_t free_ns)
{
	int64_t begin_ns = max64(job->graphics_end_ns, free_ns);

	sleep_until(begin_ns);

	int64_t acquire_begin_ns = get_time_ns();
	struct fpx_buffer *buffer = client_acquire_buffer(client);
	int64_t end_ns =
		begin_ns + (get_time_ns() - acquire_begin_ns) + job->durations_ns[STAGE_COMPUTE];

	if (buffer) {
		uint64_t token = job->frame.token;

		fpx_mark_span(client->plane, token, "graphics", job->graphics_begin_ns,
		              job->graphics_end_ns);
		fpx_mark_span(client->plane, token, "compute",
		              end_ns - job->durations_ns[STAGE_COMPUTE], end_ns);
		fpx_set_gpu_times(client->plane, token, job->graphics_begin_ns, end_ns);
		client_present(client, job, buffer, end_ns);
	}
	return end_ns;
}

static void *run_gpu_thread(void *context)
{
	struct pipeline *pipeline = context;
	int64_t compute_free_ns = 0;

	for (uint64_t number = 0;; number++) {
		const struct job *job = wait_for_job(pipeline, &pipeline->submitted_jobs, number);

		if (job->frame.token == 0)
			return NULL;
		compute_free_ns = compute_and_present(pipeline->client, job, compute_free_ns);
		sem_post(&pipeline->free_jobs);
	}
}

static bool start_thread(struct pipeline *pipeline, pthread_t *thread, void *(*run)(void *),
                         const char *name)
{
	int error = pthread_create(thread, NULL, run, pipeline);

	if (error) {
		print_error("cannot start the %s thread: %s", name, strerror(error));
		pipeline->client->failed = true;
		return false;
	}
	pthread_setname_np(*thread, name);
	return true;
}

void pipeline_run(struct client *client)
{
	struct pipeline pipeline = { .client = client };
	pthread_t render, gpu;

	sem_init(&pipeline.free_jobs, 0, FRAMES_IN_FLIGHT);
	sem_init(&pipeline.updated_jobs, 0, 0);
	sem_init(&pipeline.submitted_jobs, 0, 0);
	if (!start_thread(&pipeline, &render, run_render_thread, "render"))
		return;

	bool has_gpu = start_thread(&pipeline, &gpu, run_gpu_thread, "gpu");

	run_update_thread(&pipeline);
	pthread_join(render, NULL);
	if (has_gpu)
		pthread_join(gpu, NULL);
}
