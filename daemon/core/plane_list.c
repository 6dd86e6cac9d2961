#include "daemon/core/plane_list.h"

#include <string.h>

void plane_list_add(struct plane_list *list, struct plane *plane)
{
	list->by_index[plane->config.index] = plane;
	list->by_age[list->count] = list->stack[list->count] = plane;
	list->count++;
}

static void remove_from_array(struct plane **planes, int count, const struct plane *plane)
{
	int index = 0;

	while (planes[index] != plane)
		index++;
	memmove(planes + index, planes + index + 1, (count - index - 1) * sizeof(struct plane *));
}

void plane_list_remove(struct plane_list *list, const struct plane *plane)
{
	remove_from_array(list->by_age, list->count, plane);
	remove_from_array(list->stack, list->count, plane);
	list->count--;
	list->by_index[plane->config.index] = NULL;
}

struct plane *plane_list_find(const struct plane_list *list, uint64_t id)
{
	for_each_plane(plane, list)
		if (plane->config.id == id)
			return plane;
	return NULL;
}
