/*
 * The supervisor thread detects dead and hung workers, so no handoff between workers needs a
 * timeout. It is also the parent of the worker processes: PR_SET_PDEATHSIG fires when the thread
 * that forked a process exits, and this thread lives as long as the pipeline.
 */
#include "client-lib/pipeline/supervisor.h"
#include "client-lib/pipeline/stage.h"
#include "client-lib/pipeline/state.h"
#include "client-lib/pipeline/worker_loop.h"
#include "protocol/util/macros.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define POLL_INTERVAL_NS (50 * MILLISECOND)
#define SHUTDOWN_POLL_INTERVAL_NS MILLISECOND
#define SHUTDOWN_TIMEOUT_NS (2 * SECOND)

static void set_thread_name(const struct worker *worker)
{
	char name[16];

	snprintf(name, sizeof(name), "fpx-%s", fpx_stage_name(worker->first_stage));
	prctl(PR_SET_NAME, name);
}

static _Noreturn void run_process(struct worker *worker, pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
	set_thread_name(worker);
	pthread_sigmask(SIG_SETMASK, &worker->pipeline->signal_mask, NULL);
	worker_run_loop(worker);
	fflush(stdout);
	worker->state->status = WORKER_ENDED;
	/* Uses _exit() so that the application's atexit() handlers do not run here. */
	_exit(0);
}

static void *run_thread(void *argument)
{
	struct worker *worker = argument;

	set_thread_name(worker);
	worker_run_loop(worker);
	worker->state->status = WORKER_ENDED;
	pipeline_unref(worker->pipeline);
	return NULL;
}

static int start_worker(struct worker *worker)
{
	pid_t parent = getpid();
	int error;

	if (worker->mode == EXECUTION_THREAD) {
		worker->pipeline->ref_count++;
		error = pthread_create(&worker->thread, NULL, run_thread, worker);
		worker->pipeline->ref_count -= error != 0;
	} else {
		/* Flushes first, or the child would write the buffered output again. */
		fflush(stdout);
		worker->pid = fork();
		if (!worker->pid)
			run_process(worker, parent);
		error = worker->pid < 0 ? errno : 0;
	}
	worker->is_running = !error;
	return error ? fail_with(-error, "cannot start the %s stage: %s",
	                         fpx_stage_name(worker->first_stage), strerror(error))
	             : 0;
}

static void start_workers(struct fpx_pipeline *pipeline, enum execution_mode mode)
{
	struct worker *worker;
	int error = 0;

	TAILQ_FOREACH(worker, &pipeline->workers, link)
		if (worker->mode == mode && !pipeline->state->is_stopping &&
		    (error = start_worker(worker)))
			pipeline_fail(pipeline, &pipeline->state->supervisor_error, error);
}

static void fail_worker(struct worker *worker, int error, const char *description)
{
	char stage[48];

	format_stage_description(worker, worker->state->stage, stage, sizeof(stage));
	error_format(get_last_error(), "%s %s", stage, description);
	pipeline_fail(worker->pipeline, &worker->pipeline->state->supervisor_error, error);
}

static void reap_process(struct worker *worker)
{
	char description[160];
	int status = 0;
	pid_t reaped_pid = waitpid(worker->pid, &status, WNOHANG);

	if (!reaped_pid)
		return;
	worker->is_running = false;
	if (worker->state->status == WORKER_ENDED)
		return;
	/* waitpid() fails if the application reaps every child or ignores SIGCHLD. */
	if (reaped_pid < 0)
		snprintf(description, sizeof(description), "died (process %d)", worker->pid);
	else if (WIFSIGNALED(status))
		snprintf(description, sizeof(description),
		         "was killed by signal %d, %s (process %d)", WTERMSIG(status),
		         strsignal(WTERMSIG(status)), worker->pid);
	else
		snprintf(description, sizeof(description), "exited with status %d (process %d)",
		         WEXITSTATUS(status), worker->pid);
	fail_worker(worker, -EOWNERDEAD, description);
}

static void reap_thread(struct worker *worker)
{
	if (pthread_tryjoin_np(worker->thread, NULL))
		return;
	worker->is_running = false;
	if (worker->state->status == WORKER_ENDED)
		return;
	worker->pipeline->ref_count--;
	fail_worker(worker, -EOWNERDEAD, "ended its thread; a callback must return");
}

