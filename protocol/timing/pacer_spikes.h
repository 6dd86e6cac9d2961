/*
 * The pacer's statistics of slow frames. Durations are in nanoseconds. A miss cost is the latency,
 * summed over frames, that the pacer adds to avoid one miss.
 */
#pragma once

#define PACER_HEIGHT_BINS 60
#define PACER_RECORDED_SPIKES 8

/* Consecutive frames above the mean work. A burst of any length counts as one event. */
struct pacer_burst {
	double peak;
	double mean_before_ns, mean_after_ns;
	double mean_abs_error_ns; /* when the burst began */
};

struct pacer_spike {
	double peak, height;
	double time_left;     /* until it expires; 0 marks a free slot */
	double frames_since;  /* since its last occurrence */
	double period_frames; /* on average; 0 until it has been seen twice */
};

struct pacer_spikes {
	float bursts[PACER_HEIGHT_BINS]; /* decaying counts by height, four bins an octave */
	double frames;                   /* decays at the same rate */
	struct pacer_spike recorded[PACER_RECORDED_SPIKES];
};

/* Call once a frame, with the time since the last. */
void pacer_spikes_age(struct pacer_spikes *spikes, double elapsed);

void pacer_spikes_add(struct pacer_spikes *spikes, const struct pacer_burst *burst);

/* The padding that minimizes padding + miss_cost * the probability of a higher burst. */
double pacer_spikes_get_padding(const struct pacer_spikes *spikes, double miss_cost);

/* The lead that covers each recurring spike whose cost is at most miss_cost, or 0. */
double pacer_spikes_get_min_lead(const struct pacer_spikes *spikes, double mean_work_ns,
                                 double miss_cost);

/* Unlike fmin and fmax, these compile to one instruction. */
static inline double min_double(double a, double b)
{
	return a < b ? a : b;
}

static inline double max_double(double a, double b)
{
	return a > b ? a : b;
}
