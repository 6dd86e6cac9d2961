/*
 * Public structs that begin with a `size` member. A caller may have been compiled against an older
 * or a newer header, so its struct may be smaller or larger than the library's.
 */
#pragma once

#include <stddef.h>

/*
 * Copies user_struct to *local_copy, and zeroes the members that it lacks; NULL gives all zeros.
 * Fails with -EINVAL for an invalid size, and with -E2BIG if a member unknown here is nonzero.
 */
#define read_user_struct(local_copy, user_struct)                                                  \
	read_user_struct_bytes((local_copy), sizeof(*(local_copy)), (user_struct))
int read_user_struct_bytes(void *local_copy, size_t size, const void *user_struct);

/* Fails with -EINVAL for an invalid size. NULL is valid. */
int check_user_struct(const void *user_struct);

/* Copies *local_copy to a user_struct that has passed check_user_struct(), keeping its size. */
#define write_user_struct(user_struct, local_copy)                                                 \
	write_user_struct_bytes((user_struct), (local_copy), sizeof(*(local_copy)))
void write_user_struct_bytes(void *user_struct, const void *local_copy, size_t size);
