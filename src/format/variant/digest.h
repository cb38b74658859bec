/* Comparing variants by what they hold, since one value has many encodings. */
#ifndef BG_FORMAT_VARIANT_DIGEST_H
#define BG_FORMAT_VARIANT_DIGEST_H

#include "base/arena.h"
#include "column/arrow_field.h"

/* Makes `*view` a copy of the column in which each variant, at any depth, is a 16-byte digest of its value.
 * The copy borrows from the column and the arena, and is not to be released. */
bergy_status bg_view_variants_as_digests(const bg_arrow_field *type, const bg_column *column, bg_arena *arena,
                                         bg_column *view, bergy_error *error);

#endif
