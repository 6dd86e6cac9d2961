/* The calling thread's last error message. Each library links its own copy. */
#pragma once

#include "protocol/util/error.h"

/* The message is empty until a call has failed on this thread. */
struct error *get_last_error(void) __attribute__((returns_nonnull));

/* Sets the message and evaluates to `code`, a negative errno. */
#define fail_with(code, ...) error_set(get_last_error(), (code), __VA_ARGS__)

#define fail_errno(action) error_set_errno(get_last_error(), (action))
