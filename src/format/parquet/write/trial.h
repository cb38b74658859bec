/* Judges whether a column chunk's dictionary pays, from the chunk's first pages. */
#ifndef BG_FORMAT_PARQUET_WRITE_TRIAL_H
#define BG_FORMAT_PARQUET_WRITE_TRIAL_H

#include "column/dictionary.h"

/* A trial of this many values says something about the leaf's next chunks. */
#define BG_TELLING_VALUE_COUNT ((size_t)1 << 12)

/* Of the pages so far. Zeroed is empty. */
typedef struct bg_trial {
    size_t value_count;
    size_t run_count;
    size_t plain_size;
} bg_trial;

void bg_trial_add(bg_trial *trial, const uint32_t *codes, size_t count, size_t plain_size);

/* Whether more values would not be worth waiting for. */
bool bg_trial_is_over(const bg_trial *trial, const bg_dictionary *dictionary);

/* Hardly any value has come back, and none has stayed long. */
bool bg_trial_is_hopeless(const bg_trial *trial, const bg_dictionary *dictionary);

/* `size_limit` is what the dictionary may grow to, or 0 when it will take no more values. */
bool bg_trial_is_won(const bg_trial *trial, const bg_dictionary *dictionary, size_t size_limit);

#endif
