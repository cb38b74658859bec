/* One page, from its encoded levels and values to its stored bytes: compressed, with header and checksum. */
#ifndef BG_FORMAT_PARQUET_WRITE_PAGE_H
#define BG_FORMAT_PARQUET_WRITE_PAGE_H

#include "base/pool.h"
#include "column/builder.h"
#include "format/parquet/write/layout.h"

/* Where a write's tasks start within their group. Input comes early so that it cannot hold up the next
 * step, and a page is compressed before more are encoded, while it is still in the cache. */
typedef enum bg_write_order {
    BG_ORDER_OF_OUTPUT,
    BG_ORDER_OF_INPUT,
    BG_ORDER_OF_COMPRESSION,
    BG_ORDER_OF_ENCODING,
} bg_write_order;

/* Of stored pages, with their headers. */
typedef struct bg_page_sizes {
    atomic_size_t uncompressed;
    atomic_size_t stored;
} bg_page_sizes;

typedef struct bg_written_page {
    bg_task task;
    struct bg_written_page *next;
    const bg_parquet_leaf *leaf;
    bg_page_sizes *totals;

    bg_page_type type;
    bg_encoding encoding;
    size_t row_count;
    size_t level_count;
    size_t value_count;
    bg_pile levels; /* repetitions, then definitions */
    size_t repetitions_size;
    bg_pile values;

    bg_pile stored;
} bg_written_page;

/* Sets the levels of a page whose counts are set. With no definitions, all are the highest. */
bergy_status bg_page_encode_levels(bg_written_page *page, const uint32_t *repetitions,
                                   const uint32_t *definitions, bergy_error *error);

/* Sets the values of a page that has none yet. */
bergy_status bg_page_encode_codes(bg_written_page *page, const uint32_t *codes, size_t dictionary_length,
                                  bergy_error *error);

/* Replaces levels and values with the stored bytes, and adds to the totals: at once, or in a task of the
 * group, which may be NULL. */
bergy_status bg_page_store(bg_written_page *page, bg_group *group, bergy_error *error);

/* In place of storing: takes a page's header and body as another file has them. */
bergy_status bg_page_adopt(bg_written_page *page, bg_bytes stored, size_t uncompressed_size,
                           bergy_error *error);

/* Frees a list of pages. */
void bg_pages_free(bg_written_page *first);

#endif
