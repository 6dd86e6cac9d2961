/* The state of a present's acquire fence. */
#pragma once

enum fence_state {
	FENCE_PENDING,
	FENCE_SIGNALLED,
	FENCE_FAILED,
};
