/*
 * A plane that no KMS plane supports is composited. Each other plane becomes an overlay above the
 * composition buffer if no composited plane covers it, and otherwise an underlay. If it can be
 * neither, or no KMS plane is left, it is composited too, in order of enum scanout_priority, so
 * that direct planes tend to stay direct.
 *
 * If a plane that cannot be composited gets no KMS plane, the allocation fails. That plane is
 * excluded instead if a reserved plane needs its KMS plane, or if it is already hidden and keeps
 * its layout; otherwise it would fail every later allocation. It is also excluded if its user has
 * more KMS planes than another user who would otherwise get none, so users share them equally.
 */
#include "daemon/core/plane_allocator.h"

#include "protocol/wire/formats.h"

#include <limits.h>
#include <string.h>

struct plane_candidate {
	struct plane *plane;
	struct fpx_rect area; /* in CRTC coordinates */
	kms_plane_mask usable_mask;
	enum fpx_placement placement;
	bool can_composite;
	bool keeps_layout; /* the same as its current frame's */
	bool is_underlay;
};

struct plane_allocator {
	const struct backend_info *backend;
	const struct plane_list *planes;
	const struct plane_allocation *previous;
	int count, composited_count;
	enum fpx_placement failure_reason;
	const struct plane_candidate *failing_candidate; /* the sole cause, or NULL */
	bool is_excluded[MAX_IMAGE_PLANES];
	struct plane_candidate candidates[MAX_IMAGE_PLANES]; /* from the bottom up */
};

enum scanout_priority {
	PRIORITY_COMPOSITED,
	PRIORITY_NEW,
	PRIORITY_DIRECT,
	PRIORITY_RESERVED,
};

bool can_composite_frame(const struct backend_info *backend, const struct frame *frame)
{
	return !backend->exact && !frame->plane->config.direct_only && frame->layer.buffer &&
	       frame->layer.buffer->pixels[0];
}

static void require_capability(struct plane_candidate *candidate, bool is_required,
                               kms_plane_mask capable_mask, enum fpx_placement reason)
{
	if (!is_required || !candidate->usable_mask)
		return;
	candidate->usable_mask &= capable_mask;
	if (!candidate->usable_mask)
		candidate->placement = reason;
}

static void set_usable_kms_planes(struct plane_candidate *candidate,
                                  const struct backend_info *backend,
                                  const struct layer_state *layer, int64_t now_ns)
{
	const struct buffer *buffer = layer->buffer;
	const struct format *format = format_find(buffer->format);
	kms_plane_mask all_mask = (1u << backend->plane_count) - 1;
	kms_plane_mask overlay_mask = all_mask & ~(1u << PRIMARY_PLANE);

	candidate->usable_mask = all_mask;
	candidate->placement = FPX_PLACEMENT_DIRECT;
	require_capability(candidate, true, buffer->format_plane_mask, FPX_PLACEMENT_FORMAT);
	require_capability(candidate, !buffer->can_scan_out, 0, FPX_PLACEMENT_BUFFER);
	require_capability(candidate, format && format_is_yuv(format),
	                   backend->yuv_plane_masks[layer->color_space], FPX_PLACEMENT_FORMAT);
	require_capability(candidate, layer->rotation,
	                   backend->rotation_plane_masks[layer->rotation], FPX_PLACEMENT_ROTATION);
	require_capability(candidate, layer_is_scaled(layer),
	                   backend->scaling_plane_masks[layer->filter], FPX_PLACEMENT_SCALING);
	require_capability(candidate, layer->alpha != OPAQUE, backend->alpha_plane_mask,
	                   FPX_PLACEMENT_ALPHA);
	/* Many devices require the primary plane to cover the CRTC. */
	require_capability(candidate, !rect_equal(layer->destination, get_crtc_rect(backend)),
	                   overlay_mask, FPX_PLACEMENT_OUT_OF_PLANES);
	require_capability(candidate,
	                   now_ns < candidate->plane->direct_retry_ns && candidate->can_composite,
	                   0, FPX_PLACEMENT_DEVICE_REFUSED);
}

