/* Signed little-endian numbers of 4, 8 or 16 bytes, to fewer bytes and back. Any bytes may pass as such
 * numbers: those that are something else just do not shrink. */
#ifndef BG_COLUMN_NARROW_H
#define BG_COLUMN_NARROW_H

#include "base/bytes.h"

/* 1, 2, 4 or 8 where that holds every number and is below `width`; else `width`, which may be any. */
size_t bg_narrowest_width(const void *numbers, size_t width, size_t count);

/* For numbers that fit the new width. Equal widths may be any. */
void bg_change_width(const void *from, size_t from_width, size_t count, void *to, size_t to_width);

#endif
