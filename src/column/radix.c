/* A radix sort from the most significant digit, over windows of eight key bytes that travel with the
 * entries. The first window holds only bytes that differ somewhere, so most keys fit it. Entries whose
 * windows are equal fetch their next. A digit is the top of a window's distance from the least in its range.
 */
#include "column/radix.h"

#include "base/pool.h"
#include "base/resources.h"
#include "column/sort_key.h"

#define WINDOW_SIZE sizeof(uint64_t)
#define SURVEYED_WINDOWS 4
#define MOST_DIGIT_BITS 11
#define MOST_DIGITS ((size_t)1 << MOST_DIGIT_BITS)
#define MOST_INSERTED 32
/* Keys that agree this far are compared instead, which bounds the recursion. */
#define MOST_DEPTH 128
#define LEAST_SLAB_SIZE ((size_t)1 << 15)
#define FETCH_DISTANCE 16

typedef bg_radix_entry entry;

/* Entries whose keys agree up to their windows, which end at `depth`. */
typedef struct range {
    const bg_span *keys;
    entry *entries;
    entry *scratch;
    size_t count;
    size_t depth;
} range;

typedef struct bounds {
    uint64_t least;
    uint64_t most;
} bounds;

typedef struct digits {
    uint64_t least;
    unsigned shift;
    size_t count;
} digits;

static bergy_status sort_range(range all, bergy_error *error);

static range part_of(range all, size_t start, size_t end) {
    return (range){all.keys, all.entries + start, all.scratch + start, end - start, all.depth};
}

static inline bg_bytes key_of(range all, const entry *own) {
    return bg_column_bytes_at(all.keys[own->place.column].column, own->place.row);
}

static void merge_sort(range all) {
    if (all.count < 2) {
        return;
    }
    const size_t middle = all.count / 2;
    merge_sort(part_of(all, 0, middle));
    merge_sort(part_of(all, middle, all.count));

    memcpy(all.scratch, all.entries, middle * sizeof(entry));
    for (size_t left = 0, right = middle, to = 0; left < middle; to++) {
        const bool takes_right = right < all.count && bg_bytes_compare(key_of(all, &all.entries[right]),
                                                                       key_of(all, &all.scratch[left])) < 0;
        all.entries[to] = takes_right ? all.entries[right++] : all.scratch[left++];
    }
}

/* A large range is cut into slabs, one for each thread. */
static size_t count_slabs(range all) {
    return all.count < 2 * LEAST_SLAB_SIZE ? 1 : BG_MIN(all.count / LEAST_SLAB_SIZE, bergy_runtime_threads());
}

static range slab_of(range all, size_t index) {
    const size_t count = count_slabs(all);
    return part_of(all, all.count * index / count, all.count * (index + 1) / count);
}

static bergy_status fetch_windows(void *context, size_t index, bergy_error *error) {
    (void)error;
    const range slab = slab_of(*(const range *)context, index);
    for (size_t i = 0; i < slab.count; i++) {
        if (i + FETCH_DISTANCE < slab.count) {
            __builtin_prefetch(key_of(slab, &slab.entries[i + FETCH_DISTANCE]).data + slab.depth);
        }
        slab.entries[i].window = bg_key_window(key_of(slab, &slab.entries[i]), slab.depth);
    }
    return BERGY_OK;
}

/* For entries with equal windows. If one key has ended, all are equal, since none starts with another. */
static bergy_status break_ties(range all, bergy_error *error) {
    if (key_of(all, all.entries).size <= all.depth) {
        return BERGY_OK;
    }
    if (all.depth >= MOST_DEPTH) {
        merge_sort(all);
        return BERGY_OK;
    }

    const size_t slab_count = count_slabs(all);
    BG_TRY(slab_count > 1 ? bg_parallel_for(slab_count, fetch_windows, &all, error)
                          : fetch_windows(&all, 0, error));
    all.depth += WINDOW_SIZE;
    return sort_range(all, error);
}

static bergy_status sort_few(range all, bergy_error *error) {
    entry *entries = all.entries;
    for (size_t i = 1; i < all.count; i++) {
        const entry inserted = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1].window > inserted.window; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = inserted;
    }

    for (size_t start = 0, end = 1; end < all.count; start = end++) {
        while (end < all.count && entries[end].window == entries[start].window) {
            end++;
        }
        if (end - start > 1) {
            BG_TRY(break_ties(part_of(all, start, end), error));
        }
    }
    return BERGY_OK;
}

static bounds widen(bounds known, bounds other) {
    return (bounds){BG_MIN(known.least, other.least), BG_MAX(known.most, other.most)};
}

static bounds find_bounds(range all) {
    bounds found = {UINT64_MAX, 0};
    for (size_t i = 0; i < all.count; i++) {
        found = widen(found, (bounds){all.entries[i].window, all.entries[i].window});
    }
    return found;
}

