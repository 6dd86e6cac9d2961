/* Splits the command line into the daemon's and the command's. */
#pragma once

/* As env(1) and timeout(1) do, to be told apart from the command's own failures. */
#define EXIT_RUN_FAILED 125

struct arguments {
	char **daemon; /* to be freed; element 0 is reserved for the program's path */
	char **command;
};

/* Exits on --help, --version or a usage error. */
void arguments_parse(struct arguments *arguments, int argc, char **argv);