static void collect_candidates(struct plane_allocator *allocator,
                               const struct pending_commit *commit)
{
	const struct backend_info *backend = allocator->backend;

	allocator->count = allocator->composited_count = 0;
	allocator->failing_candidate = NULL;
	for (int i = 0; i < allocator->planes->count && backend->is_enabled; i++) {
		struct plane *plane = allocator->planes->stack[i];
		const struct frame *frame = get_pending_frame(commit, plane);

		if (!frame || !frame->layer.buffer || plane->lifecycle.state == PLANE_HIDDEN ||
		    allocator->is_excluded[plane->config.index] ||
		    pending_commit_replaces_plane(commit, plane))
			continue;

		struct layer_state layer = transform_layer_to_crtc(frame->layer, backend);
		struct plane_candidate *candidate = &allocator->candidates[allocator->count];

		*candidate = (struct plane_candidate){
			.plane = plane,
			.area = rect_intersect(layer.destination, get_crtc_rect(backend)),
			.can_composite = can_composite_frame(backend, frame),
			.keeps_layout = !frame_changes_layout(frame, plane->current_frame),
		};
		set_usable_kms_planes(candidate, backend, &layer, commit->now_ns);
		allocator->count += !rect_is_empty(candidate->area);
	}
}

static bool is_direct(const struct plane_candidate *candidate)
{
	return candidate->placement == FPX_PLACEMENT_DIRECT;
}

static bool candidates_overlap(const struct plane_candidate *a, const struct plane_candidate *b)
{
	return !rect_is_empty(rect_intersect(a->area, b->area));
}

/*
 * Sets is_underlay on each direct candidate that must be below the composition buffer. Returns one
 * that must also be above it, or NULL.
 */
static struct plane_candidate *assign_underlays(struct plane_allocator *allocator)
{
	for (int i = allocator->count - 1; i >= 0; i--) {
		struct plane_candidate *candidate = &allocator->candidates[i];

		candidate->is_underlay = false;
		if (!is_direct(candidate) || !allocator->composited_count)
			continue;
		for (const struct plane_candidate *above = candidate + 1;
		     above < allocator->candidates + allocator->count; above++)
			candidate->is_underlay |= (!is_direct(above) || above->is_underlay) &&
			                          candidates_overlap(candidate, above);
		for (int below = 0; below < i && candidate->is_underlay; below++)
			if (!is_direct(&allocator->candidates[below]) &&
			    candidates_overlap(candidate, &allocator->candidates[below]))
				return candidate;
	}
	return NULL;
}

/* Returns the lowest KMS plane in usable_mask from *next_index up, or -1. Advances *next_index. */
static int claim_kms_plane(kms_plane_mask usable_mask, int *next_index)
{
	usable_mask &= ~((1u << *next_index) - 1);
	if (!usable_mask)
		return -1;
	*next_index = __builtin_ctz(usable_mask) + 1;
	return *next_index - 1;
}

static bool assign_direct_planes(const struct plane_allocator *allocator, bool is_underlay,
                                 int *next_index, struct plane_allocation *allocation)
{
	for (int i = 0; i < allocator->count; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (!is_direct(candidate) || candidate->is_underlay != is_underlay)
			continue;

		int kms_index = claim_kms_plane(candidate->usable_mask, next_index);
		if (kms_index < 0)
			return false;
		allocation->direct[kms_index] = candidate->plane;
	}
	return true;
}

static bool assign_kms_planes(const struct plane_allocator *allocator,
                              struct plane_allocation *allocation)
{
	int next_index = 0;

	memset(allocation->direct, 0, sizeof(allocation->direct));
	allocation->composition_plane = -1;
	if (!assign_direct_planes(allocator, true, &next_index, allocation))
		return false;
	if (allocator->composited_count) {
		/* The primary plane needs no alpha format, so it is always usable. */
		allocation->composition_plane = claim_kms_plane(
			allocator->backend->composition_buffers[0]->format_plane_mask |
				1u << PRIMARY_PLANE,
			&next_index);
		if (allocation->composition_plane < 0)
			return false;
	}
	return assign_direct_planes(allocator, false, &next_index, allocation);
}

static enum scanout_priority get_scanout_priority(const struct plane_candidate *candidate,
                                                  const struct plane_allocation *previous)
{
	uint32_t placement = get_placement(previous, candidate->plane);

	if (plane_is_reserved(candidate->plane))
		return PRIORITY_RESERVED;
	if (placement == FPX_PLACEMENT_HIDDEN)
		return PRIORITY_NEW;
	return placement == FPX_PLACEMENT_DIRECT ? PRIORITY_DIRECT : PRIORITY_COMPOSITED;
}

