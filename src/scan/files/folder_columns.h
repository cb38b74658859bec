/* The columns that key=value folders give the files inside them, as Hive, Spark and pyarrow write those. */
#ifndef BG_SCAN_FILES_FOLDER_COLUMNS_H
#define BG_SCAN_FILES_FOLDER_COLUMNS_H

#include "format/text/binding.h"
#include "scan/files/find.h"

typedef struct bg_folder_value {
    bg_bytes text;  /* with no data for a null */
    bool was_named; /* by the user, rather than found, so a table need not have its column */
} bg_folder_value;

typedef struct bg_folder_columns {
    bg_shape columns;
    bg_folder_value *values; /* one for each */
} bg_folder_columns;

/* Of the folders that the user named, only those count that no other folder follows. A column that the file
 * itself has, in `own` if that is known, is not taken from its folder. */
bergy_status bg_find_folder_columns(const bg_found_file *file, const bg_shape *own,
                                    const bergy_read_options *options, bg_arena *arena,
                                    bg_folder_columns *found, bergy_error *error);

/* Gives the Arrow form of the columns new children, with fillers for those of the folders. */
bergy_status bg_fill_from_folders(const bg_folder_columns *found, const bergy_read_options *options,
                                  const bg_type *columns, bg_arena *arena, bg_arrow_field *schema,
                                  bergy_error *error);

#endif
