#include "tools/framepacectl/replay/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/suite.h"

#define GENERATED_FRAME_COUNT 600

static struct trace trace;

/* Reads from a copy with no terminator, so that a sanitizer sees any read past the end. */
static int read_bytes(const char *text, size_t size, struct trace_options options)
{
	char *copy = malloc(size + (size == 0));

	ck_assert_ptr_nonnull(copy);
	memcpy(copy, text, size);
	trace_finish(&trace);

	int result = trace_read(&trace, copy, size, options);

	free(copy);
	return result;
}

static void assert_read_succeeds(const char *text, struct trace_options options)
{
	ck_assert_msg(read_bytes(text, strlen(text), options) == 0, "%s", trace.error.message);
}

static const struct trace_options default_options;

/* Each of these holds the same two frames: 8250 and 12500 microseconds. */
static const struct {
	const char *format, *column, *text;
} recordings[] = {
	{ "list of microseconds", "", "8250\n12500" },
	{ "list of microseconds", "",
	  "\xef\xbb\xbfwork_us,,\r\n# warm\r\n8250,,\r\n,,\r\n12500,,\r\n" },
	{ "list of microseconds", "", "8250,2\n\"12 499,9\"\n" },
	{ "PresentMon 1", "MsBetweenPresents",
	  "Application,ProcessID,MsBetweenPresents\na.exe,7,8.25\na.exe,7,12.5\n" },
	{ "PresentMon 1", "ms_gpu_active",
	  "application,ms_between_presents,ms_gpu_active\na,9,8.25,0,0\na,13,12.5,0,0\n" },
	{ "PresentMon 2", "FrameTime",
	  "Application,PresentRuntime,FrameTime,GPUBusy\na,DXGI,8.25,1\na,DXGI,NA,1\na,DXGI,12.5,"
	  "1" },
	{ "PresentMon 2", "MsBetweenPresents",
	  "Application,PresentRuntime,MsBetweenPresents,MsGPUBusy\na,GL,8.25,NA\na,GL,12.5,0\n" },
	{ "OCAT", "MsBetweenPresents",
	  "Application,MsBetweenPresents,Motherboard\na,8.25,\"Boards, Inc.\nB1\"\na,12.5\n" },
	{ "CapFrameX CSV", "MsBetweenPresents",
	  "//Comment=a 27\" screen\nApplication,MsBetweenPresents\na,8.25\na,1.25E+01\n" },
	{ "CapFrameX JSON", "MsBetweenPresents",
	  "{\"Info\":{\"ProcessName\":\"a\"},\"Runs\":[{\"CaptureData\":{\"GpuActive\":[0],"
	  "\"MsBetweenPresents\":[8.25]}},{\"CaptureData\":{\"MsBetweenPresents\":[12.5]}}]}" },
	{ "MangoHud", "frametime",
	  "os,cpu\nLinux,x\nfps,frametime,elapsed\n121.2,8.25,9000000\n80,12.5,21000000\n" },
	{ "MangoHud", "frametime", "fps,frametime,elapsed\n121.2,8250,9000\n80,12500,21000\n" },
	{ "PresentMon 1", "MSBETWEENPRESENTS",
	  "Frame time;;\r\n;;\r\nAPPLICATION;MSBETWEENPRESENTS;\r\na;8,25;\r\na;12,500;\r\n"
	  "Total;20,75;\r\n" },
	{ "PresentMon 1", "Ms Between Presents",
	  "\"Application\"\t\"Ms Between Presents\"\n\t(ms)\na\t\"8.25\"\n"
	  "Application\tMsBetweenPresents\na\t 12.5 \n" },
	{ "PresentMon 1", "MsBetweenPresents",
	  "Application,MsBetweenPresents\ra,\"8,25\"\ra,\"12,5\"\r" },
	{ "table", "FrameTime", "FrameTime\n8,25\n12,5\n" },
	{ "table", "FrameTime", "FrameTime\n8250\n12500\n" },
	{ "table", "FrameTime", "id,FrameTime\n,[us]\n1,8250\n2,12500\nMax,12500\n" },
	{ "table", "frame_ms", "id,frame_ms\n1,8.25\n2,12.5\n" },
	{ "table", "deltaTime", "frame,deltaTime\n1,0.00825\n2,0.0125\n" },
	{ "table", "Time (ms)",
	  "Frame, Time (ms)\r\n    1,     0.000\r\n    2,     8.250\r\n    3,    20.750\r\n" },
	{ "table", "work_us", "work_us,frame\n8250,1\n12500,2\n" },
	{ "table", "0", ",0\n0,8.25\n1,12.5\n" },
	{ "list of seconds", "", "0\n0.00825\n0.0125\n" },
	{ "table", "timestamp",
	  ",timestamp\n0,2026-01-01 09:59:59.99\n1,2026-01-01 09:59:59.99825\n2,2026-01-01 "
	  "10:00:00.01075\n" },
	{ "list of seconds", "", "np.float64(0.00825), np.float64(nan), np.float64(0.0125)" },
	{ "table", "workUSec", ",workUSec\n0,8250\n1,12500\n" },
	{ "list of milliseconds", "", "# work (ms)\n8.250\nnan\n12.500\n" },
	{ "list of microseconds", "", "# recorded for 10 s\n8250\n12500\n" },
	{ "list of microseconds", "", "[\n  8250,\n  12500\n]\n" },
	{ "list of seconds", "", "8.250000000000000400e-03\n1.250000000000000069e-02\n" },
	{ "list of seconds", "", "0.00825, nan, 0.0125" },
	{ "FrameView", "MsBetweenPresents",
	  "Application,GPU,ProcessID,MsBetweenPresents,Render Queue Depth\n"
	  "a,G,7,8.25,1\na,G,7,12.5,1\n" },
	{ "Unreal CSV profiler", "FrameTime",
	  "EVENTS,FrameTime,GameThreadTime\n,8.25,3\nGC,12.5,3,0\nEVENTS,FrameTime,GameThreadTime,"
	  "New\n"
	  "[HasHeaderRowAtEnd],1,[platform],Linux\n" },
	{ "Unity Profile Analyzer", "Frame Time (ms)",
	  "Frame Offset; Frame Index; Frame Time (ms); Time from first frame (ms)\n"
	  "0;41;8,25;0\n1;42;12,5;8,25\n" },
	{ "Godot profiler", "category_frame_time",
	  "physics_frame_time,category_frame_time\n0.016667,0.00825\n0.016667,0.0125\n" },
	{ "Tracy", "exec_time_ns",
	  "name,src_line,ns_since_start,exec_time_ns\nframe,9,100,8250000\nframe,9,9000000,"
	  "12500000\n" },
};

