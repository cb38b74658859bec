/* Metadata files in a store: their names, their compression, and finding a folder's newest. */
#ifndef BG_CATALOG_METADATA_FILE_H
#define BG_CATALOG_METADATA_FILE_H

#include "spec/metadata.h"
#include "storage/storage.h"

/* The JSON in a table's or a view's file. `text` starts empty. Writing compresses as the name says. */
bergy_status bg_metadata_text_read(const bg_storage *storage, const char *file, bg_buffer *text,
                                   bergy_error *error);
bergy_status bg_metadata_text_write(const bg_storage *storage, const char *file, bg_bytes text,
                                    bergy_error *error);

/* A new name for the version after `base`, which may be NULL. */
bergy_status bg_metadata_file_name(const bergy_metadata *draft, const bergy_metadata *base, bg_arena *arena,
                                   const char **file, bergy_error *error);

bergy_status bg_metadata_file_read(const bg_storage *storage, const char *file, bergy_metadata **metadata,
                                   bergy_error *error);

/* Stores a sealed draft as the version after `base`, which is NULL for a new table. It is read back
 * before it is stored, and that is what `stored` gets. */
bergy_status bg_metadata_file_write(const bg_storage *storage, const bergy_metadata *draft,
                                    const bergy_metadata *base, bergy_metadata **stored, bergy_error *error);

/* The metadata file that a location stands for: itself, or the current one of a table's folder. */
bergy_status bg_metadata_file_find(const bg_storage *storage, const char *location, bg_arena *arena,
                                   const char **file, bergy_error *error);

/* Whether a folder holds any table's metadata file. */
bergy_status bg_metadata_folder_is_taken(const bg_storage *storage, const char *folder, bool *is_taken,
                                         bergy_error *error);

/* Whether it holds one of another table than that with the UUID, which may be NULL. */
bergy_status bg_metadata_folder_holds_other(const bg_storage *storage, const char *folder, const char *uuid,
                                            bool *holds_other, bergy_error *error);

bool bg_is_metadata_name(const char *name);

/* Where the table's metadata files and manifests go. NULL when out of memory. */
const char *bg_metadata_folder(const bergy_metadata *table, bg_arena *arena);

#endif