static digits choose_digits(bounds windows, size_t entry_count) {
    const unsigned wanted = BG_MIN(bg_bits_for(entry_count), MOST_DIGIT_BITS);
    const unsigned length = bg_bits_for(windows.most - windows.least);
    const unsigned shift = length - BG_MIN(length, wanted);
    return (digits){windows.least, shift, ((windows.most - windows.least) >> shift) + 1};
}

static inline size_t digit_of(digits by, const entry *own) {
    return (own->window - by.least) >> by.shift;
}

static void count_digits(range all, digits by, uint32_t *counts) {
    memset(counts, 0, by.count * sizeof *counts);
    for (size_t i = 0; i < all.count; i++) {
        counts[digit_of(by, &all.entries[i])]++;
    }
}

static void scatter(range all, digits by, uint32_t *places, entry *to) {
    for (size_t i = 0; i < all.count; i++) {
        to[places[digit_of(by, &all.entries[i])]++] = all.entries[i];
    }
}

/* Turns a count into a place. */
static inline void make_room(uint32_t *count, uint32_t *total) {
    const uint32_t own = *count;
    *count = *total;
    *total += own;
}

/* Not inlined, so that the counts are off the stack before the recursion goes on. */
__attribute__((noinline)) static void distribute(range all, digits by) {
    uint32_t counts[MOST_DIGITS];
    count_digits(all, by, counts);
    for (uint32_t digit = 0, total = 0; digit < by.count; digit++) {
        make_room(&counts[digit], &total);
    }
    scatter(all, by, counts, all.scratch);
    memcpy(all.entries, all.scratch, all.count * sizeof(entry));
}

/* Neighbouring digits with few entries are finished together: no entry has far to move. */
static bergy_status sort_digits(range all, digits by, bergy_error *error) {
    size_t unfinished = 0;
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const size_t digit = digit_of(by, &all.entries[first]);
        while (end < all.count && digit_of(by, &all.entries[end]) == digit) {
            end++;
        }
        if (end - first > MOST_INSERTED) {
            BG_TRY(sort_few(part_of(all, unfinished, first), error));
            BG_TRY(sort_range(part_of(all, first, end), error));
            unfinished = end;
        }
    }
    return sort_few(part_of(all, unfinished, all.count), error);
}

typedef struct shared_range {
    range all;
    digits by;
    size_t slab_count;
    struct {
        bounds windows;
        uint32_t counts[MOST_DIGITS];
    } slabs[];
} shared_range;

static bergy_status bound_slab(void *context, size_t index, bergy_error *error) {
    (void)error;
    shared_range *shared = context;
    shared->slabs[index].windows = find_bounds(slab_of(shared->all, index));
    return BERGY_OK;
}

static bergy_status count_slab(void *context, size_t index, bergy_error *error) {
    (void)error;
    shared_range *shared = context;
    count_digits(slab_of(shared->all, index), shared->by, shared->slabs[index].counts);
    return BERGY_OK;
}

static bergy_status scatter_slab(void *context, size_t index, bergy_error *error) {
    (void)error;
    shared_range *shared = context;
    scatter(slab_of(shared->all, index), shared->by, shared->slabs[index].counts, shared->all.scratch);
    return BERGY_OK;
}

static bergy_status sort_digit(void *context, size_t digit, bergy_error *error) {
    const shared_range *shared = context;
    const uint32_t *ends = shared->slabs[shared->slab_count - 1].counts;
    const range own = part_of(shared->all, digit ? ends[digit - 1] : 0, ends[digit]);
    memcpy(own.entries, own.scratch, own.count * sizeof(entry));
    return sort_range(own, error);
}

static bergy_status sort_shared(shared_range *shared, bergy_error *error) {
    BG_TRY(bg_parallel_for(shared->slab_count, bound_slab, shared, error));
    bounds windows = shared->slabs[0].windows;
    for (size_t i = 1; i < shared->slab_count; i++) {
        windows = widen(windows, shared->slabs[i].windows);
    }
    if (windows.least == windows.most) {
        return break_ties(shared->all, error);
    }

    shared->by = choose_digits(windows, shared->all.count);
    BG_TRY(bg_parallel_for(shared->slab_count, count_slab, shared, error));
    for (uint32_t digit = 0, total = 0; digit < shared->by.count; digit++) {
        for (size_t i = 0; i < shared->slab_count; i++) {
            make_room(&shared->slabs[i].counts[digit], &total);
        }
    }
    BG_TRY(bg_parallel_for(shared->slab_count, scatter_slab, shared, error));
    return bg_parallel_for(shared->by.count, sort_digit, shared, error);
}

static bergy_status sort_in_parallel(range all, size_t slab_count, bergy_error *error) {
    shared_range *shared = bg_malloc(sizeof *shared + slab_count * sizeof *shared->slabs);
    BG_TRY_ALLOC(shared, error);
    *shared = (shared_range){all, .slab_count = slab_count};
    const bergy_status status = sort_shared(shared, error);
    bg_free(shared);
    return status;
}

