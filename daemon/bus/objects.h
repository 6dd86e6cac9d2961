/* The exported objects. Each function is in the file of that object, and returns as sd-bus does. */
#pragma once

struct bus;

int bus_add_root_object(struct bus *bus);
int bus_add_client_interface(struct bus *bus);
int bus_add_output_objects(struct bus *bus);
int bus_add_plane_objects(struct bus *bus);
