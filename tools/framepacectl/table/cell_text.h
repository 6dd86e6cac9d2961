/* Compares and escapes the text of cells, allowing for changes made by spreadsheets. */
#pragma once

#include <stdbool.h>

/* Ignores letter case, spaces and punctuation. */
bool is_same_name(const char *a, const char *b);

/* Compares as is_same_name() does. Returns the rest of name, or NULL if it lacks the prefix. */
const char *skip_name_prefix(const char *name, const char *prefix);

/* Compares with is_same_name(). `names` is NULL-terminated. */
bool is_one_of(const char *text, const char *const *names);

/* Returns whether text is empty or is a placeholder such as NA. */
bool is_missing_value(const char *text);

/* Text that a spreadsheet would evaluate as a formula is escaped with a leading apostrophe. */
bool needs_formula_escape(const char *text);
const char *strip_formula_escape(const char *text);
