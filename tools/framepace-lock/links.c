#include "tools/framepace-lock/links.h"

#include "protocol/timing/epoch.h"
#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/tool.h"

#include <errno.h>
#include <unistd.h>

static struct fpx_plane_info get_link_info(const struct link *link)
{
	struct fpx_plane_info info = { .size = sizeof(info) };

	fpx_plane_get_info(link->plane, &info);
	return info;
}

static struct epoch_state get_link_rate(const struct link *link)
{
	struct fpx_plane_info info = get_link_info(link);
	struct epoch epoch = { 0 };

	if (info.nominal_numerator && info.nominal_denominator)
		epoch_start(&epoch,
		            (double)info.nominal_numerator / (double)info.nominal_denominator);
	return epoch.state;
}

struct epoch_state links_get_rate(const struct links *links)
{
	return get_link_rate(&links->each[0]);
}

static int add_link(struct links *links, const struct options *options, const char *output)
{
	struct link *link = &links->each[links->count];
	struct fpx_plane_options plane_options = {
		.size = sizeof(plane_options),
		.flags = FPX_PLANE_CLOCK_ONLY | FPX_PLANE_GROUP_LINK | FPX_PLANE_GROUP_OPEN,
		.output = output,
		.group = options->group,
		.group_deadline_ms = options->deadline_ns / MILLISECOND,
	};
	char name[MAX_NAME_BYTES];

	snprintf(name, sizeof(name), "framepace-lock-%d-%d", getpid(), links->count);

	int error = fpx_plane_create(links->display, name, &plane_options, &link->plane);
	if (error) {
		print_error("%s", fpx_last_error());
		return error;
	}
	links->count++;
	snprintf(link->output, sizeof(link->output), "%s", get_link_info(link).output);

	struct epoch_state rate = get_link_rate(link), first = links_get_rate(links);
	if (rate.numerator == first.numerator && rate.denominator == first.denominator)
		return 0;
	print_error("%s and %s have different refresh rates; choose the group's with --output",
	            links->each[0].output, link->output);
	return -EINVAL;
}

static int link_every_output(struct links *links, const struct options *options)
{
	struct daemon daemon = { 0 };
	json_t *outputs = daemon_open(&daemon) == 0 ? daemon_read_outputs(&daemon, NULL) : NULL;
	int error = outputs ? 0 : -ENODEV;

	for (size_t i = 0; !error && i < json_array_size(outputs) && i < MAX_OUTPUTS; i++)
		error = add_link(links, options,
		                 json_get_string(json_array_get(outputs, i), "Name"));
	json_decref(outputs);
	daemon_close(&daemon);
	return error;
}

int links_open(struct links *links, const struct options *options)
{
	int error = fpx_display_open(NULL, &links->display);

	if (error)
		print_error("%s", fpx_last_error());
	else if (!options->output_count)
		error = link_every_output(links, options);
	for (int i = 0; !error && i < options->output_count; i++)
		error = add_link(links, options, options->outputs[i]);
	return error;
}

void links_close(struct links *links)
{
	for (int i = 0; i < links->count; i++)
		fpx_plane_destroy(links->each[i].plane);
	fpx_display_close(links->display);
}
