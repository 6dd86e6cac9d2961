/* Data that is passed downstream. Each stage has a copy, and each slot has one for transfer. */
#pragma once

#include "client-lib/pipeline/arena.h"

struct passed_data {
	size_t size; /* 0 if there is no data */
	char *copies;
};

int passed_data_create(struct arena *arena, size_t size, struct passed_data *data);

/* Returns the copy of `stage`, or NULL if data->size is 0. */
void *passed_data_get_copy(const struct passed_data *data, uint32_t stage);

/* Send copies from `stage` to `slot`; receive copies from `slot` to `stage`. */
void passed_data_send(const struct passed_data *data, uint32_t stage, uint32_t slot);
void passed_data_receive(const struct passed_data *data, uint32_t stage, uint32_t slot);
