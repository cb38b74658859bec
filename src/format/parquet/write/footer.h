/* What ends a file: the page indexes of all its column chunks, and then its metadata. */
#ifndef BG_FORMAT_PARQUET_WRITE_FOOTER_H
#define BG_FORMAT_PARQUET_WRITE_FOOTER_H

#include "format/parquet/write/chunk.h"

/* Zeroed is empty. The first three hold encoded structs, one after another. */
typedef struct bg_footer_builder {
    bg_buffer column_metadata;
    bg_buffer column_indexes;
    bg_buffer offset_indexes;
    bg_buffer chunk_records;
    bg_buffer group_records;
} bg_footer_builder;

/* Records a row group that starts at `offset`: each finished chunk's pages, and then their bloom filters. */
bergy_status bg_footer_add_row_group(bg_footer_builder *footer, const bg_chunk_writer *chunks,
                                     size_t chunk_count, size_t row_count, size_t offset, bergy_error *error);

/* Appends the rest of a file that has `offset` bytes so far. */
bergy_status bg_footer_append(const bg_footer_builder *footer, const bg_parquet_layout *layout, size_t offset,
                              bg_buffer *to, bergy_error *error);

void bg_footer_builder_release(bg_footer_builder *footer);

#endif
