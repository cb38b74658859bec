/* The pages of one column in one row group, read through a bounded window. Nothing is read before it is
 * needed. A chunk is for one thread at a time, but may serve both a filter's cursor and an output's. */
#ifndef BG_FORMAT_PARQUET_READ_CHUNK_H
#define BG_FORMAT_PARQUET_READ_CHUNK_H

#include "format/parquet/read/file.h"
#include "format/parquet/read/page.h"
#include "format/parquet/read/page_index.h"
#include "format/parquet/read/values.h"

/* A chunk up to this size is read whole, and together with its neighbours. */
#define BG_SMALL_CHUNK_SIZE ((int64_t)(64 * BG_KIB))

typedef struct bg_chunk_reader {
    const bg_parquet_file *file;
    const bg_stored_field *leaf;
    const bg_chunk_metadata *metadata;
    int64_t row_count;
    bg_codec codec;
    const bg_conversion *conversion; /* NULL when only levels are read */

    bg_window window;
    int64_t loaded_until; /* the end of the last page that was loaded */

    bool has_dictionary;
    bg_stored_dictionary dictionary;
    bool has_sought_index;
    bg_offset_index index;

    bool is_expected; /* see read_ahead.h */
    bool is_tested;   /* by the filter */
    /* When it is output too, pages are kept so that each is decompressed once. */
    bool is_shared;
    bg_buffer kept_pages; /* of bg_page, by offset */
} bg_chunk_reader;

/* Fills a zeroed chunk, and checks what the footer says of it. */
bergy_status bg_chunk_reader_open(bg_chunk_reader *chunk, const bg_parquet_file *file,
                                  const bg_group_metadata *group, const bg_stored_field *leaf,
                                  bergy_error *error);
void bg_chunk_reader_release(bg_chunk_reader *chunk);

/* Fills a zeroed `page` with the header of a page of any type. */
bergy_status bg_chunk_reader_read_header(bg_chunk_reader *chunk, int64_t offset, bg_page *page,
                                         bergy_error *error);

/* Replaces `page` with the first data page with values at or after an offset, whose header alone may have
 * been read. Past the last one it has no values. */
bergy_status bg_chunk_reader_find_page(bg_chunk_reader *chunk, int64_t offset, bg_page *page,
                                       bergy_error *error);

/* Loads a page, and the dictionary if it needs that. Its values are then plain or codes. */
bergy_status bg_chunk_reader_load_page(bg_chunk_reader *chunk, bg_page *page, bergy_error *error);

/* Each reads its member of the chunk, once. */
bergy_status bg_chunk_reader_load_dictionary(bg_chunk_reader *chunk, bergy_error *error);
bergy_status bg_chunk_reader_load_index(bg_chunk_reader *chunk, bergy_error *error);

/* Forgets the kept pages but the last `count`. */
void bg_chunk_reader_forget_pages(bg_chunk_reader *chunk, size_t count);

#endif
