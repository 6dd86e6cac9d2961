/* D-Bus calls to the daemon. A call that fails prints an error, unless `quiet` is set. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <systemd/sd-bus.h>

struct daemon {
	sd_bus *bus;
	json_t *root; /* the properties of the root object */
	bool quiet;   /* failures print no error */
	unsigned timeout_seconds;
};

/* Outputs or planes. */
struct object_kind {
	const char *noun;
	const char *list; /* the root's property that names them */
	const char *path_prefix;
	const char *interface;
};

extern const struct object_kind output_kind, plane_kind;

/* For programs that must not hang on a daemon that does. */
#define SHORT_TIMEOUT_SECONDS 2

/* Call daemon_close() even if these fail. */
int daemon_open(struct daemon *daemon);
int daemon_open_with_timeout(struct daemon *daemon, unsigned timeout_seconds);
void daemon_close(struct daemon *daemon);

/* Reads the root object again, and reconnects first if the bus connection was lost. */
int daemon_refresh(struct daemon *daemon);

/* The properties of one object, or NULL. */
json_t *daemon_read_object(struct daemon *daemon, const struct object_kind *kind, const char *name);

/* An array with the properties of each object of a kind, or NULL. */
json_t *daemon_read_all(struct daemon *daemon, const struct object_kind *kind);

/* The same for the output of this name, or for all if it is NULL. Having none is a failure. */
json_t *daemon_read_outputs(struct daemon *daemon, const char *name);

/* Calls a method, with arguments as for sd_bus_message_append(). Returns its reply, or NULL. */
sd_bus_message *daemon_call(struct daemon *daemon, const struct object_kind *kind, const char *name,
                            const char *method, const char *types, ...);

int daemon_set(struct daemon *daemon, const struct object_kind *kind, const char *name,
               const char *property, const char *type, ...);
