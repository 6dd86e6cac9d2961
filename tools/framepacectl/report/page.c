#include "tools/framepacectl/report/page.h"

#include "tools/framepacectl/report/plot.h"

#include <inttypes.h>
#include <math.h>

static const char style[] =
	":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--text:#1b1f27;--muted:#626b7a;"
	"--border:#e1e4ea;--line:#2563c9;--range:#a9c4f0;--error:#cf2e3c;--warn:#b87708;"
	"--ok:#1f8a4c}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#0f1218;--card:#181d26;--text:#e5e9f0;"
	"--muted:#96a0b1;--border:#2a313e;--line:#6ea8ff;--range:#2f4f80;--error:#ff6b76;"
	"--warn:#f0b64c;--ok:#56c98a}}\n"
	"body{font:15px/1.45 system-ui,sans-serif;background:var(--page);color:var(--text);"
	"max-width:1040px;margin:0 auto;padding:24px 16px;font-variant-numeric:tabular-nums}\n"
	"section{background:var(--card);border:1px solid var(--border);border-radius:10px;"
	"padding:20px 24px;margin:18px 0;overflow-x:auto}\n"
	"h1,h2{margin:0;overflow-wrap:anywhere}h1{font-size:24px}h2{font-size:20px}"
	"h3{font-size:15px;margin:24px 0 4px}p{margin:4px 0}a{color:var(--line)}\n"
	".muted,small,th{color:var(--muted);font-size:13px;font-weight:400}"
	"h3 small{margin-left:8px}.error{color:var(--error)}\n"
	".tiles{display:flex;flex-wrap:wrap;gap:8px 44px;margin:16px 0}"
	".tiles b{display:block;font-size:24px;font-weight:600}\n"
	".recommendation{border-left:4px solid var(--warn);padding:2px 14px;margin:12px 0}"
	".recommendation.urgent{border-color:var(--error)}.recommendation.ok{border-color:var(--ok)"
	"}\n"
	"table{border-collapse:collapse;width:100%;font-size:14px}"
	"td,th{text-align:right;padding:4px 10px;border-bottom:1px solid var(--border);"
	"white-space:nowrap}tr:last-child td{border:0}.l{text-align:left}\n"
	"svg{width:100%;min-width:600px}path{fill:none}text{fill:var(--muted);font-size:12px}"
	".y{text-anchor:end}.x{text-anchor:middle}.grid{stroke:var(--border)}"
	".zero{stroke:var(--muted)}.range{stroke:var(--range);stroke-width:1.3}"
	".mean{stroke:var(--line);stroke-width:1.4;stroke-linejoin:round}"
	".misses{stroke:var(--error);stroke-width:2}\n";

static const char *const measure_titles[] = {
	[MEASURE_FRAME_TIME] = "Frame time<small>ms from one flip to the next</small>",
	[MEASURE_LATENCY] = "Latency<small>ms from ORIGIN to flip</small>",
	[MEASURE_WORK] = "Work<small>ms from waking until the frame is ready</small>",
	[MEASURE_MARGIN] = "Margin<small>ms from ready to the deadline; below 0 is late</small>",
};

static void write_escaped(FILE *page, const char *text)
{
	for (; *text; text++) {
		if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
			fprintf(page, "&#%d;", *text);
		else
			fputc(*text, page);
	}
}

/* <bdi> prevents a name from changing the text direction of what follows it. */
static void write_name(FILE *page, const char *name)
{
	fputs("<bdi>", page);
	write_escaped(page, name);
	fputs("</bdi>", page);
}

static void write_cell(FILE *page, double ms)
{
	if (isnan(ms))
		fputs("<td>&ndash;", page);
	else
		fprintf(page, "<td%s>%.2f", ms < 0 ? " class=error" : "", ms);
}

static double get_miss_percent(const struct recorded_plane *plane)
{
	return 100.0 * (double)plane->misses / (double)plane->count;
}

static void write_overview(FILE *page, const struct recording *recording)
{
	fputs("<section><table><tr><th class=l>Plane<th class=l>Output<th>Frames<th>Misses"
	      "<th>Miss rate\n",
	      page);
	for (size_t i = 0; i < recording->plane_count; i++) {
		const struct recorded_plane *plane = &recording->planes[i];

		fputs("<tr><td class=l><a", page);
		if (i < MAX_DETAILED_PLANES)
			fprintf(page, " href=#plane-%zu", i);
		fputc('>', page);
		write_name(page, plane->name);
		fputs("</a><td class=l>", page);
		write_name(page, plane->output);
		fprintf(page, "<td>%zu<td%s>%zu<td>%.2f%%\n", plane->count,
		        plane->misses ? " class=error" : "", plane->misses,
		        get_miss_percent(plane));
	}
	fputs("</table>", page);
	if (recording->plane_count > MAX_DETAILED_PLANES)
		fprintf(page, "<p class=muted>The first %d are plotted. For another, use --plane.",
		        MAX_DETAILED_PLANES);
	fputs("</section>\n", page);
}

void page_begin(FILE *page, const struct recording *recording, const char *title)
{
	fputs("<!doctype html>\n<html lang=en><meta charset=utf-8>"
	      "<meta name=viewport content='width=device-width,initial-scale=1'>"
	      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';style-src "
	      "'unsafe-inline'\">\n<title>Frames of ",
	      page);
	write_escaped(page, title);
	fprintf(page, "</title>\n<style>\n%s</style>\n<h1>Frames of ", style);
	write_name(page, title);
	fprintf(page,
	        "</h1>\n<p class=muted>%zu frames in %.1f s. In a plot, the line is the mean, the "
	        "band is the range, and red marks are misses.</p>\n",
	        recording->frames, recording->end_s - recording->start_s);
	if (recording->plane_count > 1)
		write_overview(page, recording);
}

