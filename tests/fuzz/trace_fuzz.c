/* Every input yields frames or an error message, and no text contains control characters. */
#include "tests/fuzz/fuzz.h"
#include "tools/framepacectl/replay/load.h"

static void check_printable(const char *text)
{
	for (const unsigned char *cursor = (const unsigned char *)text; *cursor; cursor++)
		require(*cursor >= ' ' && *cursor != 0x7f);
}

static void check_read(const uint8_t *data, size_t size, struct trace_options options)
{
	struct trace trace;

	if (trace_read(&trace, (const char *)data, size, options)) {
		require(trace.error.message[0]);
		check_printable(trace.error.message);
	} else {
		require(trace.frames > 0);
		for (size_t i = 0; i < trace.frames; i++)
			require(trace.work_us[i] >= 0);
		for (size_t i = 0; i < trace.process_count; i++)
			check_printable(trace.processes[i].name);
		for (int i = 0; i < trace.note_count; i++)
			check_printable(trace.notes[i]);
		check_printable(trace.column);
	}
	trace_finish(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_read(data, size, (struct trace_options){ 0 });
	check_read(data, size, (struct trace_options){ .process = "7", .column = "work" });
	check_read(data, size, (struct trace_options){ .unit = UNIT_FPS });
	check_read(data, size, (struct trace_options){ .value_type = VALUES_TIMESTAMPS });
	return 0;
}