START_TEST(every_format_and_spelling_gives_the_same_frames)
{
	assert_read_succeeds(recordings[_i].text, default_options);
	ck_assert_str_eq(trace.format, recordings[_i].format);
	ck_assert_str_eq(trace.column, recordings[_i].column);
	ck_assert_uint_eq(trace.frames, 2);
	ck_assert_int_eq(trace.work_us[0], 8250);
	ck_assert_int_eq(trace.work_us[1], 12500);
	ck_assert(!trace.sampled);
}
END_TEST

static const char desktop[] = "Application,ProcessID,MsBetweenPresents,wait_us\n"
			      "dwm.exe,1,1,10\ndwm.exe,1,1,10\ndwm.exe,1,1,10\n"
			      "Game.exe,2,2,20\nGame.exe,3,3,30\nGame.exe,3,3,30\n"
			      "chat.exe,4,4,40\n";

static const struct {
	struct trace_options options;
	size_t frames;
	int32_t work_us;
} selections[] = {
	{ { 0 }, 2, 3000 },
	{ { .process = "game" }, 2, 3000 },
	{ { .process = "2" }, 1, 2000 },
	{ { .process = "DWM.EXE" }, 3, 1000 },
	{ { .process = "chat", .column = "Wait us" }, 1, 40 },
};

START_TEST(the_process_and_column_can_be_chosen)
{
	assert_read_succeeds(desktop, selections[_i].options);
	ck_assert_uint_eq(trace.process_count, 4);
	ck_assert_uint_eq(trace.frames, selections[_i].frames);
	ck_assert_int_eq(trace.work_us[0], selections[_i].work_us);
}
END_TEST

