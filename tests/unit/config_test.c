/* The configuration file, and the options that override it. */
#include "daemon/config/memory_limit.h"
#include "daemon/server.h"
#include "tests/support/suite.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPTIONS(...) ((const char *[]){ __VA_ARGS__, NULL })

static struct config config;
static struct error error;

static int load_config(const char *text, const char *const *extra_options)
{
	int fd = memfd_create("configuration", 0);
	static char path[32];
	char *argv[16] = { "framepaced", "--config", path };
	int argc = 3;
	struct options options;

	ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	while (extra_options && *extra_options)
		argv[argc++] = (char *)*extra_options++;
	config_finish(&config);

	int result = server_load_config(&(struct server){ .argc = argc, .argv = argv },
	                                LOAD_AT_LAUNCH, &options, &config, &error);
	close(fd);
	return result;
}

static void assert_config_loads(const char *text, const char *const *extra_options)
{
	ck_assert_msg(!load_config(text, extra_options), "%s", error.message);
}

static struct output_settings get_settings(const char *output)
{
	struct output_settings settings;

	config_get_output_settings(&config, output, &settings);
	return settings;
}

static const char *const equivalent_files[] = {
	"[daemon]\nconsole = 9\n[plane a b]\ncaution = 7\n",
	"\xef\xbb\xbf[daemon]\r\nconsole = 9\r\n\r\n[plane a b]\r\ncaution = 7",
	"# title\n\n [ Daemon ]\n\tConsole: 9 ; why\n[PLANE  a b ]\n  caution=7  \n",
	"[daemon]\nconsole = 9 # why\n[plane a b] # why\ncaution = 7\n",
	"[daemon]\ndevice = x\n\fconsole = 9\n\v[plane a b]\ncaution = 7\n",
};

START_TEST(accepts_syntax_variants)
{
	assert_config_loads(equivalent_files[_i], NULL);
	ck_assert_int_eq(config.console, 9);
	ck_assert_int_eq(config_find_plane_rule(&config, "a b")->caution, 7);
}
END_TEST

static const char *const invalid_files[][2] = {
	{ "console = 9\n", ":1: console is in no section" },
	{ "[demon]\nconsole = 9\n", ":2: console is in the unknown section [demon]" },
	{ "[daemon]\n\nconsol = 9\n", ":3: \"consol\" is not a known key" },
	{ "[daemon]\nconsole\n", ":2: expected [section]" },
	{ "[daemon]\nconsole = 64\n", ":2: console must be an integer from 0 to 63" },
	{ "[daemon]\nconnector = DP-1, dp-1\n", ":2: the connector dp-1 is listed twice" },
	{ "[daemon]\nconnector = a b c d e f g h i j k l m n o p q\n", ":2: list at most 16" },
	{ "[daemon]\rconsole = 9\r", ":1: lines end in a carriage return" },
	{ "[daemon]\ndevice = \"/dev/dri/card0\"\n", ":2: device has quotes" },
	{ "[daemon]\nconnector =\xc2\xa0VGA-1\n", "or a no-break space" },
	{ "[quotas]\nplanes = 1,000\n", ":2: planes must be an integer" },
	{ "[output]\nrotation = 45\n", ":2: \"45\" is not a known rotation" },
	{ "[output]\nexact = perhaps\n", ":2: exact must be yes or no" },
	{ "[output]\ngamma = 2,2\n", ":2: gamma must be" },
	{ "[output]\ngamma = 1:1\n", ":2: gamma must be" },
	{ "[output]\ngamma = 1:0:1\n", ":2: gamma must be" },
	{ "[output]\nposition = 1920\n", ":2: position must be" },
	{ "[plane a]\nrectangle = 10x10\n", ":2: rectangle must be" },
	{ "[plane \"a\"]\nuser = 0\n", ":2: [plane \"a\"] has quotes" },
	{ "[plane a]\nuser = no such user\n", ":2: there is no user" },
	{ "[plane a]\nfallback-image = /dev/null\n", ":2: cannot read the PNG image" },
};

