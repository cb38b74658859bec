#include "maintain/health/spread.h"

#include <stdlib.h>

#define FIRST_EDGE 1000

/* 0, 1 kB, 3 kB, 10 kB, 30 kB and so on. */
static int64_t edge_of(size_t range) {
    if (range == 0 || range == BG_SIZE_RANGE_COUNT) {
        return range == 0 ? 0 : INT64_MAX;
    }
    int64_t edge = range % 2 ? FIRST_EDGE : 3 * FIRST_EDGE;
    for (; range > 2; range -= 2) {
        edge *= 10;
    }
    return edge;
}

static void add_tally(bergy_file_tally *sum, const bergy_file_tally *part) {
    sum->data_files += part->data_files;
    sum->data_bytes = bg_add_counts(sum->data_bytes, part->data_bytes);
    sum->data_rows = bg_add_counts(sum->data_rows, part->data_rows);
}

static bergy_status list_partition(bg_spread *spread, const bergy_file_tally *tally, bg_arena *arena,
                                   bergy_error *error) {
    spread->partitions = bg_arena_grow(arena, spread->partitions, spread->partition_count, sizeof *tally);
    BG_TRY_ALLOC(spread->partitions && tally->partition, error);
    spread->partitions[spread->partition_count++] = *tally;
    return BERGY_OK;
}

bergy_status bg_spread_add(bg_spread *spread, const bergy_file *file, const char *partition, bg_arena *arena,
                           bergy_error *error) {
    bergy_file_tally one = {sizeof one, .data_files = 1, .data_bytes = file->file_size,
                            .data_rows = file->record_count};
    size_t range = 0;
    while (range + 1 < BG_SIZE_RANGE_COUNT && file->file_size >= edge_of(range + 1)) {
        range++;
    }
    add_tally(&spread->sizes[range], &one);

    const size_t count = spread->partition_count;
    if (count > 0 && strcmp(spread->partitions[count - 1].partition, partition) == 0) {
        add_tally(&spread->partitions[count - 1], &one);
        return BERGY_OK;
    }
    one.partition = bg_arena_copy(arena, partition, strlen(partition));
    return list_partition(spread, &one, arena, error);
}

bergy_status bg_spread_absorb(bg_spread *whole, const bg_spread *part, bg_arena *arena, bergy_error *error) {
    for (size_t i = 0; i < BG_SIZE_RANGE_COUNT; i++) {
        add_tally(&whole->sizes[i], &part->sizes[i]);
    }
    for (size_t i = 0; i < part->partition_count; i++) {
        BG_TRY(list_partition(whole, &part->partitions[i], arena, error));
    }
    return BERGY_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const bergy_file_tally *)a)->partition, ((const bergy_file_tally *)b)->partition);
}

static int compare_fullest_first(const void *a, const void *b) {
    const int64_t first = ((const bergy_file_tally *)a)->data_rows;
    const int64_t second = ((const bergy_file_tally *)b)->data_rows;
    return first == second ? compare_names(a, b) : (first < second) - (first > second);
}

static void merge_partitions(bg_spread *spread) {
    bergy_file_tally *list = spread->partitions;
    qsort(list, spread->partition_count, sizeof *list, compare_names);
    size_t last = 0;
    for (size_t i = 1; i < spread->partition_count; i++) {
        if (compare_names(&list[last], &list[i]) == 0) {
            add_tally(&list[last], &list[i]);
        } else {
            list[++last] = list[i];
        }
    }
    spread->partition_count = last == 0 && !*list->partition ? 0 : last + 1;
    qsort(list, spread->partition_count, sizeof *list, compare_fullest_first);
}

bergy_file_spread bg_spread_finish(bg_spread *spread) {
    if (spread->partition_count > 0) {
        merge_partitions(spread);
    }
    size_t first = BG_SIZE_RANGE_COUNT;
    size_t end = 0;
    for (size_t i = 0; i < BG_SIZE_RANGE_COUNT; i++) {
        spread->sizes[i].size = sizeof(bergy_file_tally);
        spread->sizes[i].size_from = edge_of(i);
        spread->sizes[i].size_below = edge_of(i + 1);
        if (spread->sizes[i].data_files > 0) {
            first = BG_MIN(first, i);
            end = i + 1;
        }
    }
    first = BG_MIN(first, end);
    return (bergy_file_spread){sizeof(bergy_file_spread), spread->sizes + first, end - first,
                               spread->partitions, spread->partition_count};
}
