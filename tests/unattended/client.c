/*
 * client STYLE NAME [KEY=VALUE...]: draws one color until SIGTERM, and prints a line for each
 * frame: token, result, reason, miss cause, the clock's source, target refresh, and the time of the
 * flip. It fails if a call does, a refresh number decreases, or a token's result changes.
 */
#include "protocol/util/system_clock.h"

#include <errno.h>
#include <framepace.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HISTORY_LENGTH 128
#define assert_success(call) check_condition((call) >= 0, #call)

static struct fpx_plane *plane;
static uint32_t color;
static char **settings;
static volatile sig_atomic_t is_stopping;
static struct fpx_frame frames[HISTORY_LENGTH];
static uint32_t results[HISTORY_LENGTH];
static uint64_t last_presented_token, last_reported_token;

static void check_condition(bool condition, const char *description)
{
	if (condition)
		return;
	fprintf(stderr, "client: %s: %s\n", description, fpx_last_error());
	exit(EXIT_FAILURE);
}

static const char *get_text_option(const char *key)
{
	for (char **setting = settings; *setting; setting++)
		if (!strncmp(*setting, key, strlen(key)))
			return *setting + strlen(key);
	return NULL;
}

static uint32_t get_number_option(const char *key)
{
	return get_text_option(key) ? strtoul(get_text_option(key), NULL, 0) : 0;
}

static void print_line(const struct fpx_frame *frame, const struct fpx_frame_statistics *result)
{
	printf("%" PRIu64 ",%s,%s,%s,%s,%" PRIu64 ",%" PRId64 "\n", frame->token,
	       result->result ? fpx_frame_result_name(result->result) : "tick",
	       fpx_reason_name(result->reason), fpx_miss_cause_name(result->miss_cause),
	       fpx_time_source_name(frame->time_source), frame->refresh, result->flip_ns);
}

static void report_results(int64_t timeout_ns)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	while (last_reported_token < last_presented_token) {
		uint64_t token = last_reported_token + 1;
		int error = fpx_get_frame_statistics(plane, token, timeout_ns, &result);

		if (error == -ETIMEDOUT && !timeout_ns)
			break;
		check_condition(!error, "get a frame's result");
		results[token % HISTORY_LENGTH] = result.result << 8 | result.reason;
		print_line(&frames[token % HISTORY_LENGTH], &result);
		last_reported_token = token;
	}
	for (uint64_t token = last_reported_token;
	     token && token + HISTORY_LENGTH / 4 > last_reported_token; token--) {
		assert_success(fpx_get_frame_statistics(plane, token, 0, &result));
		check_condition(results[token % HISTORY_LENGTH] ==
		                        (result.result << 8 | result.reason),
		                "a token has had two results");
	}
}

static int wait_for_origin(int64_t timeout_ns, struct fpx_frame *frame)
{
	static uint64_t last_refresh;

	*frame = (struct fpx_frame){ .size = sizeof(*frame) };

	int error = fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, timeout_ns, frame);
	if (error == -ETIMEDOUT)
		return error;
	check_condition(!error, "wait for ORIGIN");
	check_condition(frame->refresh >= last_refresh, "the refresh number decreased");
	last_refresh = frame->refresh;
	return 0;
}

static void fill_buffer(struct fpx_buffer *buffer, uint32_t value)
{
	uint32_t *pixels = fpx_buffer_pixels(buffer);

	for (size_t i = (size_t)fpx_buffer_stride(buffer) / 4 * fpx_buffer_height(buffer); i--;)
		pixels[i] = value;
}

/* With "clear-on-acquire=1", fills the buffer with black, which exposes a premature release. */
static struct fpx_buffer *acquire_buffer(int64_t timeout_ns)
{
	struct fpx_buffer *buffer;
	int error = fpx_buffer_acquire(plane, timeout_ns, &buffer);

	if (error == -ETIMEDOUT)
		return NULL;
	check_condition(!error, "acquire a buffer");
	if (get_number_option("clear-on-acquire="))
		fill_buffer(buffer, 0);
	return buffer;
}

static void present_frame(const struct fpx_frame *frame, struct fpx_buffer *buffer)
{
	struct fpx_present_plane present_plane = { sizeof(present_plane), .plane = plane,
		                                   .token = frame->token, .buffer = buffer };

	fill_buffer(buffer, color);
	assert_success(fpx_present(&present_plane, 1, NULL));
	last_presented_token = frame->token;
	frames[last_presented_token % HISTORY_LENGTH] = *frame;
}

static void add_buffers(void)
{
	struct fpx_buffer *buffer;

	for (int i = 0; i < 3; i++)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
}

