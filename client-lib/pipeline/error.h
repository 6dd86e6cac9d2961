/* Passes errors from libframepace to the caller, and between threads and processes. */
#pragma once

#include "protocol/util/last_error.h"

#include <errno.h>

/* An error in shared memory. `error` is written first, and is valid once `code` is nonzero. */
struct shared_error {
	_Atomic int code;
	struct error error;
};

#define fail_null_argument() fail_with(-EINVAL, "%s: a required argument is NULL", __func__)

/* Returns the result of a libframepace call. If it is negative, copies fpx_last_error(). */
int propagate_error(int result);

/* Stores `code` and this thread's last error message, unless *shared already has an error. */
void shared_error_store(struct shared_error *shared, int code);

/* Returns shared->code. If it is nonzero, copies the message to this thread's last error. */
int shared_error_load(const struct shared_error *shared);
