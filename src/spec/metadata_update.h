/* Changes to a draft of table metadata. After a failure, the draft is only fit to be freed. */
#ifndef BG_SPEC_METADATA_UPDATE_H
#define BG_SPEC_METADATA_UPDATE_H

#include <bergy/transaction.h>

#include "column/arrow_field.h"
#include "spec/metadata.h"

/* The first draft of a new table. `rows` is an Arrow struct that serves when the definition has no schema,
 * and may be NULL. */
bergy_status bg_metadata_define(const bergy_table_definition *definition, const bg_arrow_field *rows,
                                const char *location, bergy_metadata **draft, bergy_error *error);

/* The struct that holds an Arrow struct's values, in the types that the table's format version has. */
bergy_status bg_metadata_columns_from_arrow(const bergy_metadata *table, const bg_arrow_field *arrow,
                                            bg_arena *arena, const bg_type **columns, bergy_error *error);

/* Makes a schema, which is in the draft's arena, the current one, and reuses an earlier one that is the same.
 */
bergy_status bg_metadata_set_schema(bergy_metadata *draft, const bg_schema *schema, int32_t last_column_id,
                                    bergy_error *error);

/* The same for a sort order. */
bergy_status bg_metadata_set_sort_order(bergy_metadata *draft, const bg_sort_order *order,
                                        bergy_error *error);

bergy_status bg_metadata_update_properties(bergy_metadata *draft, const bergy_properties *updates,
                                           const char *const *removals, size_t removal_count,
                                           bergy_error *error);

/* Makes the changed spec the current one, and reuses an earlier spec or field that is the same. */
bergy_status bg_metadata_update_spec(bergy_metadata *draft, const bergy_spec_change *changes,
                                     size_t change_count, bergy_error *error);

/* A partition spec under way, with room for every field that will be added. */
typedef struct bg_spec_builder {
    bergy_metadata *draft;
    bg_partition_field *fields;
    size_t field_count;
} bg_spec_builder;

/* `name` may be NULL for the usual one. */
bergy_status bg_spec_builder_add(bg_spec_builder *builder, const bergy_field *column,
                                 const bg_transform *transform, const char *name, bergy_error *error);
bergy_status bg_spec_builder_finish(bg_spec_builder *builder, bergy_error *error);

/* Adds a snapshot, whose parts must be in the draft's arena, as the head of a branch unless that is NULL. */
bergy_status bg_metadata_add_snapshot(bergy_metadata *draft, const bg_snapshot *snapshot, const char *branch,
                                      bergy_error *error);

/* Readies a draft to follow the committed `base`, which is NULL for a new table: dates it, logs the
 * base's file, and keeps the newest `log_limit` logged files. */
bergy_status bg_metadata_seal(bergy_metadata *draft, const bergy_metadata *base, size_t log_limit,
                              bergy_error *error);

#endif
