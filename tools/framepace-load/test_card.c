#include "tools/framepace-load/test_card.h"

#include "tools/framepace-load/font.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The layout, in units of card->scale pixels from the top left of a card centered in the plane. */
#define CARD_WIDTH 64
#define CARD_HEIGHT 40
#define NAME_TOP 4
#define NAME_WIDTH 56
#define RATE_TOP 16
#define TRACK_TOP 29
#define TRACK_HEIGHT 6
#define TRACK_MARGIN 4
#define MARKER_WIDTH 2
#define GLYPH_ADVANCE (FONT_WIDTH + 1)

#define ANIMATION_PERIOD_NS (2 * SECOND)
#define WHITE 0xffffffu

/* `hue` is from 0 to 6; `saturation` and `value` are from 0 to 1. */
static uint32_t hsv_to_rgb(double hue, double saturation, double value)
{
	uint32_t rgb = 0;

	for (int channel = 5; channel > 0; channel -= 2) {
		double angle = fmod(channel + hue, 6);
		double attenuation = fmax(0, fmin(1, fmin(angle, 4 - angle)));

		rgb = rgb << 8 | (uint32_t)lround(255 * value * (1 - saturation * attenuation));
	}
	return rgb;
}

static uint32_t get_background_color(const struct test_card *card)
{
	return hsv_to_rgb(card->hue, 0.65, 0.50);
}

static uint32_t get_track_color(const struct test_card *card)
{
	return hsv_to_rgb(card->hue, 0.70, 0.22);
}

/* Clips a rectangle to the plane, which may be smaller than the layout. */
static struct fpx_rect make_clipped_rect(const struct test_card *card, int64_t x, int64_t y,
                                         int64_t width, int64_t height)
{
	int64_t left = clamp64(x, 0, card->width), top = clamp64(y, 0, card->height);

	return (struct fpx_rect){
		.x = left,
		.y = top,
		.width = clamp64(x + width, left, card->width) - left,
		.height = clamp64(y + height, top, card->height) - top,
	};
}

static void fill_rect(struct fpx_buffer *buffer, struct fpx_rect area, uint32_t rgb)
{
	size_t stride = fpx_buffer_stride(buffer) / sizeof rgb;
	uint32_t *row = (uint32_t *)fpx_buffer_pixels(buffer) + area.y * stride + area.x;

	for (uint32_t y = 0; y < area.height; y++, row += stride) {
		for (uint32_t x = 0; x < area.width; x++)
			row[x] = rgb;
	}
}

static int64_t layout_to_y(const struct test_card *card, int layout_y)
{
	return (card->height - CARD_HEIGHT * card->scale) / 2 + layout_y * card->scale;
}

/* Draws `text` centered, at the largest scale that fits in NAME_WIDTH. */
static void draw_text_line(const struct test_card *card, struct fpx_buffer *buffer,
                           const char *text, int top, uint32_t rgb)
{
	int64_t columns = (int64_t)strlen(text) * GLYPH_ADVANCE - 1;
	int64_t scale = clamp64(NAME_WIDTH * card->scale / columns, 1, card->scale);
	int64_t x = (card->width - columns * scale) / 2;
	int64_t y = layout_to_y(card, top + FONT_HEIGHT) - FONT_HEIGHT * scale;

	for (; *text; text++, x += GLYPH_ADVANCE * scale) {
		for (int i = 0; i < FONT_WIDTH * FONT_HEIGHT; i++) {
			int column = i % FONT_WIDTH, row = i / FONT_WIDTH;

			if (font_is_pixel_set(*text, column, row))
				fill_rect(buffer,
				          make_clipped_rect(card, x + column * scale,
				                            y + row * scale, scale, scale),
				          rgb);
		}
	}
}

static struct fpx_rect get_rate_rect(const struct test_card *card)
{
	int64_t width = CARD_WIDTH * card->scale;

	return make_clipped_rect(card, (card->width - width) / 2, layout_to_y(card, RATE_TOP),
	                         width, FONT_HEIGHT * card->scale);
}

static struct fpx_rect get_track_rect(const struct test_card *card, int64_t x, int64_t width)
{
	return make_clipped_rect(card, x, layout_to_y(card, TRACK_TOP), width,
	                         TRACK_HEIGHT * card->scale);
}

static struct fpx_rect get_marker_rect(const struct test_card *card,
                                       const struct test_card_state *state)
{
	return get_track_rect(card, state->marker_x, MARKER_WIDTH * card->scale);
}

void test_card_init(struct test_card *card, const char *name, uint32_t width, uint32_t height)
{
	uint32_t hash = 0;

	/* Multiplying by the golden ratio gives similar names distant hues. */
	for (const char *byte = name; *byte; byte++)
		hash = (hash + (unsigned char)*byte) * 2654435769u;
	*card = (struct test_card){
		.name = name,
		.hue = 6.0 * hash / UINT32_MAX,
		.width = width,
		.height = height,
		.scale = clamp64(min64(width / CARD_WIDTH, height / CARD_HEIGHT), 1, 10),
	};
}

void test_card_draw_background(const struct test_card *card, struct fpx_buffer *buffer)
{
	int64_t margin = TRACK_MARGIN * card->scale;

	fill_rect(buffer, make_clipped_rect(card, 0, 0, card->width, card->height),
	          get_background_color(card));
	fill_rect(buffer, make_clipped_rect(card, 0, 0, card->width, card->scale),
	          hsv_to_rgb(card->hue, 0.6, 0.9));
	fill_rect(buffer, get_track_rect(card, margin, card->width - 2 * margin),
	          get_track_color(card));
	draw_text_line(card, buffer, card->name, NAME_TOP, WHITE);
}

/* marker_x depends only on display_ns, so the markers of all planes move in sync. */
static struct test_card_state get_frame_state(const struct test_card *card,
                                              const struct fpx_frame *frame)
{
	int64_t travel = max64(card->width - (2 * TRACK_MARGIN + MARKER_WIDTH) * card->scale, 0);

	return (struct test_card_state){
		.marker_x = TRACK_MARGIN * card->scale +
		            frame->display_ns % ANIMATION_PERIOD_NS * travel / ANIMATION_PERIOD_NS,
		.centihertz = llround(100.0 * SECOND / frame->interval_ns),
	};
}

uint32_t test_card_draw_frame(struct test_card *card, struct fpx_buffer *buffer,
                              const struct fpx_frame *frame,
                              struct fpx_rect damage[TEST_CARD_DAMAGE_COUNT])
{
	struct test_card_state *buffer_state = &card->buffer_states[fpx_buffer_index(buffer)];
	struct test_card_state state = get_frame_state(card, frame), previous = card->last_state;

	if (buffer_state->centihertz != state.centihertz) {
		char rate[32];

		snprintf(rate, sizeof rate, "%g fps", state.centihertz / 100.0);
		fill_rect(buffer, get_rate_rect(card), get_background_color(card));
		draw_text_line(card, buffer, rate, RATE_TOP, hsv_to_rgb(card->hue, 0.35, 1));
	}
	if (buffer_state->centihertz != 0)
		fill_rect(buffer, get_marker_rect(card, buffer_state), get_track_color(card));
	fill_rect(buffer, get_marker_rect(card, &state), WHITE);
	*buffer_state = card->last_state = state;

	damage[0] = get_marker_rect(card, &previous);
	damage[1] = get_marker_rect(card, &state);
	damage[2] = get_rate_rect(card);
	if (previous.centihertz == 0 || card->width < CARD_WIDTH || card->height < CARD_HEIGHT)
		return 0;
	return previous.centihertz == state.centihertz ? 2 : 3;
}
