#include "daemon/util/log.h"

#include "protocol/util/system_clock.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#define WINDOW_NS (60 * SECOND)
#define LINES_PER_WINDOW 20

static int max_stderr_priority = LOG_WARNING;

void log_enable_verbose(void)
{
	max_stderr_priority = LOG_INFO;
}

/* JOURNAL_STREAM is inherited, so it must match the device and inode of stderr. */
static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat file;
	char stderr_id[48];

	if (!stream || fstat(STDERR_FILENO, &file) < 0)
		return false;
	snprintf(stderr_id, sizeof(stderr_id), "%llu:%llu", (unsigned long long)file.st_dev,
	         (unsigned long long)file.st_ino);
	return !strcmp(stream, stderr_id);
}

static bool consume_rate_limit(struct log_site *site)
{
	int64_t now_ns = get_time_ns();

	if (!site->written_count || now_ns - site->window_start_ns > WINDOW_NS) {
		site->window_start_ns = now_ns;
		site->written_count = 0;
	}
	if (site->written_count < LINES_PER_WINDOW) {
		site->written_count++;
		return true;
	}
	site->suppressed_count++;
	return false;
}

void log_write(struct log_site *site, int priority, enum fault_source source, const char *format,
               ...)
{
	static const char *const source_names[] = { "nobody", "client", "driver", "setup" };
	char text[1024];
	va_list arguments;

	if (!consume_rate_limit(site))
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text) - 48, format, arguments);
	va_end(arguments);
	for (char *cursor = text; *cursor; cursor++)
		if ((unsigned char)*cursor < ' ' || *cursor == 0x7f)
			*cursor = '?';
		else if ((unsigned char)*cursor == 0xc2 && (unsigned char)cursor[1] < 0xa0 &&
		         cursor[1])
			cursor[0] = cursor[1] = '?'; /* C1 controls, U+0080 to U+009F */
	if (site->suppressed_count)
		sprintf(text + strlen(text), " (%u similar messages suppressed)",
		        site->suppressed_count);
	site->suppressed_count = 0;

	if (stderr_is_journal())
		sd_journal_send("MESSAGE=%s", text, "PRIORITY=%d", priority, "FRAMEPACE_FAULT=%s",
		                source_names[source], NULL);
	else if (priority <= max_stderr_priority)
		fprintf(stderr, "framepaced: %s\n", text);
}
