/* Measures a channel's load, and derives its stress and resolution scale. */
#pragma once

#include "client-lib/pipeline/channel.h"

void load_init(struct fpx_channel *channel);

/* Runs the stress filter after the frame in `slot` took draw_ns to draw. */
void load_update(struct fpx_channel *channel, uint32_t slot, int64_t draw_ns);
