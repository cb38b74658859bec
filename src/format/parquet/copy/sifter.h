/* Goes through the pages of a column chunk, and takes out what belongs to the rows that are not kept.
 * Values stay in their stored form: plain, or codes. */
#ifndef BG_FORMAT_PARQUET_COPY_SIFTER_H
#define BG_FORMAT_PARQUET_COPY_SIFTER_H

#include "format/parquet/copy/source.h"

/* What is left of a page. */
typedef struct bg_sifted_page {
    size_t row_count; /* that start in it */
    size_t level_count;
    size_t value_count;
    uint32_t *repetitions; /* NULL outside lists and maps */
    uint32_t *definitions; /* NULL when all are the highest */
    bool is_whole;
} bg_sifted_page;

typedef struct bg_page_sifter {
    bg_chunk_reader chunk;
    bg_conversion conversion; /* changes nothing; a boolean is a byte */
    const uint64_t *kept;

    bg_page page;
    bg_sifted_page sifted;
    size_t next_row;
    int64_t passed_level_count;
    size_t stored_value_count;
    const uint64_t *kept_values; /* NULL for all */

    bg_pile repetitions;
    bg_pile definitions;
    bg_pile masks;
    bg_pile codes;
} bg_page_sifter;

/* Fills a zeroed sifter, which must not move, and loads the dictionary. Release it on failure too. */
bergy_status bg_page_sifter_open(bg_page_sifter *sifter, const bg_chunk_source *source, bergy_error *error);
void bg_page_sifter_rewind(bg_page_sifter *sifter);
void bg_page_sifter_release(bg_page_sifter *sifter);

/* Moves to the next page that keeps anything; with `only_codes`, the next such page that has codes. */
bergy_status bg_page_sifter_next(bg_page_sifter *sifter, bool only_codes, bool *is_found, bergy_error *error);

/* The kept codes of a page that has codes. They are checked, and the caller's to change until it moves. */
bergy_status bg_page_sifter_read_codes(bg_page_sifter *sifter, uint32_t **codes, bergy_error *error);

/* Fills a zeroed column with the kept values of any page. */
bergy_status bg_page_sifter_read_values(bg_page_sifter *sifter, bg_column *values, bergy_error *error);

#endif
