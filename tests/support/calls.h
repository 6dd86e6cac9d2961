/* Assertions on calls of the library. */
#pragma once

#include "tests/support/suite.h"

#include <errno.h>
#include <framepace.h>

#define assert_success(call)                                                                       \
	do {                                                                                       \
		if ((call) < 0)                                                                    \
			ck_abort_msg("%s: %s", #call, fpx_last_error());                           \
	} while (0)

#define assert_fails(call, error, words)                                                           \
	do {                                                                                       \
		ck_assert_int_eq(call, -(error));                                                  \
		ck_assert_msg(strstr(fpx_last_error(), words), "it said: %s", fpx_last_error());   \
	} while (0)
