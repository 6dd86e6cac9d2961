#include "tools/common/bus/daemon.h"

#include "protocol/wire/bus.h"
#include "tools/common/bus/bus_json.h"
#include "tools/common/tool.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TIMEOUT_SECONDS 10
#define MAX_LISTED_NAMES 20
#define HOW_TO_START "start it with `systemctl start framepaced`, or use `framepace-run -- COMMAND`"

const struct object_kind output_kind = { "output", "Outputs", BUS_OUTPUT_PREFIX,
	                                 BUS_OUTPUT_INTERFACE };
const struct object_kind plane_kind = { "plane", "Planes", BUS_PLANE_PREFIX, BUS_PLANE_INTERFACE };

static bool is_unknown_object_error(const sd_bus_error *error)
{
	return sd_bus_error_has_names(error, SD_BUS_ERROR_UNKNOWN_OBJECT,
	                              SD_BUS_ERROR_UNKNOWN_INTERFACE);
}

static void print_bus_error(const struct daemon *daemon, const sd_bus_error *error)
{
	if (daemon->quiet)
		return;
	if (sd_bus_error_has_names(error, SD_BUS_ERROR_SERVICE_UNKNOWN,
	                           SD_BUS_ERROR_NAME_HAS_NO_OWNER))
		print_error("framepaced is not running; " HOW_TO_START);
	else if (sd_bus_error_has_names(error, SD_BUS_ERROR_TIMEOUT, SD_BUS_ERROR_NO_REPLY))
		print_error("framepaced did not answer; see `systemctl status framepaced`");
	else if (sd_bus_error_has_name(error, SD_BUS_ERROR_ACCESS_DENIED))
		print_error("permission denied: %s", error->message);
	else
		print_error("%s", error->message ? error->message : error->name);
}

static void print_unknown_object_error(const struct daemon *daemon, const struct object_kind *kind,
                                       const char *name)
{
	const json_t *names = json_object_get(daemon->root, kind->list);
	size_t count = json_array_size(names);
	char list[MAX_LISTED_NAMES * 72] = "";

	for (size_t i = 0; i < count && i < MAX_LISTED_NAMES; i++) {
		size_t used = strlen(list);

		snprintf(list + used, sizeof list - used, "%s'%s'", i ? ", " : "",
		         json_string_value(json_array_get(names, i)));
	}
	if (count == 0)
		print_error("there is no %s named '%s', nor any other", kind->noun, name);
	else
		print_error("there is no %s named '%s'; choose from %s%s", kind->noun, name, list,
		            count > MAX_LISTED_NAMES ? " and the rest of `framepacectl status`"
		                                     : "");
}

static void print_object_error(const struct daemon *daemon, const struct object_kind *kind,
                               const char *name, const sd_bus_error *error)
{
	if (is_unknown_object_error(error) && !daemon->quiet)
		print_unknown_object_error(daemon, kind, name);
	else
		print_bus_error(daemon, error);
}

/* Consumes `reply`, which is NULL if the call failed. */
static json_t *consume_reply(sd_bus_message *reply, sd_bus_error *error)
{
	json_t *value = reply ? bus_read_json(reply) : NULL;

	if (reply && !value)
		sd_bus_error_set_errno(error, EBADMSG);
	sd_bus_message_unref(reply);
	return value;
}

static json_t *get_all(sd_bus *bus, const char *path, const char *interface, sd_bus_error *error)
{
	sd_bus_message *reply = NULL;

	sd_bus_call_method(bus, BUS_NAME, path, "org.freedesktop.DBus.Properties", "GetAll", error,
	                   &reply, "s", interface);
	return consume_reply(reply, error);
}

/* Every object's properties, by path and then by interface. */
static json_t *get_tree(sd_bus *bus, sd_bus_error *error)
{
	sd_bus_message *reply = NULL;

	sd_bus_call_method(bus, BUS_NAME, BUS_ROOT, "org.freedesktop.DBus.ObjectManager",
	                   "GetManagedObjects", error, &reply, "");
	return consume_reply(reply, error);
}

/* To be freed. */
static char *encode_object_path(const struct object_kind *kind, const char *name,
                                sd_bus_error *error)
{
	char *path = NULL;

	sd_bus_error_set_errno(error, sd_bus_path_encode(kind->path_prefix, name, &path));
	return path;
}

static json_t *get_object(struct daemon *daemon, const struct object_kind *kind, const char *name,
                          sd_bus_error *error)
{
	char *path = encode_object_path(kind, name, error);
	json_t *properties = path ? get_all(daemon->bus, path, kind->interface, error) : NULL;

	free(path);
	return properties;
}

