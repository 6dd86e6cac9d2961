/* churn CYCLES: starts clients and kills each, at a varying point of its life cycle. */
#include "protocol/util/time_units.h"

#include <framepace.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum kill_point {
	IN_SETUP,
	WITH_BUFFERS,
	WITH_FRAMES_QUEUED,
	ON_SCREEN,
	KILL_POINT_COUNT
};

static void exit_on_error(int result)
{
	if (result < 0) {
		fprintf(stderr, "churn: %s\n", fpx_last_error());
		_exit(EXIT_FAILURE);
	}
}

static void request_kill_if(bool condition, int request_fd)
{
	if (condition && write(request_fd, "", 1) != 1)
		_exit(EXIT_FAILURE);
}

/* The client keeps running after the request, so SIGKILL arrives at an arbitrary point. */
static void run_client(int cycle, int request_fd)
{
	struct fpx_plane_options options = { sizeof(options),
		                             .rectangle = { cycle % 32, 0, 16, 16 } };
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	struct fpx_present_plane part = { .size = sizeof(part) };
	struct fpx_frame frame = { .size = sizeof(frame) };
	enum kill_point kill_point = cycle % KILL_POINT_COUNT;
	struct fpx_display *display;
	char name[24];

	snprintf(name, sizeof(name), "churn-%d", cycle % 23);
	exit_on_error(fpx_display_open(NULL, &display));
	exit_on_error(fpx_plane_create(display, name, &options, &part.plane));
	request_kill_if(kill_point == IN_SETUP, request_fd);
	for (int i = 0; i < 2; i++)
		exit_on_error(fpx_buffer_create(part.plane, NULL, &part.buffer));
	request_kill_if(kill_point == WITH_BUFFERS, request_fd);
	for (int i = 0; i < 2; i++) {
		exit_on_error(fpx_begin_timed_frame(part.plane, NULL, &frame));
		exit_on_error(fpx_buffer_acquire(part.plane, FPX_FOREVER, &part.buffer));
		part.token = frame.token;
		exit_on_error(fpx_present(&part, 1, NULL));
	}
	request_kill_if(kill_point == WITH_FRAMES_QUEUED, request_fd);
	exit_on_error(fpx_get_frame_statistics(part.plane, frame.token, 60 * SECOND, &result));
	request_kill_if(kill_point == ON_SCREEN && result.flip_ns, request_fd);
	if (!result.flip_ns)
		_exit(EXIT_FAILURE);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	int cycles = argc == 2 && getenv("FRAMEPACE_DAEMON_PID") ? strtol(argv[1], NULL, 10) : 0;

	for (int cycle = 0; cycle < cycles; cycle++) {
		int pipe_fds[2];
		char byte;
		pid_t client = pipe(pipe_fds) ? -1 : fork();

		if (!client)
			run_client(cycle, pipe_fds[1]);
		if (client < 0 || close(pipe_fds[1]) || read(pipe_fds[0], &byte, 1) != 1) {
			fprintf(stderr, "churn: the client of cycle %d failed\n", cycle);
			return EXIT_FAILURE;
		}
		kill(client, SIGKILL);
		waitpid(client, NULL, 0);
		close(pipe_fds[0]);
	}
	if (cycles <= 0)
		fputs("Usage, under framepace-run: churn CYCLES\n", stderr);
	return cycles <= 0;
}
