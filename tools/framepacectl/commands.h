/* The subcommands. argv[0] is the subcommand's name, and each returns the exit status. */
#pragma once

int status_main(int argc, char **argv);
int stats_main(int argc, char **argv);
int screenshot_main(int argc, char **argv);
int top_main(int argc, char **argv);
int trace_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int metrics_main(int argc, char **argv);
int health_main(int argc, char **argv);
int set_main(int argc, char **argv);
int remove_main(int argc, char **argv);
int selftest_main(int argc, char **argv);
int replay_main(int argc, char **argv);
