/*
 * Compatibility of the shared memory between a daemon and a library of different releases.
 *
 * PROTOCOL_VERSION must match exactly, so changing it disconnects every running client. An addition
 * takes a feature bit instead, and leaves the version as it is:
 *
 *   - New members go at the end of a struct that is stored with a capacity (RESERVED_STORAGE), or
 *     take the start of a `reserved` array. Unused space is zero, and zero must mean "absent".
 *   - Each side writes the features that it implements into its page's `features` member, and
 *     uses a feature only if the other side's page has its bit too.
 *   - A present entry names the features that it depends on. The daemon rejects an entry that names
 *     one which it lacks, as FPX_REASON_INVALID, so that it never shows a frame incorrectly.
 *   - A new request is a new D-Bus method; the signatures of the existing ones are fixed.
 */
#pragma once

#include <stdint.h>

#define PROTOCOL_VERSION 2

/* The feature bits that this release implements. None is assigned yet. */
#define PROTOCOL_FEATURES UINT64_C(0)
