#include "commit/file_order.h"

#include <stdlib.h>

static int compare_entries(const void *a, const void *b) {
    const bergy_file *first = a;
    const bergy_file *second = b;
    int order = strcmp(first->path, second->path);
    order = order ? order : BG_COMPARE(first->content_offset, second->content_offset);
    return order ? order : BG_COMPARE(first->snapshot_id, second->snapshot_id);
}

void bg_files_sort(bg_file_list files) {
    if (files.count > 1) {
        qsort(files.items, files.count, sizeof *files.items, compare_entries);
    }
}

static size_t first_not_before(bg_file_list files, const bergy_file *wanted) {
    size_t first = 0;
    for (size_t end = files.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_entries(&files.items[middle], wanted) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

size_t bg_files_find_path(bg_file_list files, const char *path) {
    const size_t place = first_not_before(
        files, &(bergy_file){.path = path, .content_offset = INT64_MIN, .snapshot_id = INT64_MIN});
    return place < files.count && strcmp(files.items[place].path, path) == 0 ? place : files.count;
}

size_t bg_files_find_entry(bg_file_list files, const bergy_file *entry) {
    const size_t place = first_not_before(files, entry);
    return place < files.count && compare_entries(&files.items[place], entry) == 0 ? place : files.count;
}
