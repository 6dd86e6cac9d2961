/* Finds the other framepace programs and libraries relative to this program. */
#pragma once

/* The framepaced beside this program, or else its bare name, to be found on PATH. */
char *find_daemon_path(void);

/* In a build directory, adds its programs to PATH and its libraries to LD_LIBRARY_PATH. */
void export_build_paths(void);
