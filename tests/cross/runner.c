/*
 * The subset of libcheck that the tests call, so that they link for another architecture without
 * that architecture's packages. Each test runs in a process of its own.
 */
#include "tests/support/suite.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static SFun fixture_setup, fixture_teardown;
static int passed_count, failed_count;

void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...)
{
	va_list arguments;

	va_start(arguments, msg);
	fprintf(stderr, "%s:%d: %s: ", file, line, expr);
	if (msg)
		vfprintf(stderr, msg, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_exit(EXIT_FAILURE);
}

void _mark_point(const char *file, int line)
{
	(void)file, (void)line;
}

void tcase_add_checked_fixture(TCase *tc, SFun setup, SFun teardown)
{
	(void)tc;
	ck_assert_msg(!fixture_setup && !fixture_teardown && !passed_count && !failed_count,
	              "only one fixture is supported, and it must be added before any test");
	fixture_setup = setup;
	fixture_teardown = teardown;
}

static bool run_test(const TTest *test, int index)
{
	pid_t child = fork();
	int status = -1;

	if (!child) {
		if (fixture_setup)
			fixture_setup();
		test->fn(index);
		if (fixture_teardown)
			fixture_teardown();
		_exit(EXIT_SUCCESS);
	}
	return waitpid(child, &status, 0) == child && !status;
}

void _tcase_add_test(TCase *tc, const TTest *ttest, int _signal, int allowed_exit_value, int start,
                     int end)
{
	(void)tc;
	ck_assert_msg(!_signal && !allowed_exit_value,
	              "tests that expect a signal or an exit value are not supported");
	for (int index = start; index < end; index++) {
		if (run_test(ttest, index)) {
			passed_count++;
		} else {
			fprintf(stderr, "%s:%d failed\n", ttest->name, index);
			failed_count++;
		}
	}
}

int main(void)
{
	add_tests(NULL);
	printf("%d passed, %d failed\n", passed_count, failed_count);
	return failed_count || !passed_count;
}
