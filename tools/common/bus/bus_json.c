#include "tools/common/bus/bus_json.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static json_t *read_basic(sd_bus_message *message, char type)
{
	union {
		uint8_t y;
		int16_t n;
		uint16_t q;
		int32_t i;
		uint32_t u;
		int64_t x;
		uint64_t t;
		double d;
		const char *s;
	} value;

	if (sd_bus_message_read_basic(message, type, &value) <= 0)
		return NULL;
	switch (type) {
	case SD_BUS_TYPE_BOOLEAN:
		return json_boolean(value.i);
	case SD_BUS_TYPE_BYTE:
		return json_integer(value.y);
	case SD_BUS_TYPE_INT16:
		return json_integer(value.n);
	case SD_BUS_TYPE_UINT16:
		return json_integer(value.q);
	case SD_BUS_TYPE_INT32:
	case SD_BUS_TYPE_UNIX_FD:
		return json_integer(value.i);
	case SD_BUS_TYPE_UINT32:
		return json_integer(value.u);
	case SD_BUS_TYPE_INT64:
		return json_integer(value.x);
	case SD_BUS_TYPE_UINT64:
		return value.t <= INT64_MAX ? json_integer(value.t) : json_real(value.t);
	case SD_BUS_TYPE_DOUBLE:
		return isfinite(value.d) ? json_real(value.d) : json_null();
	default:
		return json_string(value.s);
	}
}

static json_t *read_items(sd_bus_message *message)
{
	json_t *items = json_array();

	while (sd_bus_message_at_end(message, 0) == 0) {
		if (json_array_append_new(items, bus_read_json(message)) < 0) {
			json_decref(items);
			return NULL;
		}
	}
	return items;
}

static json_t *read_dictionary(sd_bus_message *message, char key_type)
{
	json_t *object = json_object();
	const char *key;

	while (sd_bus_message_enter_container(message, SD_BUS_TYPE_DICT_ENTRY, NULL) > 0) {
		if (sd_bus_message_read_basic(message, key_type, &key) <= 0 ||
		    json_object_set_new_nocheck(object, key, bus_read_json(message)) < 0) {
			json_decref(object);
			return NULL;
		}
		sd_bus_message_exit_container(message);
	}
	return object;
}

json_t *bus_read_json(sd_bus_message *message)
{
	const char *contents;
	char type;

	if (sd_bus_message_peek_type(message, &type, &contents) <= 0)
		return NULL;
	if (!contents)
		return read_basic(message, type);

	bool is_dictionary =
		type == SD_BUS_TYPE_ARRAY && contents[0] == '{' && strchr("so", contents[1]);
	char key_type = contents[is_dictionary];

	if (sd_bus_message_enter_container(message, type, contents) <= 0)
		return NULL;

	json_t *value = is_dictionary                 ? read_dictionary(message, key_type)
	                : type == SD_BUS_TYPE_VARIANT ? bus_read_json(message)
	                                              : read_items(message);

	sd_bus_message_exit_container(message);
	return value;
}
