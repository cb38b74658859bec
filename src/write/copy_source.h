/* A data file that is open to be copied, and where each column of the new file comes from. */
#ifndef BG_WRITE_COPY_SOURCE_H
#define BG_WRITE_COPY_SOURCE_H

#include "format/parquet/copy/source.h"
#include "write/settings.h"

typedef struct bg_source_file {
    const bergy_file *description;
    bg_read_counters counters;
    bg_parquet_file parquet;
    const bg_stored_field **leaves; /* one for each of the layout's, or NULL */
} bg_source_file;

/* Fills a zeroed `file`, which must not move. BERGY_UNSUPPORTED when it cannot be copied. The caller closes
 * it on failure too. */
bergy_status bg_source_file_open(bg_source_file *file, const bg_write_settings *settings,
                                 const bergy_file *description, bergy_error *error);
void bg_source_file_close(bg_source_file *file);

int64_t bg_stored_group_size(const bg_group_metadata *group);

/* Fills the chunks of a new row group with the kept rows of one of the file's. */
typedef struct bg_group_copy {
    bg_chunk_filler filler; /* its function is bg_group_copy_fill */
    const bg_source_file *file;
    const bg_group_metadata *group;
    size_t first_position;
    const uint64_t *kept; /* a mask of the group's rows, or NULL for all */
    size_t kept_count;
} bg_group_copy;

bergy_status bg_group_copy_fill(const bg_chunk_filler *filler, size_t leaf, bg_chunk_writer *chunk,
                                bergy_error *error);

#endif
