/* The private bus's configuration. */
#pragma once

/* Writes the configuration of a bus that listens on socket_path. Prints an error on failure. */
int bus_config_write(const char *path, const char *socket_path);
