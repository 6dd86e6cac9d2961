/* Keys from standard input: a terminal, or a pipe from framepace-view. */
#pragma once

#include "tools/framepace-sample/scene.h"

void keys_open(void);

/* Handles the pending keys, without blocking. Returns false once the pipe has been closed. */
bool keys_read(struct scene *scene);

void keys_close(void);
