/* One page: its header, and its bytes once checked, decompressed and split into levels and values. */
#ifndef BG_FORMAT_PARQUET_READ_PAGE_H
#define BG_FORMAT_PARQUET_READ_PAGE_H

#include "format/parquet/read/transcode.h"

typedef struct bg_page_header {
    int32_t type;
    int32_t stored_size;
    int32_t size;
    bool has_checksum;
    int32_t checksum;

    int32_t value_count; /* with nulls */
    int32_t encoding;
    int32_t definition_encoding;
    int32_t repetition_encoding;
    size_t statistics_offset; /* from the header's start; 0 when it has none */

    /* Version 2 keeps its levels uncompressed, before the values. */
    int32_t definition_size;
    int32_t repetition_size;
    bool is_compressed;
} bg_page_header;

typedef struct bg_page {
    bg_page_header header;
    int64_t offset; /* of the header, in the file */
    int64_t body_offset;

    bool is_loaded;
    bg_held_bytes repetition; /* both in the hybrid encoding */
    bg_held_bytes definition;
    bg_held_bytes values;
} bg_page;

/* Returns the header's size, or 0 when it is damaged or goes on past the bytes. No count is negative. */
size_t bg_page_header_parse(bg_bytes bytes, bg_page_header *header);

static inline int64_t bg_page_end(const bg_page *page) {
    return page->body_offset + page->header.stored_size;
}

static inline bool bg_page_has_codes(const bg_page *page) {
    return page->header.type != BG_PAGE_DICTIONARY && (page->header.encoding == BG_ENCODING_RLE_DICTIONARY ||
                                                       page->header.encoding == BG_ENCODING_PLAIN_DICTIONARY);
}

/* Loads a page from its stored body. The values stay in their encoding. */
bergy_status bg_page_load(bg_page *page, const bg_stored_field *leaf, bg_codec codec, bg_held_bytes body,
                          bergy_error *error);

/* A copy with references of its own. */
bg_page bg_page_share(const bg_page *page);
void bg_page_release(bg_page *page);

#endif
