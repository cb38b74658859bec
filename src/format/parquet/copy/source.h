/* What is copied into one column chunk of a new file.
 *
 * Throughout this folder, BERGY_UNSUPPORTED means that the rows must be read and written instead. */
#ifndef BG_FORMAT_PARQUET_COPY_SOURCE_H
#define BG_FORMAT_PARQUET_COPY_SOURCE_H

#include "format/parquet/read/chunk.h"
#include "format/parquet/write/chunk.h"

typedef struct bg_chunk_source {
    const bg_parquet_file *file;
    const bg_group_metadata *group;
    const bg_stored_field *leaf; /* NULL when the file lacks the column */
    const uint64_t *kept;        /* a mask of the group's rows, or NULL for all */
    bool has_no_nans;            /* as its manifest says */
} bg_chunk_source;

#define BG_FAIL_UNCOPYABLE(error, cause) BG_FAIL((error), BERGY_UNSUPPORTED, "it cannot be copied: " cause)

/* Sets `stored[i]` to the file's leaf with the plain values of the layout's leaf i, or to NULL where the
 * file lacks that whole column and it is optional. What is optional may be required in the file. */
bergy_status bg_match_leaves(const bg_parquet_layout *layout, const bg_type *schema,
                             const bg_stored_schema *file, const bg_stored_field **stored,
                             bergy_error *error);

/* Whether the page, as it is stored, may be a page of the leaf. */
bool bg_page_suits(const bg_chunk_reader *from, const bg_page *page, const bg_parquet_leaf *leaf);

/* Gives `to` the stored bytes of such a page. */
bergy_status bg_page_carry_over(bg_chunk_reader *from, const bg_page *page, bg_written_page *to,
                                bergy_error *error);

/* Does so for the dictionary page, if there is one, and unless it does not suit. */
bergy_status bg_dictionary_carry_over(bg_chunk_reader *from, bg_chunk_writer *to, bool *suits,
                                      bergy_error *error);

#endif