START_TEST(reports_each_error_with_its_line_number)
{
	ck_assert_int_eq(load_config(invalid_files[_i][0], NULL), -EINVAL);
	ck_assert_msg(strstr(error.message, invalid_files[_i][1]), "the error is: %s",
	              error.message);
}
END_TEST

#define ALARM "[plane alarm]\nuser = 0\nrectangle = 1920x80+0+1000\n"

/* Each has the expected error of --check-config, or NULL if it passes. */
static const char *const combinations[][2] = {
	{ ALARM, NULL },
	{ ALARM "[output]\nmode = 1920x1080\n", NULL },
	{ ALARM "[output]\nmode = 1280x720\n", "1920x80+0+1000 of [plane alarm] is not all on" },
	{ ALARM "[output]\nmode = 25.175 640 656 752 800 480 490 492 525\n", "is not all on" },
	{ ALARM "[output]\nmode = 1920x1080\nrotation = 90\n", "is not all on" },
	{ ALARM "[output]\nmode = 1080x1920\nrotation = 270\n", NULL },
	{ ALARM "[output]\nmode = 1280x720\n[output DP-1]\nmode = 1920x1080\n", NULL },
	{ "[daemon]\nconnector = HDMI-A-1\n[output HDMI-1]\nrotation = 90\n", "has no effect" },
	{ "[output DP-1]\ndevice = /dev/dri/card1\n", "device under [output DP-1] has no effect" },
	{ "[output DP-1]\nport = DP-2\n", "add connector = DP-1 under [daemon]" },
	{ "[output DP-1]\nforced-on = yes\n", "forced-on under [output DP-1] has no effect" },
	{ "[daemon]\nconnector = DP-1\n[output DP-1]\nforced-on = yes\n", NULL },
	{ "[plane a]\nwhen-stale = fallback\n", "no fallback-image" },
	{ "[plane alarm] user = nobody\n", ":1: the text after the section's ]" },
	{ "\xef\xbb\xbf [daemon]console = 9", ":1: the text after the section's ]" },
	{ "[daemon]\n[plane a]b]\ncaution = 7\n", ":2: the text after the section's ]" },
	{ "[daemon]# a = b\n[quotas]\t; c\r\n[output] \r\n", NULL },
	{ "[plane caf\xe9]\nuser = 0\n", "is not UTF-8" },
	{ "[plane caf\xc3\xa9]\nuser = 0\n", NULL },
};

START_TEST(ineffective_setting_fails_check_but_not_start)
{
	const char *text = combinations[_i][0], *expected_error = combinations[_i][1];

	assert_config_loads(text, NULL);
	ck_assert_int_eq(load_config(text, OPTIONS("--check-config")),
	                 expected_error ? -EINVAL : 0);
	ck_assert_msg(!expected_error || strstr(error.message, expected_error), "the error is: %s",
	              error.message);
}
END_TEST

START_TEST(more_specific_setting_takes_precedence)
{
	static const char text[] = "[output dp-1]\nrotation = 90\nmode = 800x600\n"
				   "[output]\nrotation = 180\n";

	assert_config_loads(text, NULL);
	ck_assert_uint_eq(get_settings("DP-1").backend.rotation, FPX_ROTATE_90);
	ck_assert_uint_eq(get_settings("DP-2").backend.rotation, FPX_ROTATE_180);
	assert_config_loads(text, OPTIONS("--rotation", "270"));
	ck_assert_uint_eq(get_settings("DP-1").backend.rotation, FPX_ROTATE_270);
	ck_assert_uint_eq(get_settings("DP-1").backend.mode.width, 800);
}
END_TEST

START_TEST(outputs_keep_the_order_of_the_list)
{
	static const char text[] = "[daemon]\ndevice = one\nconnector = DP-2, right\n"
				   "connector = DP-1\n"
				   "[output right]\ndevice = two\nport = DP-1\nposition = -20+30\n"
				   "gamma = 1.5 1 0.5\n";
	struct connector_spec spec;

	assert_config_loads(text, NULL);
	ck_assert_int_eq(config_get_output_count(&config), 3);
	config_get_connector_spec(&config, 1, &spec);
	ck_assert_mem_eq(&spec, &((struct connector_spec){ "two", "right", "DP-1", true }),
	                 sizeof(spec));
	config_get_connector_spec(&config, 2, &spec);
	ck_assert_mem_eq(&spec, &((struct connector_spec){ "one", "DP-1", "", true }),
	                 sizeof(spec));
	ck_assert(get_settings("right").x == -20 && get_settings("right").y == 30);
	ck_assert_double_eq(get_settings("right").backend.gamma[2], 0.5);

	assert_config_loads(text, OPTIONS("--connector", "DP-1", "--connector", "DP-3"));
	ck_assert_int_eq(config_get_output_count(&config), 2);
	ck_assert_str_eq(config.connectors[0], "DP-1");
}
END_TEST

