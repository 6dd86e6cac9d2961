#include "tools/framepace-sample/game.h"

#include "tools/framepace-sample/drawing.h"

#include <pthread.h>
#include <string.h>

#define GDKX_FRAME_COUNT 8
#define GDKX_MAX_INTERVALS 3
#define ANIMATION_PERIOD_NS (2 * SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct settings shared_settings;
static struct history shared_history;
/* A load that is selected in the menu overrides the patterns from the command line. */
static struct pattern selected_patterns[STAGE_COUNT];
static bool is_configured;

void game_configure(const struct settings *settings)
{
	pthread_mutex_lock(&lock);
	if (is_configured && settings->load != shared_settings.load) {
		memset(selected_patterns, 0, sizeof selected_patterns);
		load_apply_defaults(selected_patterns, settings->load);
	}
	shared_settings = *settings;
	is_configured = true;
	pthread_mutex_unlock(&lock);
}

void game_copy_history(struct history *history)
{
	pthread_mutex_lock(&lock);
	*history = shared_history;
	pthread_mutex_unlock(&lock);
}

/* Leaves *schedule unchanged until `history` has GDKX_FRAME_COUNT frames. */
static void calculate_gdkx_schedule(const struct history *history, int64_t interval_ns,
                                    struct fpx_manual_schedule *schedule)
{
	int64_t latency_ns = 0, margin_ns = interval_ns / 2;

	if (history->count < GDKX_FRAME_COUNT)
		return;
	for (int age = 0; age < GDKX_FRAME_COUNT; age++) {
		const struct history_frame *frame = history_get_frame(history, age);

		latency_ns += max64(frame->ready_ns - frame->origin_ns, 0) / GDKX_FRAME_COUNT;
	}
	latency_ns = min64(latency_ns, GDKX_MAX_INTERVALS * interval_ns - margin_ns - MICROSECOND);
	fpx_calculate_schedule(interval_ns / MICROSECOND, latency_ns / MICROSECOND,
	                       margin_ns / MICROSECOND, schedule);
}

/* The setters make no system call, and apply at the next wait, so every frame calls them. */
static void start_frame(struct client *client, struct job *job)
{
	pthread_mutex_lock(&lock);

	struct settings settings = shared_settings;
	struct fpx_manual_schedule schedule = { .size = sizeof schedule,
		                                .period = settings.period,
		                                .offset_us = settings.offset_us };

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (selected_patterns[stage].count)
			job->durations_ns[stage] =
				pattern_get_duration_ns(&selected_patterns[stage], job->number);
		job->durations_ns[stage] =
			max64(job->durations_ns[stage] + settings.extra_ns[stage], 0);
	}
	if (settings.pacing == PACING_GDKX)
		calculate_gdkx_schedule(&shared_history, job->frame.interval_ns, &schedule);
	pthread_mutex_unlock(&lock);

	bool automatic = settings.pacing == PACING_AUTOMATIC;

	fpx_schedule_frame_event(client->plane, FPX_EVENT_ORIGIN, 0);
	fpx_set_frame_interval(client->plane, client->options->interval_us,
	                       automatic ? FPX_PERIOD_AUTO : schedule.period);
	if (automatic)
		fpx_set_caution(client->plane, settings.caution);
	else
		fpx_schedule_frame_event(client->plane, FPX_EVENT_ORIGIN, schedule.offset_us);
}

/* Draws a square in the buffer's color, at a position derived from frame->display_ns. */
static uint32_t draw_frame(struct client *client, struct fpx_buffer *buffer,
                           const struct fpx_frame *frame, struct fpx_rect damage[MAX_DAMAGE_BOXES])
{
	int64_t width = fpx_buffer_width(buffer), height = fpx_buffer_height(buffer);
	int64_t side = min64(height, width);
	int64_t left =
		frame->display_ns % ANIMATION_PERIOD_NS * (width - side) / ANIMATION_PERIOD_NS;
	uint32_t color = get_buffer_color(fpx_buffer_index(buffer));

	(void)client;
	(void)damage;
	for (int64_t y = 0; y < height; y++) {
		uint32_t *row = (uint32_t *)((char *)fpx_buffer_pixels(buffer) +
		                             y * fpx_buffer_stride(buffer));

		for (int64_t x = 0; x < width; x++)
			row[x] = x >= left && x < left + side ? color : COLOR_CARD;
	}
	return 0;
}

static void record_result(struct client *client, const struct job *job,
                          const struct fpx_frame_statistics *statistics)
{
	static const char *const span_names[LANE_COUNT] = { "update", "render", "graphics",
		                                            "compute" };
	struct history_frame frame = {
		.token = statistics->token,
		.buffer_index = job->buffer_index,
		.period = statistics->period,
		.offset_us = statistics->offset_us,
		.missed = statistics->miss_cause != FPX_MISS_NONE,
		.origin_ns = statistics->origin_ns,
		.ready_ns = statistics->ready_ns,
		.deadline_ns = statistics->deadline_ns,
		.display_ns = statistics->display_ns,
		.interval_ns = statistics->interval_ns,
		.flip_ns = statistics->flip_ns,
	};

	(void)client;
	memcpy(frame.durations_ns, job->durations_ns, sizeof frame.durations_ns);
	for (uint32_t i = 0; i < statistics->span_count; i++) {
		for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
			if (strcmp(statistics->spans[i].name, span_names[lane]) == 0) {
				frame.spans[lane].begin_ns = statistics->spans[i].begin_ns;
				frame.spans[lane].end_ns = statistics->spans[i].end_ns;
			}
		}
	}
	if (!frame.ready_ns) /* the frame was lost in a daemon restart */
		return;
	pthread_mutex_lock(&lock);
	if (frame.flip_ns && shared_history.last_flip_ns)
		frame.frame_time_ns = frame.flip_ns - shared_history.last_flip_ns;
	shared_history.last_flip_ns = max64(shared_history.last_flip_ns, frame.flip_ns);
	shared_history.miss_count += frame.missed;
	shared_history.frames[shared_history.count++ % HISTORY_LENGTH] = frame;
	pthread_mutex_unlock(&lock);
}

const struct client_hooks game_hooks = { .start_frame = start_frame,
	                                 .draw_frame = draw_frame,
	                                 .record_result = record_result };
