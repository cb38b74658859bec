/* A table handle. It shows the version last loaded or committed through it. */
#ifndef BERGY_TABLE_H
#define BERGY_TABLE_H

#include <bergy/metadata.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_table bergy_table;

/* Opens a table for reading, with no catalog. `location` is a metadata file, gzipped or not, or the
 * table's folder: then the version hint, or else the highest version, decides. */
BERGY_API bergy_status bergy_table_open(const char *location, const bergy_properties *properties,
                                        bergy_table **table, bergy_error *error);

/* The same, but nothing is read: the handle shows `metadata` until it is refreshed. */
BERGY_API bergy_status bergy_table_open_at(const char *location, const bergy_properties *properties,
                                           bergy_metadata *metadata, bergy_table **table, bergy_error *error);

BERGY_API void bergy_table_free(bergy_table *table);

/* The dotted name, or the location for a table with no catalog. */
BERGY_API const char *bergy_table_name(const bergy_table *table);

/* Moves the handle to the newest version. */
BERGY_API bergy_status bergy_table_refresh(bergy_table *table, bergy_error *error);

/* The version that the handle shows now. */
BERGY_API void bergy_table_metadata(bergy_table *table, bergy_metadata **metadata);

/* Where the credentials for the table's files come from, for people, and with no secret. NULL for local
 * files. Free it with bergy_text_free. */
BERGY_API bergy_status bergy_table_describe_credentials(bergy_table *table, char **source,
                                                        bergy_error *error);

BERGY_END_DECLARATIONS

#endif