static bool composite_lowest_priority(struct plane_allocator *allocator, int requested_count)
{
	int max_priority = PRIORITY_RESERVED;

	for (int i = 0; i < allocator->count; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (!candidate->can_composite && !plane_is_reserved(candidate->plane))
			max_priority = PRIORITY_DIRECT;
	}
	for (int priority = PRIORITY_COMPOSITED; priority <= max_priority; priority++) {
		for (int i = allocator->count - 1; i >= 0; i--) {
			struct plane_candidate *candidate = &allocator->candidates[i];

			if (!is_direct(candidate) || !candidate->can_composite ||
			    (int)get_scanout_priority(candidate, allocator->previous) != priority)
				continue;
			candidate->placement = FPX_PLACEMENT_OUT_OF_PLANES;
			allocator->composited_count++;
			if (--requested_count <= 0)
				return true;
		}
	}
	return false;
}

/* Always returns false. `candidate` is NULL unless that one alone causes the failure. */
static bool fail_allocation(struct plane_allocator *allocator,
                            const struct plane_candidate *candidate, enum fpx_placement reason)
{
	allocator->failing_candidate = candidate;
	allocator->failure_reason = reason;
	return false;
}

static bool allocate_best(struct plane_allocator *allocator, struct plane_allocation *allocation)
{
	for (int i = 0; i < allocator->count; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (!is_direct(candidate) && !candidate->can_composite)
			return fail_allocation(allocator, candidate, candidate->placement);
		allocator->composited_count += !is_direct(candidate);
	}
	for (;;) {
		int excess_count = allocator->count - allocator->composited_count -
		                   allocator->backend->plane_count;
		struct plane_candidate *conflict =
			excess_count > 0 ? NULL : assign_underlays(allocator);

		if (conflict && !conflict->can_composite)
			return fail_allocation(allocator, conflict, FPX_PLACEMENT_STACKING);
		if (conflict) {
			conflict->placement = FPX_PLACEMENT_STACKING;
			allocator->composited_count++;
		} else if (excess_count <= 0 && assign_kms_planes(allocator, allocation)) {
			return true;
		} else if (!composite_lowest_priority(allocator, excess_count)) {
			return fail_allocation(allocator, NULL, FPX_PLACEMENT_OUT_OF_PLANES);
		}
	}
}

static bool has_new_reserved_layout(const struct plane_allocator *allocator)
{
	for (int i = 0; i < allocator->count; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (plane_is_reserved(candidate->plane) &&
		    (!candidate->keeps_layout ||
		     !is_plane_visible(allocator->previous, candidate->plane)))
			return true;
	}
	return false;
}

static bool exclude_one_candidate(struct plane_allocator *allocator)
{
	bool prioritize_reserved = has_new_reserved_layout(allocator);

	for (int i = 0; i < allocator->count; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (candidate->can_composite ||
		    (allocator->failing_candidate && allocator->failing_candidate != candidate))
			continue;
		if ((candidate->keeps_layout &&
		     !is_plane_visible(allocator->previous, candidate->plane)) ||
		    (prioritize_reserved && !plane_is_reserved(candidate->plane) &&
		     (candidate->keeps_layout || !allocator->failing_candidate))) {
			allocator->is_excluded[candidate->plane->config.index] = true;
			return true;
		}
	}
	return false;
}

/* The KMS planes that a user needs: one for each plane that cannot be composited. */
static int count_direct_only(const struct plane_allocator *allocator, uint32_t uid)
{
	int count = 0;

	for (int i = 0; i < allocator->count; i++)
		count += !allocator->candidates[i].can_composite &&
		         allocator->candidates[i].plane->config.owner_uid == uid;
	return count;
}

/* The smallest need among the users who have a new layout, or INT_MAX if there is none. */
static int get_min_new_demand(const struct plane_allocator *allocator)
{
	int min_demand = INT_MAX;

	for (int i = 0; i < allocator->count && min_demand > 1; i++) {
		const struct plane_candidate *candidate = &allocator->candidates[i];

		if (!candidate->keeps_layout)
			min_demand = min64(
				min_demand,
				count_direct_only(allocator, candidate->plane->config.owner_uid) +
					candidate->can_composite);
	}
	return min_demand;
}

/* Excludes the newest plane of the user with the most, if another user needs fewer than that. */
static bool exclude_plane_over_share(struct plane_allocator *allocator)
{
	const struct plane *excluded = NULL;

	if (allocator->failing_candidate)
		return false;

	int max_count = get_min_new_demand(allocator);

	for (int i = 0; i < allocator->count; i++) {
		const struct plane *plane = allocator->candidates[i].plane;

		if (allocator->candidates[i].can_composite || plane_is_reserved(plane))
			continue;

		int count = count_direct_only(allocator, plane->config.owner_uid);

		if (count > max_count ||
		    (excluded && count == max_count && plane->config.id > excluded->config.id)) {
			excluded = plane;
			max_count = count;
		}
	}
	if (excluded)
		allocator->is_excluded[excluded->config.index] = true;
	return excluded;
}

