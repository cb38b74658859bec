#include "format/parquet/write/trial.h"

#include <math.h>

#include "format/parquet/write/encode.h"

/* A trial ends at either of these. Up to there, values that come round again are noticed. */
#define MAX_DICTIONARY_SIZE BG_MIB
#define MAX_VALUE_COUNT ((size_t)1 << 17)
/* It ends early, in the dictionary's favour, when values return this often or stay this long. */
#define CLEAR_REPEAT_COUNT 4
#define LONG_RUN_LENGTH 16
#define HOPELESS_RUNS_PER_REPEAT 64

void bg_trial_add(bg_trial *trial, const uint32_t *codes, size_t count, size_t plain_size) {
    uint32_t runs = count > 0;
    for (size_t i = 1; i < count; i++) {
        runs += codes[i] != codes[i - 1];
    }
    trial->run_count += runs;
    trial->value_count += count;
    trial->plain_size += plain_size;
}

static bool is_clearly_won(const bg_trial *trial, const bg_dictionary *dictionary) {
    const size_t runs = trial->run_count;
    return runs && (runs >= dictionary->values.length * CLEAR_REPEAT_COUNT ||
                    trial->value_count >= runs * LONG_RUN_LENGTH);
}

bool bg_trial_is_over(const bg_trial *trial, const bg_dictionary *dictionary) {
    return is_clearly_won(trial, dictionary) || trial->value_count >= MAX_VALUE_COUNT ||
           bg_dictionary_size(dictionary) >= MAX_DICTIONARY_SIZE;
}

bool bg_trial_is_hopeless(const bg_trial *trial, const bg_dictionary *dictionary) {
    const size_t runs = trial->run_count;
    return !is_clearly_won(trial, dictionary) &&
           dictionary->values.length >= runs - runs / HOPELESS_RUNS_PER_REPEAT;
}

/* Compression removes a value's repeats in a row anyway, so plain pages cost one value for each run. */
bool bg_trial_is_won(const bg_trial *trial, const bg_dictionary *dictionary, size_t size_limit) {
    if (trial->value_count == 0) {
        return false;
    }

    const double runs = (double)trial->run_count;
    const double size = (double)bg_dictionary_size(dictionary);
    const double plain_size = runs * (double)trial->plain_size / (double)trial->value_count;
    const double codes_size = (double)trial->value_count * bg_code_bits(dictionary->values.length) / 8;
    if (is_clearly_won(trial, dictionary) || size + codes_size < plain_size) {
        return true;
    }

    /* Would draws from as many values as the dictionary can hold have shown more distinct ones? */
    const double distinct = (double)dictionary->values.length;
    const double capacity = (double)size_limit * distinct / size;
    return size_limit && codes_size < plain_size / 2 && distinct < -capacity * expm1(-runs / capacity);
}
