/* `framepacectl top`: keyboard input and periodic updates. */
#include "protocol/util/system_clock.h"
#include "tools/common/json.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: framepacectl top [--delay SECONDS]\n"
	"\n"
	"Shows every output and plane, live. The columns are means over the last second:\n"
	"  LATENCY  from ORIGIN to flip        ORIGIN  its offset into the interval\n"
	"  TO FLIP  from ready to flip         WAIT    time asleep, waiting for ORIGIN\n"
	"  MARGIN   from ready to the deadline\n"
	"Up and down choose a plane, space pauses, and q quits.\n"
	"\n"
	"  --delay SECONDS  between updates (default: 0.5)\n"
	"\n"
	"Examples:\n"
	"  sudo framepacectl top\n"
	"  framepacectl top --delay 2\n";

struct top {
	struct daemon daemon;
	struct observer observer;
	struct histories histories;
	json_t *outputs, *planes, *recent_misses;
	struct screen_state state;
};

/* Consumes the reference to `planes`, and returns a new array in the order of `outputs`. */
static json_t *sort_by_output(json_t *planes, const json_t *outputs)
{
	json_t *ordered = planes ? json_array() : NULL, *output, *plane;
	size_t i, j;

	json_array_foreach(outputs, i, output) {
		json_array_foreach(planes, j, plane) {
			if (strcmp(json_get_string(plane, "Output"),
			           json_get_string(output, "Name")) == 0)
				json_array_append(ordered, plane);
		}
	}
	json_decref(planes);
	return ordered;
}

static void release_properties(struct top *top)
{
	json_decref(top->outputs);
	json_decref(top->planes);
	json_decref(top->recent_misses);
	top->outputs = top->planes = top->recent_misses = NULL;
}

static void update_state(struct top *top)
{
	struct daemon *daemon = &top->daemon;

	release_properties(top);
	if (daemon_refresh(daemon) == 0) {
		top->outputs = daemon_read_all(daemon, &output_kind);
		top->planes = sort_by_output(daemon_read_all(daemon, &plane_kind), top->outputs);
		top->recent_misses = json_incref(json_object_get(daemon->root, "RecentMisses"));
	}
	top->observer.since_ns = get_time_ns() - HISTORY_NS;
	observer_poll(&top->observer);
	histories_prune(&top->histories, json_object_get(daemon->root, plane_kind.list));
	top->state = (struct screen_state){
		.outputs = top->outputs,
		.planes = top->planes,
		.recent_misses = top->recent_misses,
		.histories = top->observer.reader_count ? &top->histories : NULL,
		.now_ns = get_time_ns(),
		.lost_count = top->observer.lost_count,
		.selected_index = top->state.selected_index,
	};
}

static bool is_terminal_closed(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

static void run_event_loop(struct top *top, int64_t delay_ns)
{
	struct screen_state *state = &top->state;
	int64_t next_ns = 0;

	for (int key = ERR; key != 'q' && key != 'Q' && !stop_requested && !is_terminal_closed();) {
		int64_t selected_index = state->selected_index;

		state->paused ^= key == ' ';
		if (get_time_ns() >= next_ns) {
			if (!state->paused)
				update_state(top);
			next_ns = get_time_ns() + delay_ns;
		}
		selected_index += (key == KEY_DOWN || key == 'j') - (key == KEY_UP || key == 'k');
		state->selected_index =
			max64(min64(selected_index, (int64_t)json_array_size(top->planes) - 1), 0);
		screen_draw(state);
		timeout((int)(max64(next_ns - get_time_ns(), 0) / MILLISECOND) + 1);
		key = getch();
	}
}

static int run_in_terminal(struct top *top, int64_t delay_ns)
{
	setlocale(LC_CTYPE, "");
	catch_stop_signals();

	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal) {
		print_error("this terminal's type is unknown; set TERM, for example to xterm");
		return EXIT_FAILURE;
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	screen_init();
	refresh();
	run_event_loop(top, delay_ns);
	endwin();
	delscreen(terminal);
	return EXIT_SUCCESS;
}

int top_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct top top = { .observer = { .daemon = &top.daemon,
		                         .since_ns = get_time_ns() - HISTORY_NS,
		                         .visit = histories_add,
		                         .context = &top.histories } };
	int64_t delay_ns = SECOND / 2;
	int status = EXIT_FAILURE;

	while (read_next_option(argc, argv, long_options, help, NULL) != -1)
		delay_ns = max64(parse_duration("delay", optarg, SECOND, HISTORY_NS), SECOND / 20);
	if (optind < argc)
		exit_with_usage_error("top takes no name; choose a plane with the arrow keys");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		exit_with_usage_error(
			"top needs a terminal; for a script, use `framepacectl status --json`");
	if (daemon_open_with_timeout(&top.daemon, SHORT_TIMEOUT_SECONDS) == 0) {
		top.daemon.quiet = true;
		observer_open(
			&top.observer); /* fails for unprivileged users, who get only the means */
		status = run_in_terminal(&top, delay_ns);
	}
	release_properties(&top);
	histories_prune(&top.histories, NULL);
	observer_close(&top.observer);
	daemon_close(&top.daemon);
	return status;
}
