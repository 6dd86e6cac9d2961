#include "tools/framepacectl/observe/capture.h"

#include "protocol/util/system_clock.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/atomic_file.h"

#include <inttypes.h>
#include <stdlib.h>

/* GPU timer queries complete a few frames late. */
#define TRACE_DATA_DELAY_NS (500 * MILLISECOND)
#define MAX_DURATION_NS (INT64_C(366) * 24 * 3600 * SECOND)

struct request {
	const char *path;
	int64_t duration_ns, last_ns; /* -1 if not given */
};

static struct request parse_request(int argc, char **argv, const struct capture_format *format,
                                    struct observer *observer)
{
	static const struct option long_options[] = {
		{ "duration", required_argument, NULL, 'd' },
		{ "last", required_argument, NULL, 'l' },
		{ "plane", required_argument, NULL, 'p' },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct request request = { NULL, -1, -1 };
	const char *name;

	for (int option;
	     (option = read_next_option(argc, argv, long_options, format->help, &name)) != -1;) {
		if (option == 'd')
			request.duration_ns = parse_duration(name, optarg, SECOND, MAX_DURATION_NS);
		else if (option == 'l')
			request.last_ns = parse_duration(name, optarg, SECOND, MAX_DURATION_NS);
		else if (option == 'p')
			observer->plane = optarg;
		else
			observer->output = optarg;
	}
	if (argc - optind != 1)
		exit_with_usage_error(
			"%s takes one file name, as in `framepacectl %s --duration 10 %s`", argv[0],
			argv[0], format->example_file);
	request.path = argv[optind];
	if (request.duration_ns < 0)
		request.duration_ns = request.last_ns < 0 ? MAX_DURATION_NS : 0;
	return request;
}

/* Returns at end_ns, on a stop signal, or on a write error. */
static int run_capture_loop(struct observer *observer, const struct capture_format *format,
                            int64_t end_ns)
{
	struct capture *capture = observer->context;

	format->begin(capture);
	for (bool is_last_poll = false; !is_last_poll && fflush(capture->stream) == 0;) {
		is_last_poll = stop_requested || get_time_ns() >= end_ns;
		observer->delay_ns = is_last_poll ? 0 : TRACE_DATA_DELAY_NS;
		observer_poll(observer);
		if (!is_last_poll)
			sleep_until(min64(get_time_ns() + OBSERVER_POLL_NS, end_ns));
	}
	if (format->end)
		format->end(capture);
	if (fflush(capture->stream) == 0 && !ferror(capture->stream))
		return 0;
	return errno ? -errno : -EIO;
}

static void print_gap_warnings(const struct observer *observer, int64_t start_ns)
{
	if (observer->oldest_record_ns > observer->since_ns && observer->since_ns < start_ns)
		print_error(
			"the trace ring holds an output's last %d frames, which cover only %.1f s",
			TRACE_RECORD_CAPACITY,
			(double)(start_ns - observer->oldest_record_ns) / SECOND);
	if (observer->lost_count)
		print_error("%" PRIu64 " frames were lost, because the trace ring overflowed "
		            "before they were read",
		            observer->lost_count);
	if (observer->daemon_was_unavailable)
		print_error("framepaced was unavailable during part of the capture");
}

static void print_no_frames_error(const struct observer *observer)
{
	if (observer->plane)
		print_error("no plane named '%s' presented a frame, so nothing was saved; "
		            "`framepacectl status` lists the planes",
		            observer->plane);
	else
		print_error("no frame was presented, so nothing was saved; start a client first");
}

static int save_capture(struct observer *observer, const struct capture_format *format,
                        const struct request *request, int64_t start_ns)
{
	struct capture capture = { .observer = observer };
	struct atomic_file file;
	int result = atomic_file_open(&file, request->path);

	if (result < 0)
		return result;
	capture.stream = file.stream;
	observer->context = &capture;
	if (request->duration_ns == MAX_DURATION_NS)
		print_error("capturing; press Ctrl+C to stop");
	result = run_capture_loop(observer, format, start_ns + request->duration_ns);
	observer->context = NULL;
	print_gap_warnings(observer, start_ns);
	/* A capture with no frames does not overwrite an existing file. */
	if (result >= 0 && observer->frame_count == 0) {
		atomic_file_discard(&file);
		print_no_frames_error(observer);
		return -ENODATA;
	}
	result = atomic_file_commit(&file, result);
	if (result >= 0)
		print_error("saved %" PRIu64 " frames%s%s", observer->frame_count,
		            file.temporary[0] ? " in " : "",
		            file.temporary[0] ? request->path : "");
	return result;
}

int capture_main(int argc, char **argv, const struct capture_format *format)
{
	struct daemon daemon;
	struct observer observer = { .daemon = &daemon, .visit = format->add };
	struct request request = parse_request(argc, argv, format, &observer);
	int64_t start_ns = get_time_ns();

	observer.since_ns = max64(start_ns - max64(request.last_ns, 0), 0);
	catch_stop_signals();

	int result = daemon_open_with_timeout(&daemon, SHORT_TIMEOUT_SECONDS);

	if (result >= 0)
		result = observer_open(&observer);
	if (result >= 0)
		result = save_capture(&observer, format, &request, start_ns);
	observer_close(&observer);
	daemon_close(&daemon);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
