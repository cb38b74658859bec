/* A value's rank is the middle of its stretch in the sorted sample, so that a column of few values is still
 * cut at its median first. Nulls are one such stretch, at the start. */
#include "column/quantiles.h"

#include "column/row_key.h"
#include "column/take.h"

#include <stdlib.h>

/* The sample has between half of this and all of it, unless there are fewer rows. */
#define MOST_SAMPLED ((size_t)1 << 14)
/* Far more than the bounds of files and pages keep. */
#define MOST_KEY_SIZE ((size_t)UINT8_MAX)
#define RANK_COUNT ((size_t)UINT16_MAX + 1)

typedef struct bg_quantile {
    bg_bytes key;
    uint32_t ties_end; /* the first step with a greater window */
    uint16_t rank;
} bg_quantile;

/* Moves on to the next key of a sample. A null's is empty. */
static bg_bytes next_key(const uint8_t **at) {
    const bg_bytes key = bg_bytes_of(*at + 1, **at);
    *at += 1 + key.size;
    return key;
}

static void halve_sample(bg_quantiles *quantiles) {
    const uint8_t *at = quantiles->sample.data;
    size_t size = 0;
    for (size_t i = 0; i < quantiles->sample_count; i++) {
        const bg_bytes key = next_key(&at);
        if (i % 2 == 1) {
            memmove(quantiles->sample.data + size, key.data - 1, 1 + key.size);
            size += 1 + key.size;
        }
    }
    quantiles->sample.size = size;
    quantiles->sample_count /= 2;
    quantiles->halvings++;
}

/* The gaps are random, so that rows which repeat with a period are sampled fairly. */
static bergy_status pick_rows(bg_quantiles *quantiles, size_t length, bg_buffer *picks, bergy_error *error) {
    while (quantiles->sample_count + (length >> quantiles->halvings) > MOST_SAMPLED) {
        halve_sample(quantiles);
    }

    const size_t widest_gap = ((size_t)2 << quantiles->halvings) - 1;
    size_t row = quantiles->skipped_count;
    for (; row < length; row += 1 + bg_scramble(++quantiles->draw_count) % widest_gap) {
        bg_buffer_append(picks, &(uint32_t){(uint32_t)row}, sizeof(uint32_t));
    }
    quantiles->skipped_count = row - length;
    return bg_buffer_check(picks, error);
}

static bg_bytes shortened_key(const bg_column *keys, size_t row) {
    const bg_bytes key = bg_column_bytes_at(keys, row);
    return bg_bytes_of(key.data, BG_MIN(key.size, MOST_KEY_SIZE));
}

bergy_status bg_quantiles_observe(bg_quantiles *quantiles, bg_key_part part, bergy_error *error) {
    bg_buffer picks = {0};
    bg_column picked = {0};
    bg_column keys = {0};
    bergy_status status;
    BG_TRY_OR_DONE(pick_rows(quantiles, part.values->length, &picks, error));
    BG_TRY_OR_DONE(bg_column_take(part.values, (const uint32_t *)picks.data, picks.size / sizeof(uint32_t),
                                  &picked, error));
    part.values = &picked;
    BG_TRY_OR_DONE(bg_sort_keys_make(&part, 1, &keys, error));

    for (size_t row = 0; row < keys.length; row++) {
        const bg_bytes key = bg_column_is_valid(&picked, row) ? shortened_key(&keys, row) : (bg_bytes){0};
        bg_buffer_append_byte(&quantiles->sample, (uint8_t)key.size);
        bg_buffer_append(&quantiles->sample, key.data, key.size);
    }
    quantiles->sample_count += keys.length;
    status = bg_buffer_check(&quantiles->sample, error);
done:
    bg_buffer_release(&picks);
    bg_column_release(&picked);
    bg_column_release(&keys);
    return status;
}

static int compare_steps(const void *a, const void *b) {
    return bg_bytes_compare(((const bg_quantile *)a)->key, ((const bg_quantile *)b)->key);
}

