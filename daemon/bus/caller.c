#include "daemon/bus/caller.h"

#include <grp.h>
#include <string.h>

static bool is_in_client_group(sd_bus_message *reply)
{
	const struct group *client_group = getgrnam(CLIENT_GROUP);
	const uint32_t *groups = NULL;
	size_t bytes = 0;
	bool is_member = false;

	sd_bus_message_enter_container(reply, 'v', "au");
	sd_bus_message_read_array(reply, 'u', (const void **)&groups, &bytes);
	for (size_t i = 0; client_group && i < bytes / sizeof(*groups); i++)
		is_member |= groups[i] == client_group->gr_gid;
	sd_bus_message_exit_container(reply);
	return is_member;
}

static void read_credentials(sd_bus_message *reply, struct caller *caller)
{
	const char *key;

	sd_bus_message_enter_container(reply, 'a', "{sv}");
	while (sd_bus_message_enter_container(reply, 'e', "sv") > 0 &&
	       sd_bus_message_read(reply, "s", &key) > 0) {
		if (!strcmp(key, "UnixUserID")) {
			sd_bus_message_read(reply, "v", "u", &caller->uid);
			caller->is_administrator = is_administrator_uid(caller->uid);
		} else if (!strcmp(key, "ProcessID")) {
			sd_bus_message_read(reply, "v", "u", &caller->pid);
		} else if (!strcmp(key, "UnixGroupIDs") && !caller->is_administrator) {
			caller->may_create_planes = is_in_client_group(reply);
		} else {
			sd_bus_message_skip(reply, "v");
		}
		sd_bus_message_exit_container(reply);
	}
	caller->may_create_planes = caller->uid != INVALID_UID &&
	                            (caller->may_create_planes || caller->is_administrator);
}

const struct caller *bus_get_caller(struct bus *bus, sd_bus_message *call)
{
	const char *sender = call ? sd_bus_message_get_sender(call) : NULL;
	sd_bus_message *reply = NULL;

	/* The bus never reuses a unique name, so the cached credentials are still valid. */
	if (sender && !strcmp(sender, bus->cached_sender))
		return &bus->caller;
	bus->caller = (struct caller){ .uid = INVALID_UID };
	bus->cached_sender[0] = '\0';
	if (sender &&
	    sd_bus_call_method(bus->connection, "org.freedesktop.DBus", "/org/freedesktop/DBus",
	                       "org.freedesktop.DBus", "GetConnectionCredentials", NULL, &reply,
	                       "s", sender) >= 0) {
		read_credentials(reply, &bus->caller);
		if (strlen(sender) < sizeof(bus->cached_sender))
			memcpy(bus->cached_sender, sender, strlen(sender) + 1);
	}
	sd_bus_message_unref(reply);
	return &bus->caller;
}

int bus_require_administrator(struct bus *bus, sd_bus_message *call, const char *action,
                              sd_bus_error *bus_error)
{
	if (bus_get_caller(bus, call)->is_administrator)
		return 0;
	return sd_bus_error_set_errnof(
		bus_error, EACCES, "only root and the daemon's own user may %s; use sudo", action);
}
