#include "protocol/wire/limits.h"
#include "tests/support/suite.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/replay/score.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME_COUNT 200
#define INTERVAL (10 * MILLISECOND)
#define REPLAY(input, ...) run_replay((input), (char *[]){ "replay", __VA_ARGS__, NULL })

static char output[8192], errors[8192];

static int create_memory_file(const char *contents)
{
	int file = memfd_create("stream", 0);

	ck_assert_int_eq(pwrite(file, contents, strlen(contents), 0), strlen(contents));
	return file;
}

static void read_memory_file(int file, char *text)
{
	ssize_t size = pread(file, text, sizeof(output) - 1, 0);

	ck_assert_int_ge(size, 0);
	text[size] = '\0';
}

/* Runs in a child process, because a usage error calls exit(). */
static int run_replay(const char *input, char **argv)
{
	const int streams[] = { create_memory_file(input), create_memory_file(""),
		                create_memory_file("") };
	int argc = 0, status;

	while (argv[argc])
		argc++;
	fflush(stdout);
	if (fork() == 0) {
		for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
			dup2(streams[stream], stream);
		exit(replay_main(argc, argv));
	}
	ck_assert(wait(&status) > 0 && WIFEXITED(status));
	read_memory_file(streams[STDOUT_FILENO], output);
	read_memory_file(streams[STDERR_FILENO], errors);
	return WEXITSTATUS(status);
}

static void expect_text(const char *text, const char *substring)
{
	ck_assert_msg(strstr(text, substring), "no \"%s\" in: %s", substring, text);
}

static int32_t work[FRAME_COUNT];

static struct trace make_constant_trace(void)
{
	for (int i = 0; i < FRAME_COUNT; i++)
		work[i] = 4000;
	return (struct trace){ .work_us = work, .frames = FRAME_COUNT };
}

START_TEST(a_frame_first_affects_the_lead_two_frames_later)
{
	struct trace trace = make_constant_trace();
	int32_t before[FRAME_COUNT];
	int32_t after[FRAME_COUNT];

	compute_pacer_leads(&trace, INTERVAL, DEFAULT_CAUTION, before);
	work[150] = 9000;
	compute_pacer_leads(&trace, INTERVAL, DEFAULT_CAUTION, after);
	ck_assert_mem_eq(before, after, 152 * sizeof(before[0]));
	ck_assert_int_gt(after[152], 9000);
}
END_TEST

START_TEST(the_gdkx_rule_is_a_mean_of_eight_plus_half_an_interval)
{
	struct trace trace = make_constant_trace();
	int32_t leads[FRAME_COUNT];

	work[50] = 12000;
	work[100] = 900000;
	compute_gdkx_leads(&trace, INTERVAL, leads);
	ck_assert_int_eq(leads[51], 9000);
	ck_assert_int_eq(leads[52], 10000);
	ck_assert_int_eq(leads[59], 10000);
	ck_assert_int_eq(leads[60], 9000);
	ck_assert_int_eq(leads[102], 30000);
}
END_TEST

START_TEST(a_miss_adds_whole_intervals_and_no_slack)
{
	struct trace trace = make_constant_trace();
	int32_t leads[FRAME_COUNT];

	for (int i = 0; i < FRAME_COUNT; i++)
		leads[i] = 5000;
	work[WARM_UP_FRAMES - 1] = 99000;
	work[WARM_UP_FRAMES] = 5001;
	work[WARM_UP_FRAMES + 1] = 26000;

	struct score score = score_leads(&trace, INTERVAL, leads);

	ck_assert_uint_eq(score.frames, 80);
	ck_assert_uint_eq(score.misses, 2);
	ck_assert_double_eq_tol(score.slack_us, 1000, 1e-6);
	ck_assert_double_eq_tol(score.latency_us, 5000 + (10000 + 30000) / 80.0, 1e-6);
}
END_TEST

static const char capture[] = "Application,ProcessID,FrameTime\n"
			      "game.exe,7,4\nchat.exe,8,90\ngame.exe,7,4\ngame.exe,7,4\n";

START_TEST(standard_output_contains_only_leads)
{
	struct trace trace = make_constant_trace();
	int32_t leads[FRAME_COUNT];
	char expected[64];

	compute_pacer_leads(&trace, INTERVAL, 80, leads);
	snprintf(expected, sizeof(expected), "10000\n10000\n%d\n", leads[2]);
	ck_assert_int_eq(REPLAY(capture, "-", "--leads", "--rate=100", "--caution", "80"), 0);
	ck_assert_str_eq(output, expected);
	expect_text(errors, "game.exe");
}
END_TEST

START_TEST(the_report_names_the_selected_process_and_column)
{
	ck_assert_int_eq(REPLAY(capture, "-"), 0);
	expect_text(output, "Process: game.exe (PID 7): it has the most frames");
	expect_text(output, "--process");
	expect_text(output, "chat.exe (PID 8)");
	expect_text(output, "Column:  FrameTime");
	expect_text(output, "caution 50 (default)");
	expect_text(output, "GDKX sample");
	ck_assert_str_eq(errors, "");
}
END_TEST

