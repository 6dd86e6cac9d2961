#pragma once

#include "protocol/util/error.h"

/* The data of the listener for the Reload method. The listener sets both members. */
struct reload_request {
	int result;
	struct error error;
};
