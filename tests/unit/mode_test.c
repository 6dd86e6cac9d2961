/* Mode parsing and selection. */
#include "daemon/types/mode.h"
#include "tests/support/suite.h"

#include <errno.h>
#include <string.h>

#define HD(kilohertz, total_width, mode_type)                                                      \
	{                                                                                          \
		.clock = (kilohertz), .hdisplay = 1920, .htotal = (total_width), .vdisplay = 1080, \
		.vtotal = 1125, .type = (mode_type)                                                \
	}

enum {
	HZ_60,
	HZ_59_94,
	HZ_24,
	HZ_23_976,
	HZ_50,
	INTERLACED_60,
};

static const drmModeModeInfo television_modes[] = {
	[HZ_60] = HD(148500, 2200, DRM_MODE_TYPE_PREFERRED),
	[HZ_59_94] = HD(148352, 2200, 0),
	[HZ_24] = HD(74250, 2750, 0),
	[HZ_23_976] = HD(74176, 2750, 0),
	[HZ_50] = HD(148500, 2640, 0),
	[INTERLACED_60] = { .clock = 74250,
	                    .hdisplay = 1920,
	                    .htotal = 2200,
	                    .vdisplay = 1080,
	                    .vtotal = 1125,
	                    .flags = DRM_MODE_FLAG_INTERLACE },
};

static struct error error;

static struct mode_request parse_mode(const char *text)
{
	struct mode_request request;

	ck_assert_msg(!mode_parse(text, &request, &error), "%s", error.message);
	return request;
}

static const struct {
	const char *text;
	uint32_t width, height;
	struct ratio hertz;
} valid_modes[] = {
	{ "Preferred", 0, 0, { 0, 0 } },
	{ "1920X1080", 1920, 1080, { 0, 0 } },
	{ "1280x720@59.94Hz", 1280, 720, { 2997, 50 } },
	{ "1920x1080@24000/1001", 1920, 1080, { 24000, 1001 } },
	{ "25.2 640 656 752 800 480 490 492 525 -HSync -vsync", 640, 480, { 60, 1 } },
	{ "74.25 1920 2008 2052 2200 1080 1084 1094 1125 interlace", 1920, 1080, { 60, 1 } },
};

START_TEST(a_mode_is_parsed_exactly)
{
	struct mode_request request = parse_mode(valid_modes[_i].text);

	ck_assert_uint_eq(request.width, valid_modes[_i].width);
	ck_assert_uint_eq(request.height, valid_modes[_i].height);
	ck_assert_mem_eq(&request.hertz, &valid_modes[_i].hertz, sizeof(request.hertz));
}
END_TEST

static const char *const invalid_modes[][2] = {
	{ "", "is not a mode" },
	{ "1920", "is not a mode" },
	{ "1920x1080@", "is not a mode" },
	{ "1920x1080@59,94", "is not a mode" },
	{ "1920x1080@60/0", "is not a mode" },
	{ "4294969216x1080", "is not a mode" },
	{ "25.2 640 600 752 800 480 490 492 525", "is not a mode" },
	{ "25.2 640 656 752 800 480 490 492 525 sideways", "is not a mode" },
	{ "0x1080", "sides of 1 to" },
	{ "20000x1080", "sides of 1 to" },
	{ "1920x1080@0", "rate of 1 to" },
	{ "1920x1080@5994", "rate of 1 to" },
};

START_TEST(an_invalid_mode_is_rejected)
{
	struct mode_request request;

	ck_assert_int_eq(mode_parse(invalid_modes[_i][0], &request, &error), -EINVAL);
	ck_assert_msg(strstr(error.message, invalid_modes[_i][1]), "unexpected error message: %s",
	              error.message);
}
END_TEST

static const struct {
	const char *text;
	int mode_count, expected_index;
} selections[] = {
	{ "preferred", COUNT(television_modes), HZ_60 },
	{ "1920x1080", COUNT(television_modes), HZ_60 },
	{ "1920x1080@60", COUNT(television_modes), HZ_60 },
	{ "1920x1080@59.94", COUNT(television_modes), HZ_59_94 },
	{ "1920x1080@24000/1001", COUNT(television_modes), HZ_23_976 },
	{ "1920x1080@24", COUNT(television_modes), HZ_24 },
	{ "1920x1080@25", COUNT(television_modes), HZ_50 },
	/* Without a 24 Hz mode, selects the one that gives 3:2 pulldown. */
	{ "1920x1080@24000/1001", HZ_59_94 + 1, HZ_59_94 },
	{ "1920x1080@24", HZ_59_94 + 1, HZ_60 },
};

START_TEST(the_mode_with_minimum_judder_is_selected)
{
	struct mode_request request = parse_mode(selections[_i].text);
	drmModeModeInfo selected;

	ck_assert_int_eq(mode_choose(&request, television_modes, selections[_i].mode_count,
	                             &selected, &error),
	                 0);
	ck_assert_mem_eq(&selected, &television_modes[selections[_i].expected_index],
	                 sizeof(selected));
}
END_TEST

START_TEST(an_unavailable_mode_lists_the_available_ones)
{
	struct mode_request request = parse_mode("1920x1080@75");
	drmModeModeInfo selected;

	ck_assert_int_eq(
		mode_choose(&request, television_modes, COUNT(television_modes), &selected, &error),
		-EINVAL);
	ck_assert_ptr_nonnull(strstr(error.message, "1920x1080@59.94, 1920x1080@24,"));
}
END_TEST

START_TEST(blanking_time_is_computed_from_vtotal)
{
	ck_assert_int_eq(mode_get_blanking_ns(&television_modes[HZ_60]), 666667);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_mode_is_parsed_exactly, 0, COUNT(valid_modes));
	tcase_add_loop_test(tests, an_invalid_mode_is_rejected, 0, COUNT(invalid_modes));
	tcase_add_loop_test(tests, the_mode_with_minimum_judder_is_selected, 0, COUNT(selections));
	tcase_add_test(tests, an_unavailable_mode_lists_the_available_ones);
	tcase_add_test(tests, blanking_time_is_computed_from_vtotal);
}
