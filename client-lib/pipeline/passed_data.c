#include "client-lib/pipeline/passed_data.h"
#include "client-lib/pipeline/slot.h"
#include "client-lib/pipeline/stage_names.h"

#include <string.h>

int passed_data_create(struct arena *arena, size_t size, struct passed_data *data)
{
	char *copies = NULL;
	int error =
		size ? arena_allocate_copies(arena, size, STAGE_COUNT + SLOT_COUNT, &copies) : 0;

	if (!error)
		*data = (struct passed_data){ size, copies };
	return error;
}

void *passed_data_get_copy(const struct passed_data *data, uint32_t stage)
{
	return data->size ? get_copy(data->copies, data->size, stage) : NULL;
}

void passed_data_send(const struct passed_data *data, uint32_t stage, uint32_t slot)
{
	memcpy(get_copy(data->copies, data->size, STAGE_COUNT + slot),
	       get_copy(data->copies, data->size, stage), data->size);
}

void passed_data_receive(const struct passed_data *data, uint32_t stage, uint32_t slot)
{
	memcpy(get_copy(data->copies, data->size, stage),
	       get_copy(data->copies, data->size, STAGE_COUNT + slot), data->size);
}
