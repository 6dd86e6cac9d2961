/* Encodes votes into messages, and decodes them. */
#pragma once

#include "tools/framepace-lock/cluster.h"

/* Records a local output's vote. Returns how many copies of the next message to send. */
int votes_cast(struct cluster *cluster, struct channel *channel, const struct fpx_group_vote *vote);

/* Builds the message of a local output, with its recent votes. */
void votes_write(struct cluster *cluster, struct channel *channel, const char *holder,
                 struct clock_sample now, struct message_buffer *buffer);

/*
 * Validates and applies a message. Stores the votes for the local links, and returns their count.
 */
int votes_read(struct cluster *cluster, const wire_message *message, struct clock_sample now,
               struct fpx_group_vote votes[wire_HISTORY]);
