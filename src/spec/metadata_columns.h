/* Columns that every table has without storing them, and the other reserved field ids. */
#ifndef BG_SPEC_METADATA_COLUMNS_H
#define BG_SPEC_METADATA_COLUMNS_H

#include "spec/data_file.h"
#include "spec/metadata.h"

enum {
    BG_ID_FILE = INT32_MAX - 1,
    BG_ID_POSITION = INT32_MAX - 2,
    BG_ID_SPEC = INT32_MAX - 4,
    BG_ID_PARTITION = INT32_MAX - 5,
    BG_ID_DELETED_FILE_PATH = INT32_MAX - 101, /* in a position delete file */
    BG_ID_DELETED_POSITION = INT32_MAX - 102,
    BG_ID_CHANGE_TYPE = INT32_MAX - 104,
    BG_ID_CHANGE_ORDINAL = INT32_MAX - 105,
    BG_ID_COMMIT_SNAPSHOT = INT32_MAX - 106,
    BG_ID_ROW_ID = INT32_MAX - 107,
    BG_ID_LAST_UPDATED = INT32_MAX - 108,

    /* Partition field ids may equal column ids, so the fields of _partition are numbered from here. */
    BG_ID_FIRST_PARTITION_VALUE = 1 << 30,
};

static inline bool bg_is_metadata_id(int32_t id) {
    return id >= BG_ID_FIRST_PARTITION_VALUE;
}

static inline bool bg_is_change_id(int32_t id) {
    return id == BG_ID_CHANGE_TYPE || id == BG_ID_CHANGE_ORDINAL || id == BG_ID_COMMIT_SNAPSHOT;
}

/* The columns, followed by the two of row lineage, whose names give way to those of columns. */
bergy_status bg_add_lineage_columns(const bg_type *columns, bg_arena *arena, const bg_type **extended,
                                    bergy_error *error);

/* A struct with the fields of all the table's specs that have a known type, by rising field id. Each
 * field's id is its partition field id plus `id_offset`. */
bergy_status bg_unified_partition_type(const bergy_metadata *table, int32_t id_offset, bg_arena *arena,
                                       const bg_type **type, bergy_error *error);

/* The columns, followed by the metadata columns whose names they leave free. */
bergy_status bg_add_metadata_columns(const bergy_metadata *table, const bg_type *columns, bg_arena *arena,
                                     const bg_type **extended, bergy_error *error);

/* The columns, without any of the change columns, followed by all three. Their names must be free. */
bergy_status bg_add_change_columns(const bg_type *columns, bg_arena *arena, const bg_type **extended,
                                   bergy_error *error);

/* The value of a metadata column that is the same throughout a file: _file, _spec_id, or a field of
 * _partition; of _partition itself, only whether it is null. False for any other id. Planning settles
 * every predicate on these. */
bool bg_file_constant_column(const bergy_file *file, int32_t id, const bg_type *type, bg_value *value);

#endif
