/* Partition specs, and the paths of partitions. */
#ifndef BG_SPEC_PARTITION_H
#define BG_SPEC_PARTITION_H

#include "base/json.h"
#include "spec/transform.h"

#define BG_FIRST_PARTITION_FIELD_ID 1000

typedef struct bg_partition_field {
    int32_t source_id;
    int32_t field_id;
    const char *name;
    bg_transform transform;
    /* From the newest schema that has the source column. Both NULL when no schema has it any more, and
     * the result also for an unknown transform. */
    const bg_type *source_type;
    const bg_type *result_type;
    /* Early writers numbered every spec from 1000. Where another field had its id first, this sets it apart.
     */
    int32_t reuse_count;
} bg_partition_field;

/* Tells the fields of all a table's specs apart. It is the field id, unless that was reused. */
static inline int64_t bg_partition_field_key(const bg_partition_field *field) {
    return field->field_id + ((int64_t)field->reuse_count << 20);
}

/* A value whose type is unknown is kept as its encoded bytes, which still tell partitions apart. */
static inline const bg_type *bg_partition_value_type(const bg_partition_field *field) {
    return field->result_type ? field->result_type : bg_type_of(BG_BINARY);
}

typedef struct bg_partition_spec {
    int32_t id;
    const bg_partition_field *fields;
    size_t field_count;
} bg_partition_spec;

/* True when there are no fields but void ones. */
bool bg_partition_spec_is_unpartitioned(const bg_partition_spec *spec);

/* Fails when a field has an unknown transform or has lost its column. */
bergy_status bg_partition_spec_check_writable(const bg_partition_spec *spec, bergy_error *error);

/* Appends such as "ts_day=2026-07-01/region=a%2Fb", encoded as Java does. A tuple has a value a field. */
void bg_partition_append_path(bg_buffer *path, const bg_partition_spec *spec, const bg_value *tuple);

/* One value as it stands in a path, before encoding: "2026-07" for a month. */
void bg_partition_append_value(bg_buffer *text, const bg_partition_field *field, const bg_value *value);

/* Orders two tuples, nulls first. */
int bg_partition_compare(const bg_partition_spec *spec, const bg_value *a, const bg_value *b);

/* Sets the field's types from that of its column, which may be NULL. */
void bg_partition_field_bind(bg_partition_field *field, const bg_type *source);

/* Takes a spec, or a bare list of fields. The fields are left to be bound. */
bergy_status bg_partition_spec_from_json(const bg_json *json, bg_arena *arena, bg_partition_spec *spec,
                                         bergy_error *error);
void bg_partition_spec_put_json(bg_buffer *out, const bg_partition_spec *spec);
void bg_partition_fields_put_json(bg_buffer *out, const char *key, const bg_partition_spec *spec);

/* The part that partition fields and sort fields share. */
bergy_status bg_transform_from_json(const bg_json *json, bg_arena *arena, bg_transform *transform,
                                    int32_t *source_id, bergy_error *error);

#endif
