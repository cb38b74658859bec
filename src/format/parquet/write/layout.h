/* How an Iceberg schema is laid out in Parquet, as the spec's appendix prescribes, and the options of
 * each column. One layout serves all the files of a write. */
#ifndef BG_FORMAT_PARQUET_WRITE_LAYOUT_H
#define BG_FORMAT_PARQUET_WRITE_LAYOUT_H

#include "format/codec/habit.h"
#include "format/parquet/format.h"
#include "spec/arrow_schema.h"

typedef struct bg_parquet_options {
    bg_codec codec;
    int32_t level;
    bool has_v2_pages;
    size_t page_size;
    size_t page_row_limit;
    size_t dictionary_size;
    size_t bloom_filter_size; /* at most */
    bool keeps_names;         /* else they are made fit for Avro, as Java makes them */
} bg_parquet_options;

/* From a struct, list or map down to one of its fields. */
typedef struct bg_leaf_step {
    size_t child;
    bool is_optional;
    const char *group_name; /* of the repeated group in between, or NULL for a struct */
    const char *name;
} bg_leaf_step;

/* A column that holds values. A variant has two, one after the other, which share its field and path. */
typedef struct bg_parquet_leaf {
    const bergy_field *field;
    const char *path; /* Iceberg's dotted name */
    const bg_leaf_step *steps;
    size_t step_count;
    uint32_t max_definition;
    uint32_t max_repetition;
    bg_parquet_type physical_type;
    size_t width; /* of a plain value; 0 for booleans and byte arrays */

    bool is_nearly_sequential; /* longs that are stored as the steps between them */

    const bg_parquet_options *options;
    /* The creator of the layout may change these. */
    bool has_dictionary;
    bool has_statistics;
    bool has_bloom_filter;
    double bloom_false_positive_rate;
    int64_t bloom_distinct_count; /* 0 to go by the values */

    bool has_lost_trial;    /* writers note here that the last large chunk had no use for a dictionary */
    bg_codec_habit *habits; /* for pages of values, and for those of codes */
} bg_parquet_leaf;

static inline bool bg_leaf_is_variant_value(const bg_parquet_leaf *leaf) {
    return leaf->field->type->id == BG_VARIANT &&
           leaf->steps[leaf->step_count - 1].child == BG_VARIANT_VALUE_PART;
}

static inline bool bg_leaf_has_shapes(const bg_parquet_leaf *leaf) {
    return bg_type_is_shape(leaf->field->type);
}

typedef struct bg_parquet_layout {
    bg_parquet_leaf *leaves;
    size_t leaf_count;
    bg_bytes elements; /* the footer's schema, encoded */
    size_t element_count;
} bg_parquet_layout;

/* The schema and the options must outlive the layout. */
bergy_status bg_parquet_layout_create(const bg_type *schema, const bg_parquet_options *options,
                                      bg_arena *arena, bg_parquet_layout *layout, bergy_error *error);

#endif
