/* `framepacectl report`: converts a recording to an HTML page, and prints a summary. */
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/atomic_file.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/report/page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char help[] =
	"Usage: framepacectl report [--plane NAME] FILE.csv OUT.html\n"
	"\n"
	"Converts a file from `record` to one self-contained page, with plots, the worst frames\n"
	"and recommendations, and prints the recommendations. It needs no daemon.\n"
	"\n"
	"  --plane NAME  only this plane\n"
	"\n"
	"Examples:\n"
	"  framepacectl report frames.csv frames.html\n"
	"  framepacectl report --plane game frames.csv game.html\n";

static void print_summary(FILE *stream, const struct analysis *analysis,
                          const struct recommendations *list)
{
	text_print(stream, analysis->plane->name, 0);
	fprintf(stream, ": %zu frames, %zu missed\n", analysis->plane->count,
	        analysis->plane->misses);
	for (int i = 0; i < list->count; i++)
		fprintf(stream, "  %s.\n    %s\n    %s\n", list->items[i].title,
		        list->items[i].evidence, list->items[i].action);
}

static int save_report(const struct recording *recording, const char *input_path,
                       const char *output_path)
{
	struct atomic_file file;
	struct analysis analysis;
	struct recommendations recommendations;
	char title[CELL_BYTES];
	int result = atomic_file_open(&file, output_path);

	if (result < 0)
		return result;
	text_copy_printable(title, sizeof title, basename(get_source_name(input_path)));
	page_begin(file.stream, recording, title);
	for (size_t i = 0; i < recording->plane_count; i++) {
		analyze_plane(&analysis, &recording->planes[i]);
		find_recommendations(&analysis, &recommendations);
		if (i < MAX_DETAILED_PLANES)
			page_add_plane(file.stream, recording, &analysis, &recommendations);
		/* A pipe or device may be standard output itself. */
		print_summary(file.temporary[0] ? stdout : stderr, &analysis, &recommendations);
	}
	page_end(file.stream);
	return atomic_file_commit(&file, 0);
}

static int generate_report(const char *input_path, const char *output_path, const char *plane)
{
	struct recording recording;
	int result = recording_load(&recording, input_path, plane);

	if (result < 0)
		print_error("%s: %s", get_source_name(input_path), recording.error.message);
	else if ((result = save_report(&recording, input_path, output_path)) == 0 &&
	         recording.skipped_rows)
		print_error("rows skipped because they have no Result: %zu",
		            recording.skipped_rows);
	recording_finish(&recording);
	return result;
}

/* Guards against `report *.csv`, which would overwrite the second recording. */
static bool has_csv_extension(const char *output_path)
{
	const char *extension = strrchr(output_path, '.');

	return extension && strcasecmp(extension, ".csv") == 0;
}

int report_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "plane", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *plane = NULL;

	while (read_next_option(argc, argv, long_options, help, NULL) != -1)
		plane = optarg;
	if (argc - optind != 2)
		exit_with_usage_error("report takes two file names, as in `framepacectl report "
		                      "frames.csv frames.html`");
	if (is_same_file(argv[optind], argv[optind + 1]))
		exit_with_usage_error("the page would replace the recording; give it another name");
	if (has_csv_extension(argv[optind + 1]))
		exit_with_usage_error("the second argument is the output page, so it cannot be %s; "
		                      "end it in .html",
		                      argv[optind + 1]);
	return generate_report(argv[optind], argv[optind + 1], plane) < 0 ? EXIT_FAILURE
	                                                                  : EXIT_SUCCESS;
}
