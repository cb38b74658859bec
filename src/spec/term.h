/* Terms: how people write a transform of a column, such as "region", "day(ts)" or "bucket(8, id)". */
#ifndef BG_SPEC_TERM_H
#define BG_SPEC_TERM_H

#include "spec/transform.h"

/* A column whose own name looks like a call is taken as that column. */
bergy_status bg_term_parse(const char *term, const bg_type *columns, bg_arena *arena,
                           const bergy_field **column, bg_transform *transform, bergy_error *error);

void bg_term_append(bg_buffer *text, const bg_type *columns, int32_t source_id,
                    const bg_transform *transform);

/* Fails unless the transform can partition or sort by the column. */
bergy_status bg_term_check(const bg_type *columns, const bergy_field *column, const bg_transform *transform,
                           bergy_error *error);

#endif
