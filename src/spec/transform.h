/* Partition and sort transforms. */
#ifndef BG_SPEC_TRANSFORM_H
#define BG_SPEC_TRANSFORM_H

#include "spec/value.h"

typedef enum bg_transform_kind {
    BG_IDENTITY,
    BG_BUCKET,
    BG_TRUNCATE,
    BG_YEAR,
    BG_MONTH,
    BG_DAY,
    BG_HOUR,
    BG_VOID,
    BG_UNKNOWN_TRANSFORM, /* readers ignore it, and writers refuse it */
} bg_transform_kind;

typedef struct bg_transform {
    bg_transform_kind kind;
    int32_t parameter; /* the number of buckets, or the width */
    const char *name;  /* as the spec spells it: "bucket[8]" */
} bg_transform;

bergy_status bg_transform_parse(const char *text, bg_arena *arena, bg_transform *transform,
                                bergy_error *error);

bool bg_transform_accepts(const bg_transform *transform, const bg_type *source);
const bg_type *bg_transform_result_type(const bg_transform *transform, const bg_type *source);

/* For a known transform that accepts the type. The result borrows the value's bytes.
 * As in Java, truncating an int or long near its minimum wraps around. */
bg_value bg_transform_apply(const bg_transform *transform, const bg_type *source, const bg_value *value);

/* The spec's 32-bit hash of a value that is not null. */
int32_t bg_transform_hash(const bg_type *type, const bg_value *value);

/* The first source value of a year, month, day or hour, which may lie outside the type's range. */
bg_int128 bg_transform_period_start(bg_transform_kind kind, const bg_type *source, int64_t period);

/* With no parameter: "bucket". */
const char *bg_transform_kind_name(bg_transform_kind kind);

#endif