static const struct {
	const char *note, *text;
} note_cases[] = {
	{ "sampled, not per frame: one row every 100 ms",
	  "fps,frametime,elapsed\n200,5,100000000\n200,5,200000000\n200,5,300000000\n" },
	{ "Vsync was on", "SyncInterval,MsBetweenPresents\n1,16.7\n1,16.6\n" },
	{ "busy only 25%", "MsBetweenPresents,MsGPUBusy\n8,2\n" },
	{ "holds no duration: 2", "Application,FrameTime\na,8\na,NA\na,8\na,-3\na,8\n" },
	{ "check the unit", "500\n510\n" },
	{ "check the unit", "work_us\n17\n16\n" },
	{ "no elapsed column", "fps,frametime\n125,8\n" },
	{ "Line 1 is not a number", "about 8250\n12500\n" },
	{ "sum of the others", "4000\n4000\n4000\n4000\n4000\n4000\n4000\n28000\n" },
};

START_TEST(an_unreliable_recording_gets_a_note)
{
	assert_read_succeeds(note_cases[_i].text, default_options);
	ck_assert_int_eq(trace.note_count, 1);
	ck_assert_msg(strstr(trace.notes[0], note_cases[_i].note), "%s", trace.notes[0]);
	ck_assert(trace.sampled == (_i == 0));
}
END_TEST

static const struct {
	const char *error, *text;
	struct trace_options options;
} error_cases[] = {
	{ "empty", " \r\n", { 0 } },
	{ "no frames", "Application,FrameTime\n", { 0 } },
	{ "holds no durations", "Application,ProcessID,FrameTime\na,1,NA\n", { 0 } },
	{ "give --column", "frame,cost\n1,8250\n2,12500\n", { 0 } },
	{ "line 3 has \"fast\"", "ProcessID,FrameTime\n1,8\n1,fast\n", { 0 } },
	{ "line 2, \"0x10\"", "8250\n0x10\n", { 0 } },
	{ "line 2, -5,", "8250\n-5\n", { 0 } },
	{ "line 1, 1e300,", "1e300\n", { 0 } },
	{ "decimals or thousands", "8,250\n950\n12,500\n", { 0 } },
	{ "line 3 has ','", "ProcessID;FrameTime\n1;8.25\n1;1,250\n", { 0 } },
	{ "save it with semicolons", "ProcessID,FrameTime\n1,8,25\n", { 0 } },
	{ "never closed", "ProcessID,FrameTime\n1,8\n\"1,9\n1,7\n", { 0 } },
	{ "not valid JSON", "{\"Runs\":[", { 0 } },
	{ "not a CapFrameX capture", "{}", { 0 } },
	{ "one of dwm.exe, Game.exe", desktop, { .process = "other" } },
	{ "no column \"other\"", desktop, { .column = "other" } },
	{ "--unit ms gives 16.7 ms", "16.7\n16.6\n", { 0 } },
	{ "ambiguous", "144\n143\n", { 0 } },
	{ "ambiguous", "FrameTime\n500\n510\n", { 0 } },
	{ "--unit ns gives 8.25 ms", "8250000\n", { 0 } },
	{ "implausible for a frame in the stated unit, ms", "frame_time_ms\n0.0167\n", { 0 } },
	{ "implausible for a frame in the default unit, ms",
	  "id,cost\n1,8250\n",
	  { .column = "cost" } },
	{ "decimals or thousands", "id,work_us\n1,\"8,250\"\n", { .column = "work_us" } },
	{ "mix units", "FrameTime\n8\n8\n8000\n8000\n", { 0 } },
	{ "frame rates", "FPS\n60\n59\n", { 0 } },
	{ "frame rates", "Time,FPS\n1,60\n2,59\n", { 0 } },
	{ "frame rates", "fps,frametime\n60,16.7\n", { .column = "fps" } },
	{ "frame rates", "00, 10:00:00, Log\n02, 10:00:00, Framerate\n80, 10:00:01, 60\n", { 0 } },
	{ "sampled", "Frame,Time (s)\n0,0\n1,1.01\n2,2.01\n", { 0 } },
	{ "clock ticks", "time\n9000000000\n9000166667\n9000333334\n", { 0 } },
	{ "--print-fps", "Project FPS: 60 (16.66 mspf)\n", { 0 } },
	{ "row numbers", "1\n2\n3\n4\n5\n6\n7\n8\n", { 0 } },
	{ "--values", "4000\n4010\n4015\n4100\n4700\n5000\n5001\n9000\n", { 0 } },
	{ "--values", "12345\n12345\n12346\n12346\n12347\n12347\n12348\n12348\n", { 0 } },
	{ "--values", "FrameTime\n0\n16\n33\n50\n66\n83\n100\n116\n", { 0 } },
	{ "summary", "1% Min FPS,Average FPS,Average Frame Time\n40,60,16.7\n", { 0 } },
	{ "summary", "Frames, Time (ms), Min, Max, Avg\n600, 10000, 55, 62, 60.0\n", { 0 } },
	{ "--unwrap", "name,src_line,total_ns,counts,mean_ns\nframe,9,900,3,300\n", { 0 } },
	{ "--process one of frame, draw",
	  "name,ns_since_start,exec_time_ns\nframe,1,8000000\ndraw,2,900000\n",
	  { 0 } },
	{ "line 3 is a second header", "a,FrameTime\n1,8\nFrameTime,a\n8,1\n", { 0 } },
	{ "line 2 has \"8 ms\"", "name,FrameTime\na,8 ms\n", { 0 } },
	{ "add a header row", "0,16.7\n1,16.6\n", { 0 } },
	{ "value 3, \"x\"", "0.016, 0.017, x, 0.016", { 0 } },
	{ "names no processes", "8250\n", { .process = "game" } },
};

