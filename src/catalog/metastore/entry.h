/* What the Hive Metastore and Glue share: a table is an entry whose parameters hold the pointer, and whose
 * columns repeat the schema in Hive's terms, for tools that do not read Iceberg. Namespaces have one level.
 */
#ifndef BG_CATALOG_METASTORE_ENTRY_H
#define BG_CATALOG_METASTORE_ENTRY_H

#include "catalog/catalog.h"
#include "spec/metadata.h"

#define BG_ENTRY_POINTER "metadata_location"
#define BG_ENTRY_EXTERNAL_TABLE "EXTERNAL_TABLE"
#define BG_ENTRY_COMMENT "comment"
#define BG_HIVE_TIMESTAMP "timestamp"
#define BG_HIVE_ZONED_TIMESTAMP "timestamp with local time zone"

/* Each is NULL when out of memory. `zoned` is the name for a timestamp with a zone. */
const char *bg_hive_type_name(const bg_type *type, const char *zoned, bg_arena *arena);
/* Cut to `longest` characters, with a space for each control character that is not `kept`. */
const char *bg_entry_fit_text(const char *text, size_t longest, const char *kept, bg_arena *arena);
/* On one line, and no longer than both catalogs allow. */
const char *bg_entry_comment(const char *doc, bg_arena *arena);

/* Of 1 to `longest` characters, none of them a control character but the tab. */
bool bg_entry_is_line(const char *text, size_t longest);

bool bg_entry_is_iceberg(const bergy_properties *parameters);
/* `parameters` is NULL where there is no entry. */
bergy_status bg_entry_read_pointer(const bergy_properties *parameters, const bg_name *name, const char **file,
                                   bergy_error *error);
/* Whether the entry, or the lack of one, is what the swap expects. */
bergy_status bg_entry_check_swap(const bergy_properties *parameters, const bg_pointer_swap *swap,
                                 bergy_error *error);

/* Sets the pointer and the table's properties, and drops those that the swap removes. Others' parameters
 * stay. A property that they cannot hold is left out. False when out of memory. */
bool bg_entry_update(bergy_properties *parameters, const bg_pointer_swap *swap, size_t longest,
                     bg_arena *arena);

/* For a swap that the server refused with `status`. Something on the way may have sent it twice, so look at
 * the table before its files are deleted. */
bergy_status bg_entry_confirm_refusal(bg_session *session, const bg_pointer_swap *swap, bergy_status status,
                                      bergy_error *error);

/* Fails with `status` unless the name's namespace can be a database. */
bergy_status bg_entry_check_levels(const bg_name *name, bergy_status status, bergy_error *error);
/* Of a table or a namespace; makes it where a swap asks for that. */
bergy_status bg_entry_require_namespace(bg_session *session, const bg_name *name, bool makes_it,
                                        bergy_error *error);

/* Puts our own words on BERGY_NO_SUCH_NAMESPACE, and returns the status. */
static inline bergy_status bg_entry_name_missing_namespace(bergy_status status, const bg_name *name,
                                                           bergy_error *error) {
    return status == BERGY_NO_SUCH_NAMESPACE
               ? BG_FAIL(error, status, "Namespace does not exist: %s", name->levels[0])
               : status;
}

/* `table` is NULL for a namespace. */
bergy_status bg_entry_add_name(bergy_names *names, const char *database, const char *table,
                               bergy_error *error);

/* Changes the properties of a namespace in memory. */
bergy_status bg_entry_merge_namespace(bg_session *session, bergy_properties *properties,
                                      const bergy_properties *updates, const char *const *removals,
                                      size_t removal_count, bergy_error *error);

#endif
