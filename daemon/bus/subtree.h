/* Helpers for objects that are looked up by name under a path prefix. */
#pragma once

#include "daemon/bus/internal.h"

int bus_add_subtree(struct bus *bus, const char *prefix, const char *interface,
                    const sd_bus_vtable *vtable, sd_bus_object_find_t find,
                    sd_bus_node_enumerator_t enumerate);

/* Appends the path of object `name` to `*paths`, which is NULL-terminated. */
int bus_append_path(char ***paths, size_t *count, const char *prefix, const char *name);
