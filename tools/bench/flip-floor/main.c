/*
 * Measures the minimum latency on vkms: one realtime process owns the display, sleeps for its work,
 * and commits at the last moment that still meets the refresh.
 */
#include "protocol/util/system_clock.h"
#include "tools/bench/measurement.h"

#include <drm_fourcc.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

/* More than are measured, so that the lead allows for the rarer clashes with the kernel's tick. */
#define TRIAL_FRAMES (3 * MEASURED_FRAMES)
#define MAX_LEAD (2048 * MICROSECOND)

struct display {
	int fd;
	uint32_t crtc;
	uint32_t framebuffers[2];
	unsigned flips;
	int64_t period;
	int64_t last_flip;
};

static uint32_t create_framebuffer(int fd)
{
	uint32_t handles[4] = { 0 }, pitches[4] = { 0 }, offsets[4] = { 0 }, id;
	uint64_t size, map_offset;

	if (drmModeCreateDumbBuffer(fd, SCREEN_WIDTH, SCREEN_HEIGHT, 32, 0, handles, pitches,
	                            &size) ||
	    drmModeMapDumbBuffer(fd, handles[0], &map_offset) ||
	    drmModeAddFB2(fd, SCREEN_WIDTH, SCREEN_HEIGHT, DRM_FORMAT_XRGB8888, handles, pitches,
	                  offsets, &id, 0))
		err(1, "cannot create a framebuffer");

	/* The mapping stays: it pins the pages, which vkms would otherwise gather at each flip. */
	void *pixels = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, map_offset);
	if (pixels == MAP_FAILED)
		err(1, "cannot map a framebuffer");
	memset(pixels, 0x80, size);
	return id;
}

static drmModeModeInfo *find_mode(const drmModeConnector *connector)
{
	for (int i = 0; i < connector->count_modes; i++) {
		drmModeModeInfo *mode = &connector->modes[i];

		if (mode->hdisplay == SCREEN_WIDTH && mode->vdisplay == SCREEN_HEIGHT)
			return mode;
	}
	errx(1, "vkms offers no %dx%d mode.", SCREEN_WIDTH, SCREEN_HEIGHT);
}

static void display_open(struct display *display)
{
	int fd = drmOpen("vkms", NULL);
	if (fd < 0)
		errx(1, "there is no vkms device; run this through tests/guest/harness/boot.");
	if (!drmIsMaster(fd))
		errx(1, "another program holds the vkms device; stop it first.");

	drmModeRes *resources = drmModeGetResources(fd);
	drmModeConnector *connector =
		resources ? drmModeGetConnector(fd, resources->connectors[0]) : NULL;
	if (!connector)
		err(1, "cannot read vkms's connector");

	drmModeModeInfo *mode = find_mode(connector);
	*display = (struct display){
		.fd = fd,
		.crtc = resources->crtcs[0],
		.framebuffers = { create_framebuffer(fd), create_framebuffer(fd) },
		.period = MILLISECOND * mode->htotal * mode->vtotal / mode->clock,
	};
	if (drmModeSetCrtc(fd, display->crtc, display->framebuffers[0], 0, 0,
	                   &connector->connector_id, 1, mode))
		err(1, "cannot set the mode");
	drmModeFreeConnector(connector);
	drmModeFreeResources(resources);
}

static void display_flip(struct display *display)
{
	struct drm_event_vblank event;

	if (drmModePageFlip(display->fd, display->crtc, display->framebuffers[++display->flips % 2],
	                    DRM_MODE_PAGE_FLIP_EVENT, NULL) ||
	    read(display->fd, &event, sizeof(event)) != sizeof(event))
		err(1, "cannot flip");
	display->last_flip = event.tv_sec * SECOND + event.tv_usec * MICROSECOND;
}

/*
 * Ends the work `lead` before the first reachable vblank. Returns whether it flipped on that
 * vblank.
 */
static bool run_frame(struct display *display, int64_t work, int64_t lead,
                      struct frame_times *times)
{
	int64_t refreshes =
		(get_time_ns() + work + lead - display->last_flip) / display->period + 1;
	int64_t target = display->last_flip + refreshes * display->period;

	sleep_until(target - lead - work);
	times->start = get_time_ns();
	sleep_until(times->start + work);
	display_flip(display);
	times->flip = display->last_flip;
	return times->flip < target + display->period / 2;
}

static bool is_lead_sufficient(struct display *display, int64_t work, int64_t lead)
{
	struct frame_times unused;

	for (int i = 0; i < TRIAL_FRAMES; i++)
		if (!run_frame(display, work, lead, &unused))
			return false;
	return true;
}

static int64_t find_smallest_lead(struct display *display, int64_t work)
{
	int64_t too_short = 0, enough = MAX_LEAD;

	while (enough - too_short > MICROSECOND) {
		int64_t lead = (too_short + enough) / 2;

		if (is_lead_sufficient(display, work, lead))
			enough = lead;
		else
			too_short = lead;
	}
	if (enough == MAX_LEAD)
		errx(1, "flips miss at every lead tried; run this alone, in counted time.");
	return enough;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: flip-floor WORK_US");

	struct run run = { .name = "floor",
		           .work = parse_work(argv[1]),
		           .display_owner = getpid() };
	struct display display;

	display_open(&display);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 50 }) < 0)
		err(1, "cannot become a realtime process");
	display_flip(&display);

	int64_t lead = find_smallest_lead(&display, run.work);
	int64_t cpu_before = get_process_cpu_time(run.display_owner);

	for (int i = 0; i < MEASURED_FRAMES; i++)
		run_frame(&display, run.work, lead, &run.frames[i]);
	run.cpu_time = get_process_cpu_time(run.display_owner) - cpu_before;
	run_print(&run);
	return 0;
}
