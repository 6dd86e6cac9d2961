/* The image planes of one output. */
#pragma once

#include "daemon/core/plane.h"

struct plane_list {
	int count;
	struct plane *by_age[MAX_IMAGE_PLANES];   /* in creation order */
	struct plane *stack[MAX_IMAGE_PLANES];    /* from the bottom up, as last sorted */
	struct plane *by_index[MAX_IMAGE_PLANES]; /* NULL where the index is free */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define for_each_plane(each, list)                                                                 \
	for (struct plane *const *each##_at = (list)->by_age, *each;                               \
	     each##_at < (list)->by_age + (list)->count && (each = *each##_at); each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

void plane_list_add(struct plane_list *list, struct plane *plane);
void plane_list_remove(struct plane_list *list, const struct plane *plane);

/* Returns NULL if no plane has this id. */
struct plane *plane_list_find(const struct plane_list *list, uint64_t id);
