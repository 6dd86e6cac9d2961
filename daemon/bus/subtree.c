#include "daemon/bus/subtree.h"

#include <stdlib.h>

int bus_add_subtree(struct bus *bus, const char *prefix, const char *interface,
                    const sd_bus_vtable *vtable, sd_bus_object_find_t find,
                    sd_bus_node_enumerator_t enumerate)
{
	int result = sd_bus_add_fallback_vtable(bus->connection, NULL, prefix, interface, vtable,
	                                        find, bus);

	if (result < 0)
		return result;
	return sd_bus_add_node_enumerator(bus->connection, NULL, prefix, enumerate, bus);
}

int bus_append_path(char ***paths, size_t *count, const char *prefix, const char *name)
{
	char **resized = reallocarray(*paths, *count + 2, sizeof(*resized));

	if (!resized)
		return -ENOMEM;
	*paths = resized;
	resized[*count] = resized[*count + 1] = NULL;
	return sd_bus_path_encode(prefix, name, &resized[(*count)++]);
}
