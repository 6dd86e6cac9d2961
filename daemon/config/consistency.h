/* Finds settings that are valid individually but cannot take effect. */
#pragma once

#include "daemon/config/config.h"

/* Call this after all settings are applied. Reports the first such setting with -EINVAL. */
int config_check_consistency(const struct config *config, struct error *error);