START_TEST(json_contains_the_results)
{
	const char *name;
	int caution;
	int misses;
	double latency;

	ck_assert_int_eq(REPLAY(capture, "--json", "--process=8", "--caution=9", "--rate=50", "-"),
	                 0);

	json_t *report = json_loads(output, 0, NULL);

	ck_assert_int_eq(json_unpack(report, "{s:{s:s}, s:[{s:i, s:i, s:f}!], s:{}}", "process",
	                             "name", &name, "pacer", "caution", &caution, "misses", &misses,
	                             "latency_ms", &latency, "gdkx"),
	                 0);
	ck_assert_str_eq(name, "chat.exe");
	ck_assert_int_eq(caution, 9);
	ck_assert_int_eq(misses, 1);
	ck_assert_double_eq_tol(latency, 100, 1e-6);
	json_decref(report);
}
END_TEST

static const struct {
	int status;
	const char *message;
	char *first, *second;
} usage_errors[] = {
	{ 2, "0 to 100", "--caution=101", "-" },
	{ 2, "whole number", "--caution=1.5", "-" },
	{ 2, "1 to 1000", "--rate=nan", "-" },
	{ 2, "--rate needs a value", "-", "--rate" },
	{ 2, "--fast is not an option", "--fast", "-" },
	{ 2, "--unit takes", "--unit=ticks", "-" },
	{ 2, "--values takes", "--values=sums", "-" },
	{ 2, "needs a time unit", "--unit=fps", "--values=timestamps" },
	{ 2, "only one", "--json", "--leads" },
	{ 2, "one recording", "a", "b" },
	{ 2, "one recording", "--json", NULL },
	{ 1, "Is a directory", "/", NULL },
	{ 1, "standard input: the file has no column", "--column=x", "-" },
};

START_TEST(an_error_prints_one_line_and_no_output)
{
	ck_assert_int_eq(REPLAY(capture, usage_errors[_i].first, usage_errors[_i].second),
	                 usage_errors[_i].status);
	expect_text(errors, usage_errors[_i].message);
	ck_assert_str_eq(strchr(errors, '\n'), "\n");
	ck_assert_str_eq(output, "");
}
END_TEST

START_TEST(a_framepace_recording_is_replayed_at_its_rate)
{
	static const char recording[] = "Application,ProcessID,MsInterval,MsWork\n"
					"game,7,6.944,4\n'-clock,7,50,1\ngame,7,13.889,9\n";

	ck_assert_int_eq(REPLAY(recording, "-"), 0);
	expect_text(output, "At 144 Hz");
	ck_assert_int_eq(REPLAY(recording, "--process=-clock", "-"), 0);
	expect_text(output, "At 20 Hz");
	ck_assert_int_eq(REPLAY(recording, "--rate=75", "-"), 0);
	expect_text(output, "At 75 Hz");
}
END_TEST

START_TEST(the_unit_and_value_type_can_be_specified)
{
	ck_assert_int_eq(REPLAY("10\n14\n22\n", "--unit=ms", "-"), 0);
	expect_text(output, "Unit:    ms: given by --unit");
	expect_text(output, "3 frames, mean 15.33 ms");
	ck_assert_int_eq(REPLAY("10\n14\n22\n", "--unit=ms", "--values=timestamps", "--json", "-"),
	                 0);
	expect_text(output, "\"mean_work_ms\": 6.0,");
	expect_text(output, "\"unit\": \"ms\"");
	expect_text(output, "\"values\": \"timestamps\"");
}
END_TEST

START_TEST(a_file_is_read_past_its_head)
{
	static char list[4 * SOURCE_HEAD_BYTES];
	char *end = list;

	for (int line = 0; line < 60000; line++)
		end = stpcpy(end, "4000\r\n");
	ck_assert_int_eq(REPLAY(list, "--caution=0", "-"), 0);
	expect_text(output, "60000 frames, mean 4.00 ms");
	stpcpy(end, "slow");
	ck_assert_int_eq(REPLAY(list, "-"), 1);
	expect_text(errors, "line 60001,");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_frame_first_affects_the_lead_two_frames_later);
	tcase_add_test(tests, the_gdkx_rule_is_a_mean_of_eight_plus_half_an_interval);
	tcase_add_test(tests, a_miss_adds_whole_intervals_and_no_slack);
	tcase_add_test(tests, standard_output_contains_only_leads);
	tcase_add_test(tests, the_report_names_the_selected_process_and_column);
	tcase_add_test(tests, json_contains_the_results);
	tcase_add_loop_test(tests, an_error_prints_one_line_and_no_output, 0, COUNT(usage_errors));
	tcase_add_test(tests, a_framepace_recording_is_replayed_at_its_rate);
	tcase_add_test(tests, the_unit_and_value_type_can_be_specified);
	tcase_add_test(tests, a_file_is_read_past_its_head);
}
