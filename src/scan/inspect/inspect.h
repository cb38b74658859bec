/* Metadata tables, with PyIceberg's columns. Each kind first prepares its schema and says in how many
 * steps its rows come, and then appends the rows of one step at a time. */
#ifndef BG_SCAN_INSPECT_INSPECT_H
#define BG_SCAN_INSPECT_INSPECT_H

#include "column/stream.h"
#include "format/appender.h"
#include "manifest/manifest_list.h"
#include "scan/plan.h"

typedef struct bg_inspection {
    bg_batch_source source;
    const struct bg_inspection_kind *kind;
    bg_arena arena;
    bergy_table *handle;
    bergy_metadata *table;
    const bg_storage *storage;
    const bg_snapshot *snapshot; /* the chosen one, or NULL */
    bg_bound_filter filter;

    bg_arrow_field schema;
    bg_appender rows;
    size_t step_count;
    size_t next_step;

    bg_manifest_list manifests;
    const bg_type *partition_type;
} bg_inspection;

enum {
    BG_INSPECT_DATA = 1 << 0,
    BG_INSPECT_DELETES = 1 << 1,
    BG_INSPECT_ALL_SNAPSHOTS = 1 << 2,
    BG_INSPECT_ENTRIES = 1 << 3,
};

typedef struct bg_inspection_kind {
    const char *name;
    bergy_status (*prepare)(bg_inspection *inspection, bergy_error *error);
    bergy_status (*append_rows)(bg_inspection *inspection, size_t step, bergy_error *error);
    unsigned flags;
} bg_inspection_kind;

#define BG_DECLARE_INSPECTION(name)                                                                          \
    bergy_status bg_prepare_##name(bg_inspection *inspection, bergy_error *error);                           \
    bergy_status bg_append_##name(bg_inspection *inspection, size_t step, bergy_error *error)

BG_DECLARE_INSPECTION(snapshots);
BG_DECLARE_INSPECTION(history);
BG_DECLARE_INSPECTION(refs);
BG_DECLARE_INSPECTION(metadata_log);
BG_DECLARE_INSPECTION(manifests);
BG_DECLARE_INSPECTION(files);
BG_DECLARE_INSPECTION(partitions);

/* For spelling schemas: {"length", REQUIRED, INT64}. */
#define REQUIRED false
#define OPTIONAL true
#define INT8 .type = BG_ARROW_INT, .width = sizeof(int8_t)
#define INT32 .type = BG_ARROW_INT, .width = sizeof(int32_t)
#define INT64 .type = BG_ARROW_INT, .width = sizeof(int64_t)
#define MILLISECONDS .type = BG_ARROW_TIMESTAMP, .width = sizeof(int64_t), .per_second = 1000
#define BOOLEAN .type = BG_ARROW_BOOLEAN
#define STRING .type = BG_ARROW_STRING
#define BINARY .type = BG_ARROW_BINARY
#define NESTED(kind, fields)                                                                                 \
    .type = (kind), .children = (bg_arrow_field *)(fields), .child_count = BG_COUNT_OF(fields)

/* Makes a struct of the fields, which may be changed afterwards. */
bergy_status bg_inspection_struct(bg_inspection *inspection, const bg_arrow_field *fields, size_t count,
                                  bg_arrow_field *made, bergy_error *error);

/* Sets `partition_type` from the specs of `table`, and gives its Arrow form as the field "partition". */
bergy_status bg_inspection_partition_field(bg_inspection *inspection, const bergy_metadata *table,
                                           bg_arrow_field *field, bergy_error *error);
void bg_inspection_append_partition(const bg_inspection *inspection, bg_appender *partition,
                                    const bergy_file *file);

#endif
