/* The names of the public enums' values, for the library and for D-Bus. */
#include "protocol/include/framepace-types.h"

#include <stddef.h>

#define NAME_OF(value, ...)                                                                        \
	static const char *const names[] = { __VA_ARGS__ };                                        \
	return (value) < sizeof(names) / sizeof(names[0]) && names[value] ? names[value] : "unknown"

const char *fpx_frame_result_name(uint32_t result)
{
	NAME_OF(result, NULL, "shown", "late", "torn", "replaced", "not shown");
}

const char *fpx_reason_name(uint32_t reason)
{
	NAME_OF(reason, "none", "output off", "refused", "abandoned", "daemon restarted",
	        "fence failed", "too late", "taken over", "invalid");
}

const char *fpx_miss_cause_name(uint32_t cause)
{
	NAME_OF(cause, "none", "client woke late", "client cpu", "fence", "no free buffer",
	        "daemon", "driver", "group", "composition");
}

const char *fpx_placement_name(uint32_t placement)
{
	NAME_OF(placement, "hidden", "direct", "out of hardware planes", "between composed planes",
	        "memory cannot be scanned out", "format not supported", "scaling not supported",
	        "rotation not supported", "alpha not supported", "layout refused by the device");
}

const char *fpx_time_source_name(uint32_t source)
{
	NAME_OF(source, NULL, "hardware", "model", "stand-in", "virtual");
}

const char *fpx_phase_name(uint32_t phase)
{
	NAME_OF(phase, "paced", "float", "lock", "free-run", "limit");
}
