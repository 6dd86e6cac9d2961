/* Helpers for the libFuzzer targets. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define require(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);   \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

struct input {
	const uint8_t *at, *end;
};

/* Consumes a little-endian integer. Bytes past the end of the input are 0. */
static inline uint64_t consume_integer(struct input *input, int bytes)
{
	uint64_t value = 0;

	for (int i = 0; i < bytes && input->at < input->end; i++)
		value |= (uint64_t)*input->at++ << 8 * i;
	return value;
}

/* Consumes an integer that is biased toward boundary values: near 0 or a power of 2. */
static inline uint64_t consume_boundary_integer(struct input *input)
{
	uint64_t selector = consume_integer(input, 1);

	if (selector < 64)
		return selector - 8;
	if (selector < 192)
		return (UINT64_C(1) << selector % 64) - (selector < 128);
	return consume_integer(input, 1 + selector % 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
