#include "protocol/util/sized_struct.h"

#include "protocol/util/last_error.h"
#include "protocol/util/time_units.h"

#include <errno.h>
#include <string.h>

#define MIN_STRUCT_SIZE 8
#define MAX_STRUCT_SIZE 4096

static uint32_t get_struct_size(const void *user_struct)
{
	return *(const uint32_t *)user_struct;
}

int check_user_struct(const void *user_struct)
{
	if (user_struct &&
	    (get_struct_size(user_struct) < MIN_STRUCT_SIZE ||
	     get_struct_size(user_struct) > MAX_STRUCT_SIZE || get_struct_size(user_struct) % 4))
		return fail_with(-EINVAL,
		                 "a struct's size member is %u; set it to sizeof the struct",
		                 get_struct_size(user_struct));
	return 0;
}

int read_user_struct_bytes(void *local_copy, size_t size, const void *user_struct)
{
	if (user_struct && get_struct_size(user_struct) == size) {
		memcpy(local_copy, user_struct, size);
		return 0;
	}
	memset(local_copy, 0, size);
	if (!user_struct || check_user_struct(user_struct))
		return user_struct ? -EINVAL : 0;
	for (size_t i = size; i < get_struct_size(user_struct); i++)
		if (((const char *)user_struct)[i])
			return fail_with(-E2BIG,
			                 "a struct with size=%u has a nonzero byte at offset %zu, "
			                 "beyond the %zu bytes that this library supports; upgrade "
			                 "the library, or correct the size member",
			                 get_struct_size(user_struct), i, size);
	memcpy(local_copy, user_struct, min64((int64_t)size, get_struct_size(user_struct)));
	return 0;
}

void write_user_struct_bytes(void *user_struct, const void *local_copy, size_t size)
{
	if (!user_struct)
		return;

	uint32_t user_size = get_struct_size(user_struct);
	if (user_size > size)
		memset(user_struct, 0, user_size);
	memcpy(user_struct, local_copy, min64((int64_t)size, user_size));
	memcpy(user_struct, &user_size, sizeof(user_size));
}
