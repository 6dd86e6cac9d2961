/* A tiny font of capitals, digits and a little punctuation. */
#pragma once

#include <stdbool.h>

#define FONT_WIDTH 5
#define FONT_HEIGHT 7

/* Lower case is drawn as upper case, and a character with no glyph as a box. */
bool font_is_pixel_set(unsigned char character, int column, int row);