static void write_tile(FILE *page, double value, const char *unit, const char *label)
{
	if (!isnan(value) && !isinf(value))
		fprintf(page, "<div><b>%.2f%s</b><small>%s</small></div>", value, unit, label);
}

static void write_counts(FILE *page, const char *label, const size_t *counts, uint32_t max_value,
                         const char *(*get_name)(uint32_t))
{
	int written = 0;

	for (uint32_t value = 1; value <= max_value; value++) {
		if (counts[value])
			fprintf(page, "%s%zu %s", written++ ? ", " : label, counts[value],
			        get_name(value));
	}
	fputs(written ? "." : "", page);
}

static void write_summary(FILE *page, const struct analysis *analysis)
{
	const struct recorded_plane *plane = analysis->plane;
	const struct distribution *distributions = analysis->distributions;

	fputs("<h2>", page);
	write_name(page, plane->name);
	fputs("</h2><p class=muted>On ", page);
	write_name(page, plane->output);
	fputc('.', page);
	write_counts(page, " Frames: ", analysis->results, FPX_FRAME_NOT_SHOWN,
	             fpx_frame_result_name);
	write_counts(page, " Misses: ", analysis->causes, FPX_MISS_COMPOSITION,
	             fpx_miss_cause_name);
	fputs("</p>\n<div class=tiles>", page);
	write_tile(page, 1000 / distributions[MEASURE_FRAME_TIME].mean, "", "frames a second");
	write_tile(page, distributions[MEASURE_LATENCY].p50, " ms", "median latency");
	write_tile(page, distributions[MEASURE_WORK].p50, " ms", "median work");
	write_tile(page, distributions[MEASURE_MARGIN].p50, " ms", "median margin");
	fprintf(page, "<div><b%s>%zu</b><small>missed, %.2f%%</small></div></div>\n",
	        plane->misses ? " class=error" : "", plane->misses, get_miss_percent(plane));
}

static void write_recommendations(FILE *page, const struct analysis *analysis,
                                  const struct recommendations *recommendations)
{
	for (int i = 0; i < recommendations->count; i++) {
		const struct recommendation *recommendation = &recommendations->items[i];

		fprintf(page, "<div class='recommendation%s'><b>%s</b><p>%s<p>%s</div>\n",
		        recommendation->explains_misses ? " urgent" : "", recommendation->title,
		        recommendation->evidence, recommendation->action);
	}
	if (recommendations->count == 0 &&
	    analysis->results[FPX_FRAME_SHOWN] == analysis->plane->count)
		fputs("<div class='recommendation ok'><b>Nothing to change</b><p>Every frame was "
		      "on time, and no check found a problem.</div>\n",
		      page);
}

static void write_distributions(FILE *page, const struct analysis *analysis)
{
	static const char *const names[] = { "Frame time", "Latency", "Work", "Margin" };

	fputs("<h3>Distributions<small>ms</small></h3><table><tr><th><th>Min<th>1%<th>Median"
	      "<th>Mean<th>99%<th>Max\n",
	      page);
	for (int measure = 0; measure <= MEASURE_MARGIN; measure++) {
		const struct distribution *distribution = &analysis->distributions[measure];
		const double values[] = {
			distribution->min,  distribution->p1,  distribution->p50,
			distribution->mean, distribution->p99, distribution->max
		};

		fprintf(page, "<tr><td class=l>%s", names[measure]);
		for (size_t i = 0; i < sizeof values / sizeof *values; i++)
			write_cell(page, values[i]);
		fputc('\n', page);
	}
	fputs("</table>\n", page);
}

static void write_worst_frames(FILE *page, const struct recording *recording,
                               const struct analysis *analysis)
{
	static const enum measure measures[] = { MEASURE_WAKE_DELAY, MEASURE_BUFFER_WAIT,
		                                 MEASURE_WORK, MEASURE_MARGIN, MEASURE_LATENCY };

	fputs("<h3>Worst frames<small>misses first, by lowest margin; ms</small></h3><table><tr>"
	      "<th>At<th>Token<th class=l>Result<th class=l>Cause<th>Woke after<th>Buffer wait"
	      "<th>Work<th>Margin<th>Latency\n",
	      page);
	for (int i = 0; i < analysis->worst_count; i++) {
		const struct recorded_frame *frame = analysis->worst[i];

		fprintf(page, "<tr><td>%.2f s<td>%" PRIu64 "<td class=l>%s<td class=l>%s",
		        frame->origin_s - recording->start_s, frame->token,
		        fpx_frame_result_name(frame->result),
		        frame->cause ? fpx_miss_cause_name(frame->cause) : "&ndash;");
		for (size_t column = 0; column < sizeof measures / sizeof *measures; column++)
			write_cell(page, frame->ms[measures[column]]);
		fputc('\n', page);
	}
	fputs("</table>\n", page);
}

void page_add_plane(FILE *page, const struct recording *recording, const struct analysis *analysis,
                    const struct recommendations *recommendations)
{
	fprintf(page, "<section id=plane-%td>", analysis->plane - recording->planes);
	write_summary(page, analysis);
	write_recommendations(page, analysis, recommendations);
	for (int measure = 0; measure <= MEASURE_MARGIN; measure++) {
		fprintf(page, "<h3>%s</h3>", measure_titles[measure]);
		write_plot(page, recording, analysis, measure);
		fputc('\n', page);
	}
	write_worst_frames(page, recording, analysis);
	write_distributions(page, analysis);
	fputs("</section>\n", page);
}

void page_end(FILE *page)
{
	fputs("<p class=muted>Made by framepacectl report " FRAMEPACE_VERSION ".</p></html>\n",
	      page);
}
