#include "protocol/util/last_error.h"

struct error *get_last_error(void)
{
	static _Thread_local struct error last_error;

	return &last_error;
}
