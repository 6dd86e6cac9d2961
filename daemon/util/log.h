/* Logs to the journal under systemd, and otherwise to stderr. A frame thread must not log. */
#pragma once

#include <syslog.h>

enum fault_source {
	FAULT_SOURCE_NONE,
	FAULT_SOURCE_CLIENT,
	FAULT_SOURCE_DRIVER,
	FAULT_SOURCE_SETUP,
};

/* Rate-limited per call site. Replaces control characters, so client strings are safe to pass. */
#define log_line(priority, source, ...)                                                            \
	do {                                                                                       \
		static struct log_site site;                                                       \
		log_write(&site, (priority), (source), __VA_ARGS__);                               \
	} while (0)

struct log_site {
	long long window_start_ns;
	unsigned written_count, suppressed_count;
};

void log_write(struct log_site *site, int priority, enum fault_source source, const char *format,
               ...) __attribute__((format(printf, 4, 5)));

/* Prints LOG_INFO messages to stderr too. The journal receives every priority regardless. */
void log_enable_verbose(void);
