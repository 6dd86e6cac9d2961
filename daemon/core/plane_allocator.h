/* Allocates KMS planes to client planes, and to the buffer in which the rest are composited. */
#pragma once

#include "daemon/core/pending_commit.h"

enum allocation_mode {
	ALLOCATE_KEEP_COMPOSITION, /* the set of composited planes must not change */
	ALLOCATE_BEST,
	ALLOCATE_COMPOSITE_ALL, /* hides the planes that cannot be composited; never fails */
};

/*
 * Sorts planes->stack and sets commit->allocation. Returns false, and sets
 * commit->rejection_reason, if some plane cannot be shown.
 */
bool allocate_kms_planes(struct pending_commit *commit, struct plane_list *planes,
                         const struct backend_info *backend, enum allocation_mode mode);

/* Describes the commit to the device. changed_mask is relative to `committed`. */
void fill_scanout(struct scanout *scanout, const struct pending_commit *commit,
                  const struct plane_allocation *allocation,
                  const struct committed_state *committed, const struct backend_info *backend);

bool can_composite_frame(const struct backend_info *backend, const struct frame *frame);
