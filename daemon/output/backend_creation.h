/* Creates the backend that an output's settings describe, or a headless one. */
#pragma once

#include "daemon/output/output.h"

/* Outputs to enable in one commit, so that those with the same mode start in phase. */
struct modeset_group {
	int count;
	struct output *outputs[MAX_OUTPUTS];
	struct backend_output *backends[MAX_OUTPUTS];
};

/*
 * Fills group->backends with enabled backends, and returns the result for outputs[0]. Removes from
 * `group` each other output that cannot be enabled in the same commit.
 */
int modeset_group_create_backends(struct modeset_group *group, struct error *error);

/* Sets a KMS backend's commit mode, deadline calibration and initial costs from the settings. */
void output_configure_commit_timing(struct output *output, struct backend_output *backend);

/* Uses the name and mode of the last enabled backend, so that clients see no change. */
int output_create_headless_backend(struct output *output, struct backend_output **backend,
                                   struct error *error);
