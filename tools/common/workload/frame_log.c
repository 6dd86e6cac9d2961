#include "tools/common/workload/frame_log.h"

#include "tools/common/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

FILE *frame_log_open(const char *path)
{
	/* A large buffer, so that few frames include a write() call. */
	static char buffer[256 * 1024];
	FILE *log = fopen(path, "we");

	if (!log) {
		print_error("cannot write %s: %s", path, strerror(errno));
		return NULL;
	}
	setvbuf(log, buffer, _IOFBF, sizeof buffer);
	fputs("frame,warmup,token,result,reason,miss_cause,skipped,waited_late,period,offset_us,"
	      "target_refresh,flip_refresh,crtc_sequence,interval_ns,origin_ns,wait_return_ns,"
	      "buffer_wait_ns,ready_ns,deadline_ns,margin_ns,display_ns,flip_ns\n",
	      log);
	return log;
}

void frame_log_add(FILE *log, const struct job *job, const struct fpx_frame_statistics *statistics)
{
	const int64_t numbers[] = {
		job->frame.skipped,         (job->frame.flags & FPX_FRAME_WAITED_LATE) != 0,
		statistics->period,         statistics->offset_us,
		job->frame.refresh,         statistics->flip_refresh,
		statistics->crtc_sequence,  job->frame.interval_ns,
		statistics->origin_ns,      statistics->wait_return_ns,
		statistics->buffer_wait_ns, statistics->ready_ns,
		statistics->deadline_ns,    statistics->margin_ns,
		job->frame.display_ns,      statistics->flip_ns,
	};

	fprintf(log, "%" PRIu64 ",%d,%" PRIu64 ",%s,%s,%s", job->number, job->warmup,
	        job->frame.token,
	        statistics->result ? fpx_frame_result_name(statistics->result) : "",
	        statistics->reason ? fpx_reason_name(statistics->reason) : "",
	        statistics->miss_cause ? fpx_miss_cause_name(statistics->miss_cause) : "");
	for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
		fprintf(log, ",%" PRId64, numbers[i]);
	fputc('\n', log);
}

int frame_log_close(FILE *log, const char *path)
{
	bool lost_rows = ferror(log);
	int error = fclose(log) != 0 ? errno : lost_rows ? EIO : 0;

	if (error)
		print_error("cannot write %s, which is incomplete: %s", path, strerror(error));
	return -error;
}
