/* A page index made from page headers, for chunks that have none. pyarrow writes those by default. */
#ifndef BG_FORMAT_PARQUET_READ_PAGE_SURVEY_H
#define BG_FORMAT_PARQUET_READ_PAGE_SURVEY_H

#include "format/parquet/read/chunk.h"

/* For a chunk outside lists, of which no data page has been read. Sets its `index` and `*pages`, unless
 * it has one page only or the first has no statistics. */
bergy_status bg_survey_pages(bg_chunk_reader *chunk, bg_arena *arena, bg_page_statistics **pages,
                             bergy_error *error);

#endif