static int connect_to_bus(struct daemon *daemon)
{
	daemon->bus = sd_bus_close_unref(daemon->bus);

	int result = sd_bus_open_system(&daemon->bus);

	if (result >= 0)
		sd_bus_set_method_call_timeout(daemon->bus,
		                               daemon->timeout_seconds * UINT64_C(1000000));
	else if (!daemon->quiet)
		print_error(
			"framepaced is not running, or its bus is out of reach (%s); " HOW_TO_START,
			strerror(-result));
	return result;
}

int daemon_refresh(struct daemon *daemon)
{
	sd_bus_error error = SD_BUS_ERROR_NULL;
	int result = sd_bus_is_open(daemon->bus) > 0 ? 0 : connect_to_bus(daemon);

	json_decref(daemon->root);
	daemon->root = NULL;
	if (result < 0)
		return result;
	daemon->root = get_all(daemon->bus, BUS_ROOT, BUS_NAME, &error);
	if (!daemon->root)
		print_bus_error(daemon, &error);
	sd_bus_error_free(&error);
	return daemon->root ? 0 : -EIO;
}

int daemon_open(struct daemon *daemon)
{
	return daemon_open_with_timeout(daemon, DEFAULT_TIMEOUT_SECONDS);
}

int daemon_open_with_timeout(struct daemon *daemon, unsigned timeout_seconds)
{
	*daemon = (struct daemon){ .timeout_seconds = timeout_seconds };
	return daemon_refresh(daemon);
}

void daemon_close(struct daemon *daemon)
{
	json_decref(daemon->root);
	sd_bus_close_unref(daemon->bus);
}

json_t *daemon_read_object(struct daemon *daemon, const struct object_kind *kind, const char *name)
{
	sd_bus_error error = SD_BUS_ERROR_NULL;
	json_t *properties = get_object(daemon, kind, name, &error);

	if (!properties)
		print_object_error(daemon, kind, name, &error);
	sd_bus_error_free(&error);
	return properties;
}

static json_t *find_object(const json_t *tree, const struct object_kind *kind, const char *name)
{
	char *path = check_allocation(encode_object_path(kind, name, NULL));
	json_t *properties = json_object_get(json_object_get(tree, path), kind->interface);

	free(path);
	return json_incref(properties);
}

json_t *daemon_read_all(struct daemon *daemon, const struct object_kind *kind)
{
	const json_t *names = json_object_get(daemon->root, kind->list);
	sd_bus_error error = SD_BUS_ERROR_NULL;
	/*
	 * Planes can be numerous, so one reply carries all. Outputs are read singly, which is
	 * cheaper.
	 */
	json_t *tree = kind == &plane_kind ? get_tree(daemon->bus, &error) : NULL;
	json_t *objects = json_array();

	for (size_t i = 0; i < json_array_size(names) && !sd_bus_error_is_set(&error); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		json_t *properties = tree ? find_object(tree, kind, name)
		                          : get_object(daemon, kind, name, &error);

		if (properties)
			json_array_append_new(objects, properties);
		else if (is_unknown_object_error(&error)) /* it was removed after it was listed */
			sd_bus_error_free(&error);
	}
	if (sd_bus_error_is_set(&error)) {
		print_bus_error(daemon, &error);
		json_decref(objects);
		objects = NULL;
	}
	sd_bus_error_free(&error);
	json_decref(tree);
	return objects;
}

json_t *daemon_read_outputs(struct daemon *daemon, const char *name)
{
	if (name)
		return json_pack("[o]", daemon_read_object(daemon, &output_kind, name));

	json_t *outputs = daemon_read_all(daemon, &output_kind);

	if (!outputs || json_array_size(outputs) > 0)
		return outputs;
	print_error("framepaced has no output; connect a display");
	json_decref(outputs);
	return NULL;
}

sd_bus_message *daemon_call(struct daemon *daemon, const struct object_kind *kind, const char *name,
                            const char *method, const char *types, ...)
{
	sd_bus_error error = SD_BUS_ERROR_NULL;
	sd_bus_message *reply = NULL;
	char *path = encode_object_path(kind, name, &error);
	va_list values;

	va_start(values, types);
	if (!path || sd_bus_call_methodv(daemon->bus, BUS_NAME, path, kind->interface, method,
	                                 &error, &reply, types, values) < 0)
		print_object_error(daemon, kind, name, &error);
	va_end(values);
	sd_bus_error_free(&error);
	free(path);
	return reply;
}

int daemon_set(struct daemon *daemon, const struct object_kind *kind, const char *name,
               const char *property, const char *type, ...)
{
	sd_bus_error error = SD_BUS_ERROR_NULL;
	char *path = encode_object_path(kind, name, &error);
	int result = -ENOMEM;
	va_list value;

	va_start(value, type);
	if (path)
		result = sd_bus_set_propertyv(daemon->bus, BUS_NAME, path, kind->interface,
		                              property, &error, type, value);
	va_end(value);
	if (result < 0)
		print_object_error(daemon, kind, name, &error);
	sd_bus_error_free(&error);
	free(path);
	return result;
}
