/* A column is stored as a header, its buffers and then its children, all aligned. Numbers and offsets
 * are narrowed, since each byte written costs a fresh page of the system's cache. */
#include "column/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/resources.h"
#include "column/narrow.h"
#include "column/take.h"

#define ALIGNMENT sizeof(uint64_t)

/* File systems let one thread at a time write to a file, so there are several. */
#define MAX_LANES 8

typedef struct lane {
    int descriptor;
    atomic_size_t size;
    atomic_size_t writer_count;
} lane;

struct bg_spill {
    char *folder;
    lane lanes[MAX_LANES];
    size_t lane_count;
};

typedef struct header {
    uint32_t layout;
    uint32_t child_count;
    uint32_t width;
    uint32_t length;
    uint32_t null_count;
    uint32_t stored_width;
    uint32_t stored_offset_width;
    uint32_t padding;
} header;

static bergy_status fail(const bg_spill *spill, const char *action, bergy_error *error) {
    return BG_FAIL(error, BERGY_IO_FAILED,
                   "cannot %s a temporary file in %s: %s; set TMPDIR to a folder with room", action,
                   spill->folder, strerror(errno));
}

static bergy_status add_lane(bg_spill *spill, bergy_error *error) {
    bg_buffer pattern = {0};
    bg_buffer_append_format(&pattern, "%s/bergy-XXXXXX", spill->folder);
    char *path = bg_buffer_detach(&pattern);
    BG_TRY_ALLOC(path, error);

    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        spill->lanes[spill->lane_count++].descriptor = descriptor;
    }
    const bergy_status status = descriptor < 0 || unlink(path) != 0 ? fail(spill, "make", error) : BERGY_OK;
    bg_free(path);
    return status;
}

static bergy_status open_files(bg_spill *spill, bergy_error *error) {
    const char *folder = getenv("TMPDIR");
    spill->folder = bg_strdup(folder && *folder ? folder : "/tmp");
    BG_TRY_ALLOC(spill->folder, error);

    do {
        BG_TRY(add_lane(spill, error));
    } while (spill->lane_count < BG_MIN(bergy_runtime_threads(), (size_t)MAX_LANES));
    return BERGY_OK;
}

bergy_status bg_spill_create(bg_spill **spill, bergy_error *error) {
    bg_spill *created = bg_calloc(1, sizeof *created);
    BG_TRY_ALLOC(created, error);

    const bergy_status status = open_files(created, error);
    if (status != BERGY_OK) {
        bg_spill_free(created);
        return status;
    }
    *spill = created;
    return BERGY_OK;
}

void bg_spill_free(bg_spill *spill) {
    if (!spill) {
        return;
    }
    for (size_t i = 0; i < spill->lane_count; i++) {
        close(spill->lanes[i].descriptor);
    }
    bg_free(spill->folder);
    bg_free(spill);
}

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t validity_size(const bg_column *column) {
    return column->null_count && column->layout != BG_LAYOUT_NULL ? bg_bitmap_size(column->length) : 0;
}

static size_t offsets_size(const bg_column *column) {
    return bg_layout_has_offsets(column->layout) ? (column->length + 1) * sizeof(int32_t) : 0;
}

static size_t values_size(const bg_column *column) {
    switch (column->layout) {
    case BG_LAYOUT_BITS:
        return bg_bitmap_size(column->length);
    case BG_LAYOUT_FIXED:
        return column->length * column->width;
    case BG_LAYOUT_BYTES:
        return (size_t)column->offsets[column->length];
    default:
        return 0;
    }
}

/* At most. */
static size_t stored_size(const bg_column *column) {
    size_t size = sizeof(header) + aligned(validity_size(column)) + aligned(offsets_size(column)) +
                  aligned(values_size(column));
    for (size_t i = 0; i < column->child_count; i++) {
        size += stored_size(&column->children[i]);
    }
    return size;
}

static uint8_t *store_numbers(uint8_t *to, const void *from, size_t width, size_t count,
                              size_t stored_width) {
    const size_t size = aligned(count * stored_width);
    if (size) {
        bg_store_u64(to + size - ALIGNMENT, 0);
        bg_change_width(from, width, count, to, stored_width);
    }
    return to + size;
}

static uint8_t *store(uint8_t *to, const bg_column *column) {
    const size_t length = column->length;
    const bool is_fixed = column->layout == BG_LAYOUT_FIXED;
    const bool has_offsets = bg_layout_has_offsets(column->layout);
    const header head = {
        .layout = column->layout,
        .child_count = (uint32_t)column->child_count,
        .width = (uint32_t)column->width,
        .length = (uint32_t)length,
        .null_count = (uint32_t)column->null_count,
        .stored_width = is_fixed ? (uint32_t)bg_narrowest_width(column->values, column->width, length) : 0,
        .stored_offset_width =
            has_offsets ? (uint32_t)bg_narrowest_width(column->offsets + length, sizeof(int32_t), 1) : 0,
    };

    to = store_numbers(to, &head, 1, sizeof head, 1);
    to = store_numbers(to, column->validity, 1, validity_size(column), 1);
    to = store_numbers(to, column->offsets, sizeof(int32_t), length + 1, head.stored_offset_width);
    to = is_fixed ? store_numbers(to, column->values, column->width, length, head.stored_width)
                  : store_numbers(to, column->values, 1, values_size(column), 1);
    for (size_t i = 0; i < column->child_count; i++) {
        to = store(to, &column->children[i]);
    }
    return to;
}

