/* Encodes one leaf of one row group into pages, as its rows arrive. For one thread at a time.
 *
 * A chunk starts with its dictionary on trial: pages keep their codes, and are not stored yet. If the
 * dictionary does not pay they become plain, so a column of distinct values carries no dictionary at all.
 * A dictionary that is kept may still fill up, and then the pages after it are plain. */
#ifndef BG_FORMAT_PARQUET_WRITE_CHUNK_H
#define BG_FORMAT_PARQUET_WRITE_CHUNK_H

#include "format/parquet/write/bounds.h"
#include "format/parquet/write/page.h"
#include "format/parquet/write/trial.h"

typedef enum bg_chunk_mode {
    BG_CHUNK_PLAIN,
    BG_CHUNK_ON_TRIAL,
    BG_CHUNK_DICTIONARY,
} bg_chunk_mode;

typedef struct bg_chunk_writer {
    const bg_parquet_leaf *leaf;
    bg_group *group; /* where large pages are stored */

    /* The results, whole once the chunk is finished and the group is idle. */
    bg_written_page *dictionary_page; /* or NULL */
    bg_written_page *first_page;
    bg_page_sizes sizes;
    bg_written_statistics statistics;
    bg_column_index_builder index;
    bg_buffer bloom_filter;
    bool has_no_page_index; /* where rows start in its pages is not known */
    bool has_lost_trial;    /* starts as the leaf's */

    bg_chunk_mode mode;
    bg_dictionary dictionary;
    bg_pile hashes;
    bool is_in_doubt; /* its trial may end after the first block */
    bg_trial trial;

    bg_written_page *last_page;
    size_t last_values_size; /* a guess at the room that the next page needs */

    /* Takes rows, and is not in the list yet. Its values are 32-bit codes for booleans and dictionaries. */
    bg_written_page *open_page;
    size_t open_plain_size;
    bg_written_statistics open_statistics;
    bg_pile repetitions;
    bg_pile definitions; /* empty while all are the highest */
} bg_chunk_writer;

void bg_chunk_init(bg_chunk_writer *chunk, const bg_parquet_leaf *leaf, bg_group *group);

/* Takes the leaf's part of some rows of a batch, and keeps no reference to them. */
bergy_status bg_chunk_append(bg_chunk_writer *chunk, bg_span rows, bergy_error *error);
bergy_status bg_chunk_finish(bg_chunk_writer *chunk, bergy_error *error);

/* For a caller that makes the pages itself, in place of appending. The chunk owns them. */
bergy_status bg_chunk_add_page(bg_chunk_writer *chunk, bg_written_page **page, bergy_error *error);
bergy_status bg_chunk_add_dictionary_page(bg_chunk_writer *chunk, size_t value_count, bergy_error *error);
/* For values that the chunk gets: if they are shapes, checks them and widens its extent. */
bergy_status bg_chunk_measure_shapes(bg_chunk_writer *chunk, bg_span values, bergy_error *error);
/* Takes `open_statistics` as the bounds of the last page, whose counts are set. */
bergy_status bg_chunk_record_statistics(bg_chunk_writer *chunk, const bg_written_page *page,
                                        bergy_error *error);

/* While the group is idle: the uncompressed size of what is not stored yet, and the memory held. */
size_t bg_chunk_pending_size(const bg_chunk_writer *chunk);
size_t bg_chunk_memory(const bg_chunk_writer *chunk);

/* Safe on a zeroed chunk. */
void bg_chunk_release(bg_chunk_writer *chunk);

#endif
