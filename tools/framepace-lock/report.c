#include "tools/framepace-lock/report.h"

#include "tools/common/json.h"
#include "tools/common/tool.h"
#include "tools/framepace-lock/audit.h"

#include <string.h>

void report_totals(struct cluster *cluster, bool is_final)
{
	int members = 0;

	for (int i = 0; i < cluster->count; i++)
		members += !cluster->channels[i]->is_dropped &&
		           !cluster->channels[i]->is_rejoining &&
		           channel_is_member(cluster->channels[i], cluster->audited_frame);
	cluster_emit_event(
		cluster, is_final ? "summary" : "status", cluster->channels[0],
		"{sI si sI sI sI sI sI sI}", "frame", (json_int_t)cluster->audited_frame, "members",
		members, "transit_us", (json_int_t)(cluster_get_network_ns(cluster) / MICROSECOND),
		"votes", (json_int_t)cluster->votes, "lost_votes", (json_int_t)cluster->lost_votes,
		"late_votes", (json_int_t)cluster->late_votes, "split_frames",
		(json_int_t)cluster->split_frames, "uncertain_frames",
		(json_int_t)cluster->uncertain_frames);
}

static const char *describe_rejection(const char *reason)
{
	if (!strcmp(reason, "other-group"))
		return "its --group differs";
	if (!strcmp(reason, "other-rate"))
		return "its display has a different refresh rate";
	return "another node has its name";
}

static void log_split(const json_t *event, const char *channel_name)
{
	double first = json_get_number(event, "first");
	double count = json_get_number(event, "last") - first + 1;

	print_error("%.0f frame%s from %.0f %s split (%s): %s %s", count, count == 1 ? "" : "s",
	            first, json_get_boolean(event, "certain") ? "did" : "may have",
	            json_get_string(event, "cause"), channel_name,
	            get_cause_description(json_get_string(event, "cause")));
}

static void log_event(const json_t *event)
{
	const char *kind = json_get_string(event, "event");
	double frame = json_get_number(event, "frame");
	char channel_name[2 * MAX_NAME_BYTES + 2];

	snprintf(channel_name, sizeof(channel_name), "%s/%s", json_get_string(event, "node"),
	         json_get_string(event, "output"));
	if (!strcmp(kind, "split"))
		log_split(event, channel_name);
	else if (!strcmp(kind, "refused"))
		print_error("%s is refused: %s", channel_name,
		            describe_rejection(json_get_string(event, "reason")));
	else if (!strcmp(kind, "clocks-disagree"))
		print_error("the clock of %s is %+.3f s from this node's, so its votes do not "
		            "count; check "
		            "time synchronisation and the TAI offset on both",
		            channel_name, json_get_number(event, "ahead_us") / 1e6);
	else if (!strcmp(kind, "clocks-agree"))
		print_error("the clock of %s agrees with this node's again", channel_name);
	else if (!strcmp(kind, "jumped"))
		print_error("the frame number jumped from %.0f to %.0f, so this node joins again",
		            json_get_number(event, "first"), frame);
	else if (!strcmp(kind, "summary"))
		print_error(
			"%.0f frames split and %.0f may have; of %.0f votes, %.0f were lost and "
			"%.0f late",
			json_get_number(event, "split_frames"),
			json_get_number(event, "uncertain_frames"), json_get_number(event, "votes"),
			json_get_number(event, "lost_votes"), json_get_number(event, "late_votes"));
	else if (strcmp(kind, "status") != 0)
		print_error("%s %s%s at frame %.0f", channel_name,
		            strcmp(kind, "dropped") ? "" : "was ", kind, frame);
}

void report_print(const json_t *event, bool as_json)
{
	log_event(event);
	if (!as_json)
		return;
	json_dumpf(event, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
	putchar('\n');
	fflush(stdout);
}
