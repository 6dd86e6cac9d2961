/*
 * framepace-sample: the GDK's Frame Pacing Sample, as a framepace client.
 *
 * It has two planes. The game's frames go to a narrow one, which is cheap to draw. The dashboard
 * that shows their history has its own thread and schedule, so that drawing it does not add to the
 * measured load.
 */
#include "tools/common/tool.h"
#include "tools/common/workload/pipeline.h"
#include "tools/framepace-sample/dashboard.h"
#include "tools/framepace-sample/game.h"
#include "tools/framepace-sample/keys.h"
#include "tools/framepace-sample/options.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static struct options options;
static struct client game;
static struct dashboard dashboard;

static void run_sample(void)
{
	pthread_t thread;

	keys_open();

	int error = pthread_create(&thread, NULL, dashboard_run, &dashboard);

	if (error) {
		print_error("cannot start the dashboard thread: %s", strerror(error));
		game.failed = true;
	} else {
		/* The stages only sleep, and simulate dedicated processors. */
		options.realtime = enable_realtime_scheduling();
		pipeline_run(&game);
		dashboard.finished = true;
		pthread_join(thread, NULL);
		if (dashboard.scene.settings.pacing == PACING_AUTOMATIC)
			options.period = FPX_PERIOD_AUTO;
		else
			options.period = dashboard.scene.settings.period;
		client_finish(&game);
	}
	keys_close();
}

int main(int argc, char **argv)
{
	parse_sample_options(&options, &dashboard.scene.settings, argc, argv);
	catch_stop_signals();
	prctl(PR_SET_TIMERSLACK, 1);
	game_configure(&dashboard.scene.settings);
	game.hooks = &game_hooks;
	dashboard.game = &game;
	if (dashboard_open(&dashboard, options.output, &options.rectangle) &&
	    client_open(&game, &options))
		run_sample();
	client_close(&game);
	dashboard_close(&dashboard);
	return finish_output(game.failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