static bergy_status transfer(bg_spill *spill, bool is_write, bg_block *block, bg_spilled place,
                             bergy_error *error) {
    const int descriptor = spill->lanes[place.lane].descriptor;
    for (size_t done = 0; done < place.size;) {
        const off_t at = (off_t)(place.offset + done);
        errno = EIO;
        const ssize_t count = is_write ? pwrite(descriptor, block->data + done, place.size - done, at)
                                       : pread(descriptor, block->data + done, place.size - done, at);
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return fail(spill, is_write ? "write" : "read", error);
        }
    }
    return BERGY_OK;
}

/* Counts the caller among the writers of a lane, which is an idle one if there is any. */
static uint32_t enter_lane(bg_spill *spill) {
    uint32_t index = 0;
    while (atomic_fetch_add(&spill->lanes[index].writer_count, 1) > 0 && index + 1 < spill->lane_count) {
        atomic_fetch_sub(&spill->lanes[index++].writer_count, 1);
    }
    return index;
}

static bergy_status write_whole(bg_spill *spill, const bg_column *columns, size_t count, bg_spilled *places,
                                bergy_error *error) {
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++) {
        places[i].weight = (uint32_t)BG_MIN(stored_size(&columns[i]), (size_t)UINT32_MAX);
        capacity += stored_size(&columns[i]);
    }
    bg_block *block = bg_block_create(capacity);
    BG_TRY_ALLOC(block, error);

    bg_spilled all = {0};
    for (size_t i = 0; i < count; i++) {
        uint8_t *start = block->data + all.size;
        places[i].offset = all.size;
        places[i].size = (size_t)(store(start, &columns[i]) - start);
        all.size += places[i].size;
    }

    all.lane = enter_lane(spill);
    all.offset = atomic_fetch_add(&spill->lanes[all.lane].size, all.size);
    const bergy_status status = transfer(spill, true, block, all, error);
    atomic_fetch_sub(&spill->lanes[all.lane].writer_count, 1);
    bg_block_release(block);

    for (size_t i = 0; i < count; i++) {
        places[i].offset += all.offset;
        places[i].lane = all.lane;
    }
    return status;
}

/* Whether it has bytes or children that no row covers, as a slice of a larger column does. */
static bool has_slack(const bg_column *column) {
    const bool has_offsets = bg_layout_has_offsets(column->layout);
    bool has = has_offsets && column->offsets[0] > 0;
    for (size_t i = 0; !has && i < column->child_count; i++) {
        has = has_slack(&column->children[i]) ||
              (has_offsets && column->children[i].length > (size_t)column->offsets[column->length]);
    }
    return has;
}

bergy_status bg_spill_write(bg_spill *spill, const bg_column *columns, size_t count, bg_spilled *places,
                            bergy_error *error) {
    bool has_any_slack = false;
    for (size_t i = 0; i < count; i++) {
        has_any_slack = has_any_slack || has_slack(&columns[i]);
    }
    if (!has_any_slack) {
        return write_whole(spill, columns, count, places, error);
    }

    bg_column trimmed = {0};
    bergy_status status = bg_column_add_children(&trimmed, count, error);
    for (size_t i = 0; status == BERGY_OK && i < count; i++) {
        status = bg_column_concatenate(&(bg_span){&columns[i], 0, columns[i].length}, 1, &trimmed.children[i],
                                       error);
    }
    if (status == BERGY_OK) {
        status = write_whole(spill, trimmed.children, count, places, error);
    }
    bg_column_release(&trimmed);
    return status;
}

static const void *load_buffer(bg_block *block, size_t *at, size_t size, bg_block **owner) {
    const void *buffer = block->data + *at;
    *at += aligned(size);
    *owner = bg_block_retain(block);
    return buffer;
}

static const void *load_numbers(bg_block *block, size_t *at, size_t stored_width, size_t count, size_t width,
                                bg_block **owner) {
    if (stored_width == width) {
        return load_buffer(block, at, count * width, owner);
    }

    *owner = bg_block_create(count * width);
    if (!*owner) {
        return NULL;
    }
    bg_change_width(block->data + *at, stored_width, count, (*owner)->data, width);
    *at += aligned(count * stored_width);
    return (*owner)->data;
}

static bergy_status load(bg_block *block, size_t *at, bg_column *column, bergy_error *error) {
    header head;
    memcpy(&head, block->data + *at, sizeof head);
    *at += sizeof head;
    *column = (bg_column){(bg_layout)head.layout, head.width, head.length, head.null_count};

    if (validity_size(column)) {
        column->validity = load_buffer(block, at, validity_size(column), &column->validity_block);
    }
    if (bg_layout_has_offsets(column->layout)) {
        column->offsets = load_numbers(block, at, head.stored_offset_width, column->length + 1,
                                       sizeof(int32_t), &column->offsets_block);
        BG_TRY_ALLOC(column->offsets, error);
    }
    if (column->layout == BG_LAYOUT_FIXED) {
        column->values =
            load_numbers(block, at, head.stored_width, column->length, column->width, &column->values_block);
        BG_TRY_ALLOC(column->values, error);
        return BERGY_OK;
    }
    if (head.child_count == 0) {
        column->values = load_buffer(block, at, values_size(column), &column->values_block);
        return BERGY_OK;
    }

    BG_TRY(bg_column_add_children(column, head.child_count, error));
    for (size_t i = 0; i < column->child_count; i++) {
        BG_TRY(load(block, at, &column->children[i], error));
    }
    return BERGY_OK;
}

bergy_status bg_spill_read(bg_spill *spill, bg_spilled place, bg_column *column, bergy_error *error) {
    bg_block *block = bg_block_create(place.size);
    BG_TRY_ALLOC(block, error);

    size_t at = 0;
    bergy_status status = transfer(spill, false, block, place, error);
    if (status == BERGY_OK) {
        status = load(block, &at, column, error);
    }
    bg_block_release(block);
    return status;
}
