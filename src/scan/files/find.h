/* From what a user names to the files to read: folders and patterns are listed, and pipes are copied. */
#ifndef BG_SCAN_FILES_FIND_H
#define BG_SCAN_FILES_FIND_H

#include <bergy/io.h>

#include "storage/storage.h"

typedef struct bg_found_file {
    const char *name; /* for messages */
    const char *location;
    int64_t size;
    size_t named_size; /* of the start of its name that the user gave */
} bg_found_file;

/* Set the first three, and leave the rest zeroed. */
typedef struct bg_found_files {
    const bg_storage *storage;
    const bergy_read_options *options;
    bg_arena *arena;

    bg_found_file *files;
    size_t count;
    bg_buffer descriptors; /* of the copies of pipes */
} bg_found_files;

bergy_status bg_found_files_add(bg_found_files *list, const char *location, bergy_error *error);
void bg_found_files_release(bg_found_files *list);

/* What a name's ending says, before any of compression. */
bergy_input_format bg_format_of_name(const char *name, bool *has_tabs);

#endif
