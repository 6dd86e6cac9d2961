/* framepace-view: an output, live in a desktop window. */
#include "protocol/util/system_clock.h"
#include "tools/common/bus/screenshot.h"
#include "tools/common/json.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"
#include "tools/framepace-view/window.h"

#include <stdlib.h>
#include <string.h>

#define RETRY_DELAY_NS (250 * MILLISECOND)
#define AFTER_VBLANK_NS (1500 * MICROSECOND) /* SDL's timeouts may be 1 ms short */
#define MAX_SCREENSHOT_AGE_NS SECOND         /* even if nothing was committed */

static const char help[] =
	"Usage: framepace-view [OPTIONS]\n"
	"\n"
	"Shows an output in a desktop window, until the window is closed.\n"
	"For root and the daemon's own user.\n"
	"\n"
	"  --output NAME  (default: the first)\n"
	"  --fps RATE     take at most this many screenshots a second (default: 30)\n"
	"  --keys         write the keys typed in the window to standard output\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  framepace-run --virtual 1280x720@60 -- sh -c './my-client & framepace-view; kill $!'\n"
	"  framepace-run --virtual 1280x720@60 -- sh -c 'framepace-view --keys | "
	"framepace-sample'\n";

struct view {
	struct daemon daemon;
	char *output;
	int64_t interval_ns;
	struct window window;
	double commit_count;
	int64_t last_screenshot_ns, flip_ns, refresh_ns;
};

static const char *parse_options(struct view *view, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' }, { "fps", required_argument, NULL, 'f' },
		{ "keys", no_argument, NULL, 'k' },         { "version", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },         { 0 },
	};
	const char *name, *output = NULL;

	for (int option;
	     (option = read_next_option(argc, argv, long_options, help, &name)) != -1;) {
		if (option == 'o')
			output = optarg;
		else if (option == 'f')
			view->interval_ns = (int64_t)(SECOND / parse_real(name, optarg, 1, 240));
		else if (option == 'k')
			view->window.forwards_keys = true;
		else
			exit_with_version();
	}
	if (optind < argc)
		exit_with_usage_error("'%s' is not an option; --help lists them", argv[optind]);
	return output;
}

/*
 * A screenshot makes the daemon copy the screen, so one is taken only if Commits has changed or
 * MAX_SCREENSHOT_AGE_NS has passed.
 */
static int update_window(struct view *view)
{
	json_t *output = daemon_read_object(&view->daemon, &output_kind, view->output);
	bool is_due = json_get_number(output, "Commits") != view->commit_count ||
	              get_time_ns() > view->last_screenshot_ns + MAX_SCREENSHOT_AGE_NS;
	struct screenshot screenshot;
	int result = output ? 0 : -EIO;

	view->flip_ns =
		get_time_ns() - (int64_t)json_get_number(output, "LastFlipAgeUSec") * MICROSECOND;
	view->refresh_ns = (int64_t)json_get_number(output, "MeasuredPeriodNSec");
	if (output && is_due &&
	    (result = screenshot_take(&view->daemon, view->output, &screenshot)) == 0) {
		result = window_show(&view->window, &screenshot);
		screenshot_free(&screenshot);
		view->commit_count = json_get_number(output, "Commits");
		view->last_screenshot_ns = get_time_ns();
	}
	window_set_title(&view->window, view->output,
	                 output ? json_get_string(output, "State") : "framepaced is not answering");
	json_decref(output);
	return result;
}

/*
 * Returns the first time after time_ns that is AFTER_VBLANK_NS past a vblank. Taking and freeing a
 * screenshot holds kernel locks, so it must be far from the next latch deadline.
 */
static int64_t get_next_capture_time_ns(const struct view *view, int64_t time_ns)
{
	int64_t first_ns = view->flip_ns + AFTER_VBLANK_NS, refresh_ns = max64(view->refresh_ns, 1);

	return first_ns + (max64(time_ns - first_ns, 0) / refresh_ns + 1) * refresh_ns;
}

static int run_event_loop(struct view *view)
{
	int result = update_window(view);

	if (result < 0)
		return result;
	view->daemon.quiet = true;
	for (int64_t next_ns = get_time_ns();
	     window_dispatch_until(&view->window, get_next_capture_time_ns(view, next_ns));) {
		next_ns = max64(next_ns + view->interval_ns, get_time_ns());
		if (update_window(view) >= 0)
			continue;
		next_ns += RETRY_DELAY_NS;
		/* Keeps retrying while the daemon restarts, but exits if the bus has closed. */
		if (view->window.failed || sd_bus_is_open(view->daemon.bus) <= 0)
			break;
	}
	return view->window.failed ? -EIO : 0;
}

int main(int argc, char **argv)
{
	struct view view = { .interval_ns = SECOND / 30, .commit_count = -1 };
	const char *requested_output = parse_options(&view, argc, argv);
	json_t *outputs = daemon_open_with_timeout(&view.daemon, SHORT_TIMEOUT_SECONDS) == 0
	                          ? daemon_read_outputs(&view.daemon, requested_output)
	                          : NULL;
	int result = outputs ? window_connect() : -ENODEV;

	if (result >= 0) {
		view.output = check_allocation(
			strdup(json_get_string(json_array_get(outputs, 0), "Name")));
		result = run_event_loop(&view);
	}
	window_close(&view.window);
	free(view.output);
	json_decref(outputs);
	daemon_close(&view.daemon);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
