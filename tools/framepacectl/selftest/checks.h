/* The checks that `selftest` runs on each output. */
#pragma once

#include "tools/framepacectl/selftest/probe.h"

/* timing.c */
struct check_result check_vblank(struct probe *probe);
struct check_result check_latch(struct probe *probe);
struct check_result check_realtime(struct probe *probe);
struct check_result check_tearing(struct probe *probe);

/* scanout.c */
struct check_result check_planes(struct probe *probe);
struct check_result check_rotation(struct probe *probe);
struct check_result check_scaling(struct probe *probe);
struct check_result check_alpha(struct probe *probe);
struct check_result check_video(struct probe *probe);
struct check_result check_import(struct probe *probe);