START_TEST(an_error_names_its_cause)
{
	const char *text = error_cases[_i].text;

	ck_assert_int_lt(read_bytes(text, strlen(text), error_cases[_i].options), 0);
	ck_assert_msg(strstr(trace.error.message, error_cases[_i].error), "%s",
	              trace.error.message);
}
END_TEST

/* The work of frame `index` in a generated recording. It has one 250 ms hitch. */
static int32_t get_generated_work_us(int index)
{
	return index == 300 ? 250500 : 5700 + index * 37 % 11 * 10;
}

enum generated_value {
	GENERATE_DURATION,
	GENERATE_TIMESTAMP,
	GENERATE_RATE,
};

/* Each row is the prefix, the value in units of unit_us with that many decimals, and the suffix. */
static const struct generated_recording {
	const char *header, *prefix, *suffix;
	double unit_us;
	enum generated_value value;
	int decimals;
	double start_us;
	struct trace_options options;
} generated_recordings[] = {
	{ "fps,frametime\n", "175.4,", "\n", 1e3, GENERATE_DURATION, .decimals = 2 },
	{ "fps,frametime\n", "175.4,", "\n", 1, GENERATE_DURATION, .decimals = 0 },
	{ "", "", ", ", 1e6, GENERATE_DURATION, .decimals = 6 },
	{ "", "", " ", 1, GENERATE_DURATION, .decimals = 0 },
	{ "", "", "\n", 1e3, GENERATE_DURATION, 3, .options.unit = UNIT_MS },
	{ "", "", "\n", 1e-3, GENERATE_DURATION, 0, .options.unit = UNIT_NS },
	{ "FPS\n", "", "\n", 1e6, GENERATE_RATE, 9, .options.unit = UNIT_FPS },
	{ "", "", "\n", 1e6, GENERATE_TIMESTAMP, 6, .start_us = 5e9 },
	{ "", "", ",", 1e6, GENERATE_TIMESTAMP, 6, .start_us = 5e9 },
	{ "", "", "\n", 1e3, GENERATE_TIMESTAMP, 2, .start_us = 0 },
	{ "", "", "\n", 1, GENERATE_TIMESTAMP, 0, .start_us = 1.8e15 },
	{ "time_ns\n", "", "\n", 1e-3, GENERATE_TIMESTAMP, 0, .start_us = 6e11 },
	{ "id,onset\n", "a,", "\n", 1e6, GENERATE_TIMESTAMP, 6, 9e9, { .column = "onset" } },
	{ "id,FrameTime\n", "a,", "\n", 1e3, GENERATE_TIMESTAMP, 2,
	  .options.value_type = VALUES_TIMESTAMPS },
};

