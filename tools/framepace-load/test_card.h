/*
 * The image of framepace-load: the plane's name and rate, and a marker that moves along a track. A
 * frame redraws only what changed in its buffer and never reads it, so the cost is independent of
 * the plane's size.
 */
#pragma once

#include "protocol/wire/limits.h"

#include <framepace.h>

#define TEST_CARD_DAMAGE_COUNT 3

/* The parts of the image that change between frames. */
struct test_card_state {
	int64_t marker_x;
	int64_t centihertz; /* 0 before the first frame */
};

struct test_card {
	const char *name;
	double hue;
	int64_t width, height;
	int64_t scale; /* pixels for each layout unit */
	struct test_card_state buffer_states[MAX_BUFFERS], last_state;
};

void test_card_init(struct test_card *card, const char *name, uint32_t width, uint32_t height);

/* Draws the static parts. Call it once for each buffer. */
void test_card_draw_background(const struct test_card *card, struct fpx_buffer *buffer);

/* Returns the number of rectangles that differ from the previous frame, or 0 for full damage. */
uint32_t test_card_draw_frame(struct test_card *card, struct fpx_buffer *buffer,
                              const struct fpx_frame *frame,
                              struct fpx_rect damage[TEST_CARD_DAMAGE_COUNT]);