static bergy_status sort_range(range all, bergy_error *error) {
    if (all.count <= MOST_INSERTED) {
        return sort_few(all, error);
    }
    if (count_slabs(all) > 1) {
        return sort_in_parallel(all, count_slabs(all), error);
    }

    const bounds windows = find_bounds(all);
    if (windows.least == windows.most) {
        return break_ties(all, error);
    }
    const digits by = choose_digits(windows, all.count);
    distribute(all, by);
    return sort_digits(all, by, error);
}

/* What is learnt about the keys before they are sorted. */
typedef struct survey {
    const bg_span *keys;
    entry *entries;
    size_t *starts; /* of each span's entries */
    atomic_bool has_fallen;
    _Atomic uint64_t differences[SURVEYED_WINDOWS]; /* from the first key */
    size_t kept_bytes[WINDOW_SIZE];                 /* which make up the first window */
    size_t kept_count;
} survey;

static bg_bytes key_in(bg_span span, size_t index) {
    return bg_column_bytes_at(span.column, span.start + index);
}

static bergy_status look_for_fall(void *context, size_t index, bergy_error *error) {
    (void)error;
    survey *known = context;
    const bg_span span = known->keys[index];
    bg_bytes previous =
        index ? key_in(known->keys[index - 1], known->keys[index - 1].count - 1) : key_in(span, 0);
    for (size_t i = 0; i < span.count; i++) {
        if (bg_bytes_compare(previous, key_in(span, i)) > 0) {
            atomic_store(&known->has_fallen, true);
            break;
        }
        previous = key_in(span, i);
    }
    return BERGY_OK;
}

static bergy_status find_differences(void *context, size_t index, bergy_error *error) {
    (void)error;
    survey *known = context;
    const bg_span span = known->keys[index];
    const size_t width = span.column->width;
    for (size_t window = 0; window < SURVEYED_WINDOWS && (!width || window * WINDOW_SIZE < width); window++) {
        const uint64_t first = bg_key_window(key_in(known->keys[0], 0), window * WINDOW_SIZE);
        uint64_t differences = 0;
        for (size_t i = 0; i < span.count; i++) {
            differences |= first ^ bg_key_window(key_in(span, i), window * WINDOW_SIZE);
        }
        atomic_fetch_or(&known->differences[window], differences);
    }
    return BERGY_OK;
}

/* Returns the depth at which the first window ends. */
static size_t choose_bytes(survey *known) {
    size_t depth = 0;
    for (; depth < SURVEYED_WINDOWS * WINDOW_SIZE; depth++) {
        const uint64_t differences = __builtin_bswap64(atomic_load(&known->differences[depth / WINDOW_SIZE]));
        if ((uint8_t)(differences >> (8 * (depth % WINDOW_SIZE))) == 0) {
            continue;
        }
        if (known->kept_count == WINDOW_SIZE) {
            break;
        }
        known->kept_bytes[known->kept_count++] = depth;
    }
    return depth;
}

static bergy_status make_entries(void *context, size_t index, bergy_error *error) {
    (void)error;
    const survey *known = context;
    const bg_span span = known->keys[index];
    const size_t kept_count = known->kept_count;
    entry *entries = known->entries + known->starts[index];
    for (size_t i = 0; i < span.count; i++) {
        const bg_bytes key = key_in(span, i);
        uint64_t window = 0;
        for (size_t byte = 0; byte < kept_count; byte++) {
            const size_t at = known->kept_bytes[byte];
            window = window << 8 | (at < key.size ? key.data[at] : 0);
        }
        entries[i] = (entry){window, {(uint32_t)index, (uint32_t)(span.start + i)}};
    }
    return BERGY_OK;
}

static bergy_status survey_and_sort(survey *known, size_t span_count, bergy_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < span_count; count += known->keys[i++].count) {
        known->starts[i] = count;
    }
    BG_TRY(bg_parallel_for(span_count, look_for_fall, known, error));
    if (!atomic_load(&known->has_fallen)) {
        return bg_parallel_for(span_count, make_entries, known, error);
    }

    BG_TRY(bg_parallel_for(span_count, find_differences, known, error));
    const size_t depth = choose_bytes(known);
    BG_TRY(bg_parallel_for(span_count, make_entries, known, error));

    bg_pile pile = {0};
    entry *scratch = bg_pile_reserve(&pile, count * sizeof *scratch);
    BG_TRY_ALLOC(scratch, error);
    const bergy_status status =
        sort_range((range){known->keys, known->entries, scratch, count, depth}, error);
    bg_pile_release(&pile);
    return status;
}

bergy_status bg_radix_sort(const bg_span *keys, size_t span_count, bg_radix_entry *entries,
                           bergy_error *error) {
    survey known = {keys, entries, bg_calloc(span_count, sizeof *known.starts)};
    BG_TRY_ALLOC(known.starts, error);
    const bergy_status status = survey_and_sort(&known, span_count, error);
    bg_free(known.starts);
    return status;
}
