/* Sets of an output's KMS planes. */
#pragma once

#include <stdint.h>

#define MAX_KMS_PLANES 16
#define PRIMARY_PLANE 0

/* One bit per KMS plane; bit 0 is the bottom plane. */
typedef uint32_t kms_plane_mask;
