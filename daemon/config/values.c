#include "daemon/config/values.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int setting_parse_integer(const struct setting *setting, int64_t min, int64_t max, int64_t *number)
{
	char *end;
	long long value = strtoll(setting->value, &end, 10);

	if (end == setting->value || *end || value < min || value > max)
		return error_set(setting->error, -EINVAL,
		                 "%s must be an integer from %lld to %lld, not \"%s\"",
		                 setting->key, (long long)min, (long long)max, setting->value);
	*number = value;
	return 0;
}

int find_keyword(const char *word, const char *const *keywords, const char *description,
                 struct error *error)
{
	for (int i = 0; keywords[i]; i++)
		if (!strcasecmp(word, keywords[i]))
			return i;
	error_format(error, "\"%s\" is not a known %s; use %s", word, description, keywords[0]);
	for (int i = 1; keywords[i]; i++)
		error_append(error, "%s %s", keywords[i + 1] ? "," : " or", keywords[i]);
	return -EINVAL;
}

int setting_parse_boolean(const struct setting *setting, bool *value)
{
	static const char *const keywords[] = { "no", "yes", "false", "true", "off",
		                                "on", "0",   "1",     NULL };
	int index = find_keyword(setting->value, keywords, setting->key, setting->error);

	if (index < 0)
		return error_set(setting->error, index, "%s must be yes or no, not \"%s\"",
		                 setting->key, setting->value);
	*value = index % 2;
	return 0;
}

int setting_parse_rectangle(const struct setting *setting, struct fpx_rect *rectangle)
{
	if (rect_parse(setting->value, rectangle) != RECT_SYNTAX_GEOMETRY ||
	    !rect_is_valid(*rectangle))
		return error_set(setting->error, -EINVAL,
		                 "%s must be WIDTHxHEIGHT+X+Y, such as 400x100+0+980, not \"%s\"",
		                 setting->key, setting->value);
	return 0;
}

int setting_parse_user(const struct setting *setting, uid_t *uid)
{
	int64_t number;

	if (!setting_parse_integer(setting, 0, INVALID_UID - 1, &number)) {
		*uid = number;
		return 0;
	}

	const struct passwd *account = getpwnam(setting->value);
	if (!account)
		return error_set(setting->error, -EINVAL,
		                 "there is no user \"%s\"; create it, or give its number",
		                 setting->value);
	*uid = account->pw_uid;
	return 0;
}
