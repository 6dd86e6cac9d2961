/* Parsers for each type of value. An error message names setting->key and setting->value. */
#pragma once

#include "protocol/util/error.h"
#include "protocol/util/rect.h"

#include <sys/types.h>

#define MAX_VALUE_BYTES 255
#define INVALID_UID ((uid_t)-1)

struct setting {
	const char *key;
	const char *value;
	struct error *error;
};

int setting_parse_integer(const struct setting *setting, int64_t min, int64_t max, int64_t *number);
int setting_parse_boolean(const struct setting *setting, bool *value);
int setting_parse_rectangle(const struct setting *setting, struct fpx_rect *rectangle);
int setting_parse_user(const struct setting *setting, uid_t *uid);

/* Returns the index of `word` in the NULL-terminated `keywords`, ignoring case, or -EINVAL. */
int find_keyword(const char *word, const char *const *keywords, const char *description,
                 struct error *error);
