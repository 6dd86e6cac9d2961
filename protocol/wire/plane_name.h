#pragma once

#include "protocol/wire/limits.h"

#include <stdbool.h>
#include <string.h>

#define PLANE_NAME_RULE "a plane's name must be 1 to 64 bytes of UTF-8, without control characters"

/* D-Bus itself checks that it is UTF-8. */
static inline bool plane_name_is_valid(const char *name)
{
	if (!name || !*name || strnlen(name, MAX_NAME_BYTES + 1) > MAX_NAME_BYTES)
		return false;
	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		if (*at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
			return false;
	return true;
}