START_TEST(one_unit_and_value_type_apply_to_every_row)
{
	const struct generated_recording *recording = &generated_recordings[_i];
	static char text[GENERATED_FRAME_COUNT * 32];
	char *end = stpcpy(text, recording->header);
	bool is_timestamps = recording->value == GENERATE_TIMESTAMP;
	double time_us = recording->start_us;

	for (int i = 0; i < GENERATED_FRAME_COUNT + is_timestamps; i++) {
		double work_us = get_generated_work_us(i);
		double value = (is_timestamps ? time_us : work_us) / recording->unit_us;

		end += sprintf(end, "%s%.*f%s", recording->prefix, recording->decimals,
		               recording->value == GENERATE_RATE ? 1 / value : value,
		               recording->suffix);
		time_us += work_us;
	}
	assert_read_succeeds(text, recording->options);
	ck_assert_uint_eq(trace.frames, GENERATED_FRAME_COUNT);
	for (int i = 0; i < GENERATED_FRAME_COUNT; i++)
		ck_assert_int_eq(trace.work_us[i], get_generated_work_us(i));
}
END_TEST

START_TEST(a_ramp_or_sawtooth_is_read_as_durations)
{
	char text[1024], *end = text;
	int period = _i == 0 ? 100 : 20;

	for (int i = 0; i < 100; i++)
		end += sprintf(end, "%d\n", 4000 + i % period * 20);
	assert_read_succeeds(text, default_options);
	ck_assert_uint_eq(trace.frames, 100);
	ck_assert_int_eq(trace.work_us[19], 4380);
}
END_TEST

/* Each has three frames of 8 ms. */
static const struct {
	const char *evidence; /* NULL for a per-frame log */
	const char *text;
} sampling_cases[] = {
	{ "one row every 1000 ms", "00, 01-02-2026 10:00:58, Hardware monitoring log v1.6\n"
	                           "02, 01-02-2026 10:00:58, Framerate ,Frametime \n"
	                           "03, 01-02-2026 10:00:58, 0 ,FPS ,0.000 ,200.000\n"
	                           "80, 01-02-2026 10:00:59, 125.0,8.000\n"
	                           "80, 01-02-2026 10:01:00, 125.0,8.000\n"
	                           "80, 01-02-2026 10:01:01, 125.0,8.000\n" },
	{ "one row every 2000 ms", "Date,Time,Frame Time [ms]\n1.2.2026,9:00:01.5,8\n"
	                           "1.2.2026,9:00:03.5,8\n1.2.2026,9:00:05.5,8\n" },
	{ "one row every 1000 ms", "time,fps,frametime\n1,125,8\n2,125,8\n3,125,8\n" },
	{ "one row every 50 ms", "Time (s),FPS,FrameTime\n0,125,8\n0.05,125,8\n0.1,125,8\n" },
	{ "one row every 1000 ms",
	  "Application,TimeInSeconds,MsBetweenPresents\na,1,8\na,2,8\na,3,8\n" },
	{ "one row every 60 frames", "frame,frametime\n60,8\n120,8\n180,8\n" },
	{ NULL, "time,frametime\n0.0167,8\n0.0333,8\n0.05,8\n" },
	{ NULL,
	  "date,frametime\n2026-02-01 10:00:00,8\n2026-02-01 10:00:00,8\n2026-02-01 10:00:00,8\n" },
};

START_TEST(a_sampled_log_is_identified)
{
	const char *evidence = sampling_cases[_i].evidence;

	assert_read_succeeds(sampling_cases[_i].text, default_options);
	ck_assert_uint_eq(trace.frames, 3);
	ck_assert_double_eq_tol(trace.mean_work_us, 8000, 1e-6);
	ck_assert(trace.sampled == (evidence != NULL));
	ck_assert_msg(!evidence || strstr(trace.notes[0], evidence), "%s", trace.notes[0]);
}
END_TEST

START_TEST(a_process_named_total_is_distinguished_from_a_summary_row)
{
	assert_read_succeeds(
		"Application,ProcessID,MsWork\nTotal,7,4\nb,7,1\nTotal,7,4\nTotal,21,9\n",
		default_options);
	ck_assert_uint_eq(trace.process_count, 2);
	ck_assert_str_eq(trace.process->name, "Total");
	ck_assert_uint_eq(trace.frames, 2);
}
END_TEST