/* Leaves one of each key but the null, with its rank. */
static void rank_steps(bg_quantiles *quantiles) {
    bg_quantile *steps = quantiles->steps;
    const size_t count = quantiles->sample_count;
    qsort(steps, count, sizeof *steps, compare_steps);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && bg_bytes_equal(steps[end].key, steps[start].key)) {
            end++;
        }
        const uint16_t rank = (uint16_t)((start + end) * RANK_COUNT / (2 * count));
        if (steps[start].key.size == 0) {
            quantiles->null_rank = rank;
        } else {
            steps[quantiles->step_count++] = (bg_quantile){steps[start].key, .rank = rank};
        }
    }
}

static void index_steps(bg_quantiles *quantiles) {
    bg_quantile *steps = quantiles->steps;
    const size_t count = quantiles->step_count;
    quantiles->prefix = steps[0].key;
    while (!bg_bytes_starts_with(steps[count - 1].key, quantiles->prefix)) {
        quantiles->prefix.size--;
    }
    for (size_t i = count; i-- > 0;) {
        quantiles->windows[i] = bg_key_window(steps[i].key, quantiles->prefix.size);
        const bool is_tied = i + 1 < count && quantiles->windows[i] == quantiles->windows[i + 1];
        steps[i].ties_end = is_tied ? steps[i + 1].ties_end : (uint32_t)i + 1;
    }
}

bergy_status bg_quantiles_settle(bg_quantiles *quantiles, bergy_error *error) {
    quantiles->steps = bg_calloc(quantiles->sample_count, sizeof *quantiles->steps);
    quantiles->windows = bg_calloc(quantiles->sample_count, sizeof *quantiles->windows);
    const bool is_padded = bg_buffer_reserve(&quantiles->sample, sizeof(uint64_t));
    BG_TRY_ALLOC(quantiles->steps && quantiles->windows && is_padded, error);

    const uint8_t *at = quantiles->sample.data;
    for (size_t i = 0; i < quantiles->sample_count; i++) {
        quantiles->steps[i].key = next_key(&at);
    }
    rank_steps(quantiles);
    if (quantiles->step_count > 0) {
        index_steps(quantiles);
    }
    return BERGY_OK;
}

/* The first step that is not below the key, or else the last. */
static size_t find_step(const bg_quantiles *quantiles, bg_bytes key) {
    const size_t last = quantiles->step_count - 1;
    if (!bg_bytes_starts_with(key, quantiles->prefix)) {
        return bg_bytes_compare(key, quantiles->prefix) < 0 ? 0 : last;
    }

    const uint64_t window = bg_key_window(key, quantiles->prefix.size);
    size_t first = 0;
    for (size_t count = quantiles->step_count; count > 1; count -= count / 2) {
        first += quantiles->windows[first + count / 2 - 1] < window ? count / 2 : 0;
    }
    if (quantiles->windows[first] != window) {
        return first;
    }

    for (size_t end = quantiles->steps[first].ties_end - 1; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (bg_bytes_compare(quantiles->steps[middle].key, key) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

bergy_status bg_quantiles_rank(const bg_quantiles *quantiles, bg_key_part part, uint16_t *ranks,
                               bergy_error *error) {
    bg_column keys = {0};
    const bergy_status status = bg_sort_keys_make(&part, 1, &keys, error);
    for (size_t row = 0; status == BERGY_OK && row < keys.length; row++) {
        const bool has_step = quantiles->step_count > 0 && bg_column_is_valid(part.values, row);
        ranks[row] = has_step ? quantiles->steps[find_step(quantiles, shortened_key(&keys, row))].rank
                              : quantiles->null_rank;
    }
    bg_column_release(&keys);
    return status;
}

void bg_quantiles_release(bg_quantiles *quantiles) {
    bg_buffer_release(&quantiles->sample);
    bg_free(quantiles->steps);
    bg_free(quantiles->windows);
    *quantiles = (bg_quantiles){0};
}