static void draw_frame(void)
{
	struct fpx_buffer *buffer = acquire_buffer(FPX_FOREVER);
	struct fpx_frame frame;

	wait_for_origin(FPX_FOREVER, &frame);
	present_frame(&frame, buffer);
}

static void run_blocking(void)
{
	add_buffers();
	while (!is_stopping) {
		draw_frame();
		report_results(0);
	}
}

static void run_polling(void)
{
	struct fpx_buffer *buffer = NULL;
	struct fpx_frame frame;

	add_buffers();
	while (!is_stopping) {
		if (!buffer)
			buffer = acquire_buffer(0);

		uint32_t events = FPX_POLL_RESULT | (buffer ? FPX_POLL_EVENT(FPX_EVENT_ORIGIN) : 0);
		struct pollfd ready = { fpx_plane_get_fd(plane, events), POLLIN, 0 };

		assert_success(ready.fd);
		poll(&ready, 1, -1);
		if (buffer && !wait_for_origin(0, &frame)) {
			present_frame(&frame, buffer);
			buffer = NULL;
		}
		report_results(0);
	}
}

/* Presents one frame. With "keep-alive=1", presents another whenever fpx_keep_alive() asks. */
static void run_sleeping(void)
{
	add_buffers();
	for (int should_draw = 1; !is_stopping;
	     should_draw = get_number_option("keep-alive=") ? fpx_keep_alive(plane) : 0) {
		assert_success(should_draw);
		if (should_draw) {
			draw_frame();
			report_results(FPX_FOREVER);
		}
		sleep_until(get_time_ns() + 50 * MILLISECOND);
	}
}

static void run_clock(void)
{
	struct fpx_frame frame;

	while (!is_stopping)
		if (!wait_for_origin(FPX_FOREVER, &frame))
			print_line(&frame, &(struct fpx_frame_statistics){ 0 });
}

/* The child creates the buffers and draws. The parent only holds the plane. */
static void run_forked(void)
{
	pid_t child = fork();
	int status = 0;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_blocking();
		return;
	}
	while (waitpid(child, &status, 0) != child)
		kill(child, SIGTERM);
	check_condition(!status, "the child failed");
}

/* Queues two frames, "after-ms=" from now. */
static void run_timed(void)
{
	struct fpx_frame_target target = {
		sizeof(target),
		.time_ns = get_time_ns() + get_number_option("after-ms=") * MILLISECOND
	};
	struct fpx_frame frame = { .size = sizeof(frame) };

	add_buffers();
	for (int i = 0; i < 2; i++, target.time_ns += 100 * MILLISECOND) {
		assert_success(fpx_begin_timed_frame(plane, &target, &frame));
		present_frame(&frame, acquire_buffer(FPX_FOREVER));
	}
	puts("0,queued");
}

static void handle_signal(int signal)
{
	is_stopping |= signal == SIGTERM;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} styles[] = { { "blocking", run_blocking }, { "polling", run_polling },
		       { "sleeping", run_sleeping }, { "clock", run_clock },
		       { "forked", run_forked },     { "timed", run_timed } };
	void (*run)(void) = NULL;
	struct fpx_display *display;

	for (size_t i = 0; argc > 2 && i < sizeof(styles) / sizeof(styles[0]); i++)
		run = strcmp(argv[1], styles[i].name) ? run : styles[i].run;
	check_condition(run, "usage: client STYLE NAME [KEY=VALUE...]");
	settings = argv + 3;
	color = get_text_option("color=") ? get_number_option("color=") : 0xffffff;
	setvbuf(stdout, NULL, _IOLBF, 0);
	sigaction(SIGTERM, &(struct sigaction){ .sa_handler = handle_signal }, NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handle_signal }, NULL);
	ualarm(get_number_option("signal-us="), get_number_option("signal-us="));

	struct fpx_display_options connection = {
		sizeof(connection), .reconnect_timeout_ns = get_number_option("timeout-s=") * SECOND
	};
	struct fpx_plane_options options = {
		.size = sizeof(options),
		.flags = (run == run_clock ? FPX_PLANE_CLOCK_ONLY : 0) |
		         (get_number_option("never-stale=") ? FPX_PLANE_NEVER_STALE : 0),
		.output = get_text_option("output="),
		.rectangle = { (int32_t)get_number_option("x="), 0, get_number_option("side="),
		               get_number_option("side=") },
	};
	assert_success(fpx_display_open(&connection, &display));
	assert_success(fpx_plane_create(display, argv[2], &options, &plane));
	run();
	report_results(FPX_FOREVER);
	fpx_display_close(display);
	return EXIT_SUCCESS;
}