/* Reports the failure before the kill, because a process blocked in a driver may exit slowly. */
static void terminate_worker(struct worker *worker, int64_t timeout_ns)
{
	char description[128];

	snprintf(description, sizeof(description),
	         "hung: it made no progress for %g s; if it needs longer, raise its timeout_ns",
	         (double)timeout_ns / SECOND);
	worker->state->status = WORKER_ENDED;
	fail_worker(worker, -ETIME, description);
	worker->is_running = false;
	if (worker->mode == EXECUTION_THREAD) {
		pthread_detach(worker->thread);
	} else {
		kill(worker->pid, SIGKILL);
		waitpid(worker->pid, NULL, 0);
	}
}

static void enforce_timeout(struct worker *worker, int64_t elapsed_ns, int64_t shutdown_elapsed_ns)
{
	const struct worker_state *state = worker->state;
	uint32_t stage = state->stage;
	int64_t timeout_ns = worker->pipeline->stages[stage].options.timeout_ns;
	uint32_t heartbeat = state->heartbeat;
	bool has_work = state->is_in_callback || state->status == WORKER_STARTING ||
	                worker_is_busy(worker) || shutdown_elapsed_ns;

	if (has_work && worker->had_work && heartbeat == worker->previous_heartbeat)
		worker->stalled_ns += elapsed_ns;
	else
		worker->stalled_ns = 0;
	worker->had_work = has_work;
	worker->previous_heartbeat = heartbeat;
	if (worker->stalled_ns >= timeout_ns)
		terminate_worker(worker, timeout_ns);
	else if (worker->mode == EXECUTION_PROCESS && shutdown_elapsed_ns >= SHUTDOWN_TIMEOUT_NS)
		terminate_worker(worker, SHUTDOWN_TIMEOUT_NS);
}

static bool poll_workers(struct fpx_pipeline *pipeline, int64_t elapsed_ns,
                         int64_t shutdown_elapsed_ns)
{
	struct worker *worker;
	bool any_is_running = false;

	TAILQ_FOREACH(worker, &pipeline->workers, link) {
		if (worker->is_running)
			(worker->mode == EXECUTION_THREAD ? reap_thread : reap_process)(worker);
		if (worker->is_running)
			enforce_timeout(worker, elapsed_ns, shutdown_elapsed_ns);
		any_is_running |= worker->is_running;
	}
	return any_is_running;
}

static void *run_supervisor(void *argument)
{
	struct fpx_pipeline *pipeline = argument;
	struct pipeline_state *state = pipeline->state;
	int64_t elapsed_ns = 0, shutdown_elapsed_ns = 0;

	prctl(PR_SET_NAME, "fpx-supervisor");
	start_workers(pipeline, EXECUTION_PROCESS);
	start_workers(pipeline, EXECUTION_THREAD);
	while (poll_workers(pipeline, elapsed_ns, shutdown_elapsed_ns)) {
		uint32_t sequence = state->supervisor_wakeup.sequence;
		bool is_stopping = state->is_stopping;
		int64_t before_ns = get_time_ns();

		event_count_wait(
			&state->supervisor_wakeup, sequence,
			before_ns + (is_stopping ? SHUTDOWN_POLL_INTERVAL_NS : POLL_INTERVAL_NS));
		/*
		 * The limit excludes time for which the whole application was stopped, as by
		 * SIGTSTP or a debugger.
		 */
		elapsed_ns = min64(get_time_ns() - before_ns, 2 * POLL_INTERVAL_NS);
		shutdown_elapsed_ns += is_stopping ? elapsed_ns : 0;
	}
	return NULL;
}

int supervisor_start(struct fpx_pipeline *pipeline)
{
	static const int fault_signals[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL,
		                             SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked;

	/* Blocks asynchronous signals, so that only the application's own threads receive them. */
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_LENGTH(fault_signals); i++)
		sigdelset(&blocked, fault_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &pipeline->signal_mask);

	int error = pthread_create(&pipeline->supervisor, NULL, run_supervisor, pipeline);
	pthread_sigmask(SIG_SETMASK, &pipeline->signal_mask, NULL);
	pipeline->has_supervisor = !error;
	return error ? fail_with(-error, "cannot start a thread: %s", strerror(error)) : 0;
}
