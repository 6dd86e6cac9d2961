/*
 * A restart is invisible: two processes run the same random scenario, each with its own daemon, and
 * one of them kills its daemon at a random step. Both must reach the same state. Odd seeds have an
 * fd store. FRAMEPACE_SEEDS=N selects one seed, and FRAMEPACE_SEEDS=FIRST-LAST a range.
 */
#include "tests/restart/fixture.h"
#include "tests/restart/scenario.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_SEEDS "1-6"
#define STATE_SIZE 1024
#define CONVERGENCE_TIMEOUT_NS (15 * SECOND)

static void get_state(char state[STATE_SIZE])
{
	FILE *file = fmemopen(state, STATE_SIZE, "w");

	scenario_print_state(file);
	fclose(file);
}

/* Replies to each nonzero byte on `socket` with the current state. */
static void run_reference(unsigned seed, int socket)
{
	char state[STATE_SIZE] = "", request;

	scenario_run(seed, false);
	while (read(socket, &request, 1) == 1 && request) {
		get_state(state);
		ck_assert_int_eq(write(socket, state, STATE_SIZE), STATE_SIZE);
	}
	scenario_stop();
	_exit(0);
}

START_TEST(the_state_is_the_same_with_and_without_a_restart)
{
	char expected[STATE_SIZE], actual[STATE_SIZE];
	int sockets[2];

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets), 0);

	pid_t reference = fork_child();

	if (!reference)
		run_reference(_i, sockets[1]);
	close(sockets[1]);
	scenario_run(_i, true);

	int64_t deadline_ns = get_time_ns() + CONVERGENCE_TIMEOUT_NS;

	do {
		usleep(POLL_INTERVAL_US);
		ck_assert_msg(send(sockets[0], "s", 1, MSG_NOSIGNAL) == 1 &&
		                      read(sockets[0], expected, STATE_SIZE) == STATE_SIZE,
		              "FRAMEPACE_SEEDS=%d: the run without a restart has failed", _i);
		get_state(actual);
	} while (strcmp(actual, expected) != 0 && get_time_ns() < deadline_ns);
	ck_assert_int_eq(write(sockets[0], "", 1), 1);
	scenario_stop();
	waitpid(reference, NULL, 0);
	ck_assert_msg(!strcmp(actual, expected),
	              "FRAMEPACE_SEEDS=%d: without a restart:\n%swith a restart:\n%s", _i, expected,
	              actual);
}
END_TEST

void add_tests(TCase *tests)
{
	const char *seeds = getenv("FRAMEPACE_SEEDS");
	char *end;
	int first_seed = (int)strtol(seeds ? seeds : DEFAULT_SEEDS, &end, 10);
	int last_seed = *end == '-' ? (int)strtol(end + 1, NULL, 10) : first_seed;

	tcase_add_loop_test(tests, the_state_is_the_same_with_and_without_a_restart, first_seed,
	                    last_seed + 1);
}
