/* Checks on the arguments of public functions. */
#pragma once

#include "protocol/util/last_error.h"
#include "protocol/util/sized_struct.h"

#include <errno.h>

/* Evaluates to -EINVAL, with a message that names the calling function and `parameter`. */
#define fail_null(parameter) fail_with(-EINVAL, "%s: %s is NULL", __func__, parameter)
