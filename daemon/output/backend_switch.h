/* Stops an output's frame thread, and restarts it on another backend. */
#pragma once

#include "daemon/output/output.h"

/* Handles the messages from the frame thread. Returns the commit error that it reported, or 0. */
int output_dispatch_messages(struct output *output);

/* Stops the frame thread and removes every buffer from the screen. */
void output_stop(struct output *output, bool should_disable_crtc);

/* Stops `output`, moves it to `backend`, which it takes, and destroys the previous backend. */
int output_switch_backend(struct output *output, struct backend_output *backend,
                          bool should_disable_crtc, struct error *error);