START_TEST(the_error_for_utf16_names_the_encoding)
{
	static const char text[] = { '\xff', '\xfe', '8', 0, '\n', 0 };

	ck_assert_int_lt(read_bytes(text, sizeof(text), default_options), 0);
	ck_assert_ptr_nonnull(strstr(trace.error.message, "UTF-16"));
}
END_TEST

START_TEST(too_many_processes_are_rejected)
{
	static char text[16 * TRACE_MAX_PROCESSES];
	int size = sprintf(text, "ProcessID,FrameTime\n");

	for (int pid = 1; pid <= TRACE_MAX_PROCESSES; pid++)
		size += sprintf(text + size, "%d,8\n", pid);
	ck_assert_int_eq(read_bytes(text, size, default_options), 0);
	size += sprintf(text + size, "99999,8\n");
	ck_assert_int_lt(read_bytes(text, size, default_options), 0);
	ck_assert_ptr_nonnull(strstr(trace.error.message, "more than 4096 processes"));
}
END_TEST

START_TEST(a_number_at_the_end_of_long_text_is_no_list)
{
	char text[1024], *end = text;

	for (int line = 0; line < 101; line++)
		end = stpcpy(end, "words\n");
	end = stpcpy(end, "8250\n");
	ck_assert_int_lt(read_bytes(text, end - text, default_options), 0);
	assert_read_succeeds(text + strlen("words\n"), default_options);
}
END_TEST

START_TEST(names_are_safe_to_print)
{
	assert_read_succeeds(
		"Application,FrameTime\n\x1b[2J\xc2\x9b,8\n\xe9t\xe9,8\n\xc3\xa9t\xc3\xa9,8\n",
		default_options);
	ck_assert_str_eq(trace.processes[0].name, "?[2J??");
	ck_assert_str_eq(trace.processes[1].name, "?t?");
	ck_assert_str_eq(trace.processes[2].name, "\xc3\xa9t\xc3\xa9");
}
END_TEST

static void expect_frames_or_error(const char *text, size_t size)
{
	if (read_bytes(text, size, default_options) < 0)
		ck_assert(trace.error.message[0]);
	else
		ck_assert(trace.frames > 0 && trace.format && trace.mean_work_us >= 0);
}

START_TEST(a_corrupt_recording_gives_frames_or_an_error)
{
	char *text = strdup(recordings[_i].text);
	size_t size = strlen(text);

	for (size_t offset = 0; offset < size; offset++) {
		expect_frames_or_error(text, offset);
		for (const char *corrupt_byte = "\",;\n-e\xff"; *corrupt_byte; corrupt_byte++) {
			text[offset] = *corrupt_byte;
			expect_frames_or_error(text, size);
		}
		text[offset] = recordings[_i].text[offset];
	}
	free(text);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_format_and_spelling_gives_the_same_frames, 0,
	                    COUNT(recordings));
	tcase_add_loop_test(tests, the_process_and_column_can_be_chosen, 0, COUNT(selections));
	tcase_add_loop_test(tests, an_unreliable_recording_gets_a_note, 0, COUNT(note_cases));
	tcase_add_loop_test(tests, an_error_names_its_cause, 0, COUNT(error_cases));
	tcase_add_loop_test(tests, one_unit_and_value_type_apply_to_every_row, 0,
	                    COUNT(generated_recordings));
	tcase_add_loop_test(tests, a_ramp_or_sawtooth_is_read_as_durations, 0, 2);
	tcase_add_loop_test(tests, a_sampled_log_is_identified, 0, COUNT(sampling_cases));
	tcase_add_test(tests, a_process_named_total_is_distinguished_from_a_summary_row);
	tcase_add_test(tests, the_error_for_utf16_names_the_encoding);
	tcase_add_test(tests, too_many_processes_are_rejected);
	tcase_add_test(tests, a_number_at_the_end_of_long_text_is_no_list);
	tcase_add_test(tests, names_are_safe_to_print);
	tcase_add_loop_test(tests, a_corrupt_recording_gives_frames_or_an_error, 0,
	                    COUNT(recordings));
}
