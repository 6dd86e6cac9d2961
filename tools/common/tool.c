#include "tools/common/tool.h"

#include "tools/common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static void print_message(const char *format,
                                                                va_list arguments)
{
	char message[2048], line[4 * sizeof message + 256];
	/* One write, so that the lines of several processes do not mix. */
	FILE *buffer = fmemopen(line, sizeof line, "w");
	FILE *stream = buffer ? buffer : stderr;

	vsnprintf(message, sizeof message, format, arguments);
	fprintf(stream, "%s: ", program_invocation_short_name);
	text_print(stream, message, 0);
	fputc('\n', stream);
	if (buffer && fclose(buffer) == 0)
		fputs(line, stderr);
}

void print_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
}

void exit_with_usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
	exit(EXIT_USAGE);
}

int read_next_option(int argc, char **argv, const struct option *options, const char *help,
                     const char **name)
{
	int index = 0, first = optind;
	int option = getopt_long(argc, argv, ":h", options, &index);

	if (option == 'h')
		exit_with_help(help);
	if (option == ':')
		exit_with_usage_error("%s needs a value; see --help", argv[optind - 1]);
	if (option == '?' && optopt && (optind == first || strncmp(argv[optind - 1], "--", 2) != 0))
		exit_with_usage_error("-%c is not an option; --help lists them", optopt);
	if (option == '?' && optopt)
		exit_with_usage_error("%.*s takes no value", (int)strcspn(argv[optind - 1], "="),
		                      argv[optind - 1]);
	if (option == '?')
		exit_with_usage_error("%s is not an option; --help lists them", argv[optind - 1]);
	if (name)
		*name = options[index].name;
	return option;
}

void exit_with_help(const char *help)
{
	fputs(help, stdout);
	exit(finish_output(EXIT_SUCCESS));
}

void exit_with_version(void)
{
	printf("%s %s\n", program_invocation_short_name, FRAMEPACE_VERSION);
	exit(finish_output(EXIT_SUCCESS));
}

int finish_output(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	print_error("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

void *check_allocation(void *allocated)
{
	if (allocated)
		return allocated;
	print_error("there is not enough memory");
	exit(EXIT_FAILURE);
}

void *grow_array(void *array, size_t count, size_t element_size)
{
	bool full = (count & (count - 1)) == 0;

	return check_allocation(full ? reallocarray(array, count ? 2 * count : 1, element_size)
	                             : array);
}

atomic_bool stop_requested;

static void request_stop(int signal_number)
{
	(void)signal_number;
	stop_requested = true;
}

void catch_stop_signals(void)
{
	const struct sigaction stop = { .sa_handler = request_stop, .sa_flags = SA_RESTART };
	struct sigaction hangup;

	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	/* Under nohup it stays ignored. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &stop, NULL);
	signal(SIGXFSZ, SIG_IGN);
}
