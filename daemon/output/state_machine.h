/*
 * Decides which backend an output runs on. Every failure has the same handling: switch to the
 * headless backend, so that clients keep their clock, and retry with an exponential backoff.
 *
 *   from                 event                                 to
 *   WAITING              the modeset succeeds                  ENABLED
 *   ENABLED              unplug, link failure, or new mode     WAITING
 *   ENABLED, RECOVERING  commit error                          RECOVERING, or FAILED the third time
 *   RECOVERING, FAILED   a flip after a new modeset            ENABLED
 *   any                  power off                             POWERED_OFF
 *   all but POWERED_OFF  the VT is released                    VT_INACTIVE
 *   POWERED_OFF          power on                              WAITING, or VT_INACTIVE
 *   VT_INACTIVE          the VT is acquired                    WAITING
 *
 * Between a commit error and the next flip, RECOVERING or FAILED replaces WAITING and ENABLED.
 */
#pragma once

#include "daemon/output/output.h"

#define MAX_RECOVERY_COUNT 3

/* Sets the initial status from the restart state and the VT. Creates no backend. */
int output_state_machine_init(struct output *output, struct error *error);
void output_state_machine_finish(struct output *output);

/* Creates the first backend. Fails if the display is unavailable and waiting cannot help. */
int output_start(struct output *output, struct error *error);

void output_handle_hotplug(struct output *output);
void output_handle_vt_change(struct output *output);

/* `commit_error` is the negative errno of the failing commits, or -ETIMEDOUT for a lost flip. */
void output_handle_commit_error(struct output *output, int commit_error);

void output_set_power(struct output *output, bool is_powered);

/* Fails if the display has no such mode. */
int output_check_mode(const struct output *output, const struct mode_request *mode,
                      struct error *error);

/* Overrides the configured mode. On failure the previous mode is restored. */
int output_set_mode(struct output *output, const struct mode_request *mode, struct error *error);

/* Releases the display before a change of settings, and clears the mode override. */
void output_begin_reconfiguration(struct output *output, bool should_disable_crtc);

/* Enables the output if its status allows that. On failure it retries later by itself. */
int output_try_enable(struct output *output, bool have_settings_changed, struct error *error);

enum output_status output_get_status(const struct output *output);

/* True if frames can reach the connector or it is powered off. `description` is "on", or why not.
 */
bool output_get_health(const struct output *output, struct error *description);

/* Whether MAX_RECOVERY_COUNT recoveries have produced no flip, even if it is suspended now. */
bool output_has_failed(const struct output *output);
