/* Validates one plane's part of a present, and converts it to a ring entry. */
#pragma once

#include "client-lib/state/plane.h"

/*
 * Writes `entry`, the plane's unpublished one, and changes nothing else. Needs the plane's lock.
 * `index` is the position of `part` in the caller's array, for error messages.
 */
int write_present_entry(const struct fpx_present_plane *part, size_t index,
                        struct present_entry *entry);
