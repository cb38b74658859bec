/* One version of a table's metadata. It never changes, and what it lends lives as long as it does. */
#ifndef BERGY_METADATA_H
#define BERGY_METADATA_H

#include <bergy/arrow.h>
#include <bergy/strings.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_metadata bergy_metadata;

BERGY_API void bergy_metadata_free(bergy_metadata *metadata);

/* The whole of it in the spec's JSON form, with legacy forms brought up to date. */
BERGY_API bergy_status bergy_metadata_to_json(const bergy_metadata *metadata, char **json,
                                              bergy_error *error);

/* The reverse. `file` is where that version is stored, or NULL. */
BERGY_API bergy_status bergy_metadata_from_json(const char *json, const char *file, bergy_metadata **metadata,
                                                bergy_error *error);

/* The metadata file. NULL for a transaction's uncommitted metadata. */
BERGY_API const char *bergy_metadata_file(const bergy_metadata *metadata);
/* The table's folder. */
BERGY_API const char *bergy_metadata_location(const bergy_metadata *metadata);
/* NULL where a version 1 table has none. */
BERGY_API const char *bergy_metadata_uuid(const bergy_metadata *metadata);
BERGY_API int bergy_metadata_format_version(const bergy_metadata *metadata);
BERGY_API const bergy_properties *bergy_metadata_properties(const bergy_metadata *metadata);

/* A column, or a field nested in one. A list's child is its element; a map's are its key and value. */
typedef struct bergy_field bergy_field;

/* The current schema, as a nameless struct whose children are the columns. */
BERGY_API const bergy_field *bergy_metadata_schema(const bergy_metadata *metadata);

BERGY_API int32_t bergy_field_id(const bergy_field *field);
BERGY_API const char *bergy_field_name(const bergy_field *field);
BERGY_API bool bergy_field_is_required(const bergy_field *field);
/* NULL when there is none. */
BERGY_API const char *bergy_field_doc(const bergy_field *field);
/* Such as "decimal(9, 2)" or "list<string>". */
BERGY_API bergy_status bergy_field_describe_type(const bergy_field *field, char **text, bergy_error *error);
BERGY_API size_t bergy_field_child_count(const bergy_field *field);
/* NULL past the end. */
BERGY_API const bergy_field *bergy_field_child_at(const bergy_field *field, size_t index);
/* The Arrow form in which scans return the field. */
BERGY_API bergy_status bergy_field_to_arrow(const bergy_field *field, struct ArrowSchema *schema,
                                            bergy_error *error);

/* Between a schema's JSON form and Arrow. Arrow fields keep their ids if all have one, else get new ones. */
BERGY_API bergy_status bergy_schema_to_arrow(const char *schema_json, struct ArrowSchema *schema,
                                             bergy_error *error);
BERGY_API bergy_status bergy_schema_from_arrow(const struct ArrowSchema *schema, char **schema_json,
                                               bergy_error *error);

/* That gives the types of format version 2, and this those of any. */
BERGY_API bergy_status bergy_schema_from_arrow_in_version(const struct ArrowSchema *schema,
                                                          int format_version, char **schema_json,
                                                          bergy_error *error);

/* The current partition spec as terms, such as "day(ts)". */
BERGY_API bergy_status bergy_metadata_partition_terms(const bergy_metadata *metadata, bergy_names **terms,
                                                      bergy_error *error);
/* The current sort order as terms, such as "id desc nulls last". */
BERGY_API bergy_status bergy_metadata_sort_terms(const bergy_metadata *metadata, bergy_names **terms,
                                                 bergy_error *error);

typedef struct bergy_snapshot_info {
    size_t size;
    int64_t snapshot_id;
    bool has_parent;
    int64_t parent_snapshot_id;
    int64_t sequence_number;
    int64_t timestamp_ms;
    const char *operation; /* NULL where the writer left it out */
    const bergy_properties *summary;
} bergy_snapshot_info;

typedef struct bergy_ref_info {
    size_t size;
    const char *name;
    bool is_tag;
    int64_t snapshot_id;
    /* Each is 0 where the ref leaves it to the table. */
    int64_t max_ref_age_ms;
    int64_t max_snapshot_age_ms;
    int64_t min_snapshots_to_keep;
} bergy_ref_info;

/* Each of these fills `info` and returns true, or returns false when there is no such thing.
 * Snapshots come in the order of the metadata file. */
BERGY_API bool bergy_metadata_current_snapshot(const bergy_metadata *metadata, bergy_snapshot_info *info);
BERGY_API bool bergy_metadata_snapshot_at(const bergy_metadata *metadata, size_t index,
                                          bergy_snapshot_info *info);
BERGY_API bool bergy_metadata_ref_at(const bergy_metadata *metadata, size_t index, bergy_ref_info *info);

BERGY_END_DECLARATIONS

#endif
