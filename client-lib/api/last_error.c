#include "protocol/util/last_error.h"

#include <framepace.h>

const char *fpx_last_error(void)
{
	const char *message = get_last_error()->message;

	return *message ? message : "no call has failed on this thread";
}
