/* Ownership of the fds in a struct fpx_dmabuf. */
#pragma once

#include "protocol/include/framepace-types.h"

/* Appends `view` to `dmabuf`, with a duplicate of its fd. */
int dmabuf_add_view(struct fpx_dmabuf *dmabuf, struct fpx_view view);

/* Copies `source` with duplicates of its fds. Close `copy` even after a failure. */
int dmabuf_duplicate(struct fpx_dmabuf *copy, const struct fpx_dmabuf *source);
void dmabuf_close(struct fpx_dmabuf *dmabuf);
