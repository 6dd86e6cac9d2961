/* Functions that the files of the simulation share. */
#pragma once

#include "tests/sim/sim.h"

/* threads.c */

/* Runs the other threads and the daemon until until_ns, or until `word` is woken. */
void sim_block(const _Atomic uint32_t *word, int64_t until_ns);
void sim_unblock(const _Atomic uint32_t *word);

/* daemon.c */

int64_t daemon_get_next_event_time(void);
void daemon_run_event(void);
void daemon_ring_doorbell(void);
void daemon_send_fence(uint64_t plane_id, int fence, uint32_t serial);
bool daemon_is_fence(int fd);

/* control.c */

extern struct output_page output_page;
extern struct backend_info backend_info;

void sim_free_plane(struct plane *plane);
void sim_free_buffer(struct plane *plane, struct buffer *buffer);
void sim_free_all_planes(void);
void sim_replan_all_planes(void);
struct plane *sim_get_buffer_plane(const struct buffer *buffer);
