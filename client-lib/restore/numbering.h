/*
 * Keeps the refresh numbers of the API continuous if a restarted daemon does not continue its
 * predecessor's. The API's number is the daemon's plus plane_state.refresh_offset, and the planes
 * of one display on one output have the same offset. Every stored plan has the daemon's numbers.
 */
#pragma once

#include "client-lib/restore/display.h"

/* Needs the plane's lock. */
struct refresh_numbering numbering_get(const struct fpx_plane *plane);

/*
 * The numbering that the display uses for an output: that of the page output_page_id if there is
 * one, and otherwise that of an earlier daemon, or zero. This and the next two need the display's
 * planes_lock, and no plane's lock.
 */
struct refresh_numbering numbering_find(struct fpx_display *display, uint32_t output_index,
                                        uint64_t output_page_id);

/* Call before the plane joins the display's list. */
void numbering_add_plane(struct fpx_plane *plane);

/* Records the plane's numbering for the display's later planes. */
void numbering_remove_plane(struct fpx_plane *plane);

/* After new pages were installed: continues `previous`, and converts the plane's stored plans. */
void numbering_continue(struct fpx_plane *plane, const struct refresh_numbering *previous);