/* Uncomments the settings of the installed file, which must then be valid and equal the defaults.
 */
START_TEST(installed_file_lists_the_defaults)
{
	FILE *file = fopen("systemd/framepaced.conf", "re");
	static char text[8192];
	char line[256];
	struct config defaults;

	ck_assert_msg(file, "run this from the top of the tree");
	for (size_t length = 0; fgets(line, sizeof(line), file);)
		if (line[0] != '#' ||
		    (!strchr(" \n", line[1]) && !strstr(line, "user =") && !strstr(line, ".png")))
			length += snprintf(text + length, sizeof(text) - length, "%s",
			                   line + (line[0] == '#'));
	fclose(file);
	assert_config_loads(text, NULL);
	config_init(&defaults);
	ck_assert_ptr_nonnull(config_find_plane_rule(&config, "alarm"));
	ck_assert_int_eq(config.priority, defaults.priority);
	ck_assert_int_eq(config.console, defaults.console);
	ck_assert(config.detects_coupling && defaults.detects_coupling);
	ck_assert_mem_eq(&config.quotas, &defaults.quotas, sizeof(config.quotas));
}
END_TEST

START_TEST(default_memory_quota_is_a_third_of_the_memory)
{
	ck_assert_uint_eq(get_default_quota_megabytes(UINT64_C(900) << 20), 300);
	ck_assert_uint_eq(get_default_quota_megabytes(UINT64_C(64) << 30), 8192);
	assert_config_loads("", NULL);
	ck_assert_uint_eq(config.quotas.megabytes,
	                  get_default_quota_megabytes(get_available_memory_bytes()));
}
END_TEST

START_TEST(cgroup_limit_is_the_lowest_of_all_ancestors)
{
	static const char *const files[][2] = { { "cgroup", "1:name=x:/other\n0::/a/b\n" },
		                                { "memory.max", "9000\n" },
		                                { "a/memory.max", "5000\n" },
		                                { "a/b/memory.max", "max\n" } };
	char directory[] = "/tmp/framepace-cgroup.XXXXXX";

	ck_assert(mkdtemp(directory) && !chdir(directory));
	ck_assert(!mkdir("a", 0700) && !mkdir("a/b", 0700));
	ck_assert_uint_eq(read_cgroup_memory_limit("cgroup", "."), UINT64_MAX);
	for (int i = 0; i < COUNT(files); i++) {
		FILE *file = fopen(files[i][0], "w");

		ck_assert(file && fputs(files[i][1], file) >= 0 && !fclose(file));
	}
	ck_assert_uint_eq(read_cgroup_memory_limit("cgroup", "."), 5000);
	for (int i = 0; i < COUNT(files); i++)
		unlink(files[i][0]);
	ck_assert(!rmdir("a/b") && !rmdir("a") && !rmdir(directory));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, accepts_syntax_variants, 0, COUNT(equivalent_files));
	tcase_add_loop_test(tests, reports_each_error_with_its_line_number, 0,
	                    COUNT(invalid_files));
	tcase_add_loop_test(tests, ineffective_setting_fails_check_but_not_start, 0,
	                    COUNT(combinations));
	tcase_add_test(tests, more_specific_setting_takes_precedence);
	tcase_add_test(tests, outputs_keep_the_order_of_the_list);
	tcase_add_test(tests, installed_file_lists_the_defaults);
	tcase_add_test(tests, default_memory_quota_is_a_third_of_the_memory);
	tcase_add_test(tests, cgroup_limit_is_the_lowest_of_all_ancestors);
}
