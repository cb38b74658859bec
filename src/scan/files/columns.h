/* The columns that several files have between them. */
#ifndef BG_SCAN_FILES_COLUMNS_H
#define BG_SCAN_FILES_COLUMNS_H

#include "format/text/text_file.h"
#include "scan/files/folder_columns.h"

typedef struct bg_plain_file {
    const bg_found_file *found;
    bg_text_file *text; /* NULL for Parquet */
    bg_folder_columns folders;
    bg_arrow_field schema; /* of the result, with this file's own fillers */
} bg_plain_file;

/* For surveyed files. A Parquet file's types win over those that text suggests, and `known`, which may be
 * NULL, over both. The result lives in the arena. */
bergy_status bg_gather_columns(const bg_plain_file *files, size_t count, const bg_storage *storage,
                               const bg_type *known, bg_arena *arena, const bg_type **columns,
                               bergy_error *error);

#endif
