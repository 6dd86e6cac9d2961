#include "tools/framepacectl/replay/columns.h"

#include "protocol/util/macros.h"
#include "tools/framepacectl/table/cell_text.h"

#include <string.h>

#define MAX_SYNONYMS 16

/* In order of preference. Each list ends with NULL. */
static const char *const synonyms[COLUMN_ROLE_COUNT][MAX_SYNONYMS] = {
	[COLUMN_WORK] = { "MsWork" },
	[COLUMN_FRAME_TIME] = { "FrameTime", "FrameTimes", "category_frame_time", "frame_ms",
	                        "frame_us", "FrameDuration", "FrameInterval", "FrameIntervals",
	                        "DeltaTime", "Delta", "dt" },
	[COLUMN_GPU_BUSY] = { "MsGPUBusy", "msGPUActive", "GPUBusy", "GpuActive" },
	[COLUMN_BETWEEN_PRESENTS] = { "MsBetweenPresents" },
	[COLUMN_ZONE_TIME] = { "exec_time_ns" },
	[COLUMN_APPLICATION] = { "Application" },
	[COLUMN_PID] = { "ProcessID" },
	[COLUMN_RESULT] = { "Result" },
	[COLUMN_SYNC_INTERVAL] = { "SyncInterval" },
	[COLUMN_INTERVAL] = { "MsInterval" },
	[COLUMN_FPS] = { "fps", "Framerate" },
	[COLUMN_TIME] = { "elapsed", "ElapsedTime", "Timestamp", "Timestamps", "Time", "t", "vbl",
	                  "VBLTimestamp", "FlipTime", "FlipTimes", "FlipTimestamp", "Second" },
	[COLUMN_FRAME_NUMBER] = { "Frame", "FrameNumber", "FrameIndex", "FrameCount", "Index" },
};

static const struct {
	const char *name;
	const char *marker_column; /* a column that only this format has */
} formats[] = {
	[FORMAT_GENERIC] = { "table", NULL },
	[FORMAT_AFTERBURNER] = { "MSI Afterburner", NULL },
	[FORMAT_GODOT] = { "Godot profiler", "category_frame_time" },
	[FORMAT_MANGOHUD] = { "MangoHud", NULL },
	[FORMAT_TRACY] = { "Tracy", "ns_since_start" },
	[FORMAT_UNITY] = { "Unity Profile Analyzer", "Time from first frame (ms)" },
	[FORMAT_UNREAL] = { "Unreal CSV profiler", "GameThreadTime" },
	[FORMAT_FRAMEPACE] = { "framepace", "MsWork" },
	[FORMAT_CAPFRAMEX] = { "CapFrameX CSV", NULL },
	[FORMAT_FRAMEVIEW] = { "FrameView", "Render Queue Depth" },
	[FORMAT_OCAT] = { "OCAT", "Motherboard" },
	[FORMAT_PRESENTMON_1] = { "PresentMon 1", NULL },
	[FORMAT_PRESENTMON_2] = { "PresentMon 2", "PresentRuntime" },
};

/* For a role that is a time, accepts a unit after the synonym, as in "Frame time (ms)". */
static bool matches_synonym(const char *name, const char *synonym, enum column_role role)
{
	const char *suffix = skip_name_prefix(name, synonym);

	if (!suffix)
		return false;
	if (is_same_name(name, synonym))
		return true;

	const char *after_preposition = skip_name_prefix(suffix, "in");

	return (role < WORK_ROLE_COUNT || role == COLUMN_TIME) &&
	       unit_parse(after_preposition ? after_preposition : suffix);
}

bool column_has_role(const char *name, enum column_role role, const char *selected)
{
	if (role == COLUMN_SELECTED)
		return selected && is_same_name(name, selected);
	for (const char *const *synonym = synonyms[role]; *synonym; synonym++) {
		if (matches_synonym(name, *synonym, role))
			return true;
	}
	return false;
}

int find_column(const struct row *header, enum column_role role, const char *selected)
{
	if (role == COLUMN_SELECTED)
		return selected ? row_find_column(header, selected) : -1;
	for (const char *const *synonym = synonyms[role]; *synonym; synonym++) {
		for (int i = 0; i < header->count; i++) {
			if (matches_synonym(header->cells[i], *synonym, role))
				return i;
		}
	}
	return -1;
}

const char *get_selection_reason(enum column_role role)
{
	static const char *const reasons[WORK_ROLE_COUNT] = {
		[COLUMN_SELECTED] = "named by --column",
		[COLUMN_WORK] = "the time from waking until the frame was ready",
		[COLUMN_FRAME_TIME] = "the time of the whole frame",
		[COLUMN_GPU_BUSY] = "unlike the time between presents, it excludes waiting",
		[COLUMN_BETWEEN_PRESENTS] = "no column has the frame time or the GPU time",
		[COLUMN_ZONE_TIME] = "the duration of the zone",
	};

	return reasons[role];
}

struct series_metadata get_column_metadata(const char *name, enum table_format format)
{
	struct series_metadata metadata = { .unit = unit_find_in_name(name),
		                            .unit_reason = "stated in the column's name" };

	if (!metadata.unit && (is_present_log(format) || format == FORMAT_GODOT)) {
		metadata.unit = format == FORMAT_GODOT ? UNIT_S : UNIT_MS;
		metadata.unit_reason = "defined by the format";
	}
	if (column_has_role(name, COLUMN_FRAME_TIME, NULL) ||
	    column_has_role(name, COLUMN_BETWEEN_PRESENTS, NULL))
		metadata.quantity = QUANTITY_FRAME_TIME;
	else if (column_has_role(name, COLUMN_TIME, NULL))
		metadata.quantity = QUANTITY_TIME;
	else if (column_has_role(name, COLUMN_WORK, NULL) ||
	         (metadata.unit && column_has_role(name, COLUMN_GPU_BUSY, NULL)))
		metadata.quantity = QUANTITY_WORK;
	return metadata;
}

static bool has_column(const struct row *header, const char *name)
{
	return row_find_column(header, name) >= 0;
}

enum table_format detect_table_format(const struct row *header)
{
	for (size_t format = 0; format < ARRAY_LENGTH(formats); format++) {
		if (formats[format].marker_column &&
		    has_column(header, formats[format].marker_column))
			return format;
	}
	/* Each Afterburner row starts with a record type, 02 for the header, and a time of day. */
	if (is_one_of(header->cells[0], (const char *const[]){ "02", "2", NULL }) &&
	    strchr(row_get_cell(header, 1), ':'))
		return FORMAT_AFTERBURNER;
	if (has_column(header, "frametime") &&
	    (row_find_column(header, "fps") == 0 ||
	     (has_column(header, "fps") && has_column(header, "elapsed"))))
		return FORMAT_MANGOHUD;
	if (has_column(header, "MsFlipDelay") ||
	    (has_column(header, "Application") && has_column(header, "FrameTime")))
		return FORMAT_PRESENTMON_2;
	return has_column(header, "Application") && has_column(header, "MsBetweenPresents")
	               ? FORMAT_PRESENTMON_1
	               : FORMAT_GENERIC;
}

const char *get_format_name(enum table_format format)
{
	return formats[format].name;
}