static bool allocate_keeping_composition(struct plane_allocator *allocator,
                                         struct plane_allocation *allocation)
{
	int previous_count = 0;

	for_each_plane(plane, allocator->planes)
		previous_count += is_plane_composited(allocator->previous, plane);
	for (int i = 0; i < allocator->count; i++) {
		struct plane_candidate *candidate = &allocator->candidates[i];

		if (is_plane_composited(allocator->previous, candidate->plane)) {
			candidate->placement = get_placement(allocator->previous, candidate->plane);
			allocator->composited_count++;
		} else if (!is_direct(candidate)) {
			return fail_allocation(allocator, candidate, candidate->placement);
		}
	}
	if (allocator->composited_count != previous_count || assign_underlays(allocator))
		return fail_allocation(allocator, NULL, FPX_PLACEMENT_STACKING);
	if (!assign_kms_planes(allocator, allocation))
		return fail_allocation(allocator, NULL, FPX_PLACEMENT_OUT_OF_PLANES);
	return true;
}

static void composite_all(struct plane_allocator *allocator, struct plane_allocation *allocation)
{
	for (int i = 0; i < allocator->count; i++) {
		struct plane_candidate *candidate = &allocator->candidates[i];

		if (!candidate->can_composite)
			candidate->placement = FPX_PLACEMENT_HIDDEN;
		else if (is_direct(candidate))
			candidate->placement = FPX_PLACEMENT_DEVICE_REFUSED;
		allocator->composited_count += candidate->can_composite;
	}
	assign_kms_planes(allocator, allocation);
}

bool allocate_kms_planes(struct pending_commit *commit, struct plane_list *planes,
                         const struct backend_info *backend, enum allocation_mode mode)
{
	struct plane_allocation *allocation = &commit->allocation;
	struct plane_allocator allocator; /* too large to clear as a whole */
	bool succeeded = true;

	allocator.backend = backend;
	allocator.planes = planes;
	allocator.previous = commit->base_allocation;
	allocator.failure_reason = FPX_PLACEMENT_HIDDEN;
	memset(allocator.is_excluded, 0, sizeof(allocator.is_excluded));
	sort_plane_stack(planes, commit);
	do {
		collect_candidates(&allocator, commit);
		if (mode == ALLOCATE_KEEP_COMPOSITION)
			succeeded = allocate_keeping_composition(&allocator, allocation);
		else if (mode == ALLOCATE_BEST)
			succeeded = allocate_best(&allocator, allocation);
		else
			composite_all(&allocator, allocation);
	} while (!succeeded && mode == ALLOCATE_BEST &&
	         (exclude_one_candidate(&allocator) || exclude_plane_over_share(&allocator)));

	memset(allocation->placements, FPX_PLACEMENT_HIDDEN, sizeof(allocation->placements));
	for (int i = 0; i < allocator.count; i++) {
		const struct plane_candidate *candidate = &allocator.candidates[i];

		allocation->placements[candidate->plane->config.index] = candidate->placement;
	}
	commit->rejection_reason = allocator.failure_reason;
	return succeeded;
}

void fill_scanout(struct scanout *scanout, const struct pending_commit *commit,
                  const struct plane_allocation *allocation,
                  const struct committed_state *committed, const struct backend_info *backend)
{
	const struct plane_allocation *previous = &committed->allocation;
	int buffer_index = get_composition_buffer_index(commit, committed);

	scanout->changed_mask = 0;
	for (int i = 0; i < backend->plane_count; i++) {
		const struct plane *plane = allocation->direct[i];
		struct layer_state *layer = &scanout->planes[i];
		bool changed =
			plane != previous->direct[i] ||
			(i == allocation->composition_plane) != (i == previous->composition_plane);

		if (plane) {
			const struct frame *frame = get_pending_frame(commit, plane);

			*layer = transform_layer_to_crtc(frame->layer, backend);
			changed |= frame != plane->current_frame;
		} else if (i == allocation->composition_plane) {
			*layer = make_fullscreen_layer(backend->composition_buffers[buffer_index]);
			changed |= buffer_index != committed->composition_buffer_index;
		} else if (i == PRIMARY_PLANE && backend->is_enabled) {
			*layer = make_fullscreen_layer(backend->background);
		} else {
			*layer = (struct layer_state){ 0 };
		}
		scanout->changed_mask |= (kms_plane_mask)(changed || !committed->is_valid) << i;
	}
	/* A commit that changes nothing must still cause a flip event. */
	if (!scanout->changed_mask)
		scanout->changed_mask = 1u << PRIMARY_PLANE;
}
