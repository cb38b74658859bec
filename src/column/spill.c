/* A column is stored as a header, its buffers and then its children, all aligned, so that reading it
 * copies nothing. */
#include "column/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"

#define ALIGNMENT sizeof(uint64_t)

struct bg_spill {
    int descriptor;
    atomic_size_t size;
    char *folder;
};

typedef struct header {
    uint32_t layout;
    uint32_t child_count;
    uint32_t width;
    uint32_t length;
    uint32_t null_count;
    uint32_t padding;
} header;

static bergy_status fail(const bg_spill *spill, const char *action, bergy_error *error) {
    return BG_FAIL(error, BERGY_IO_FAILED,
                   "cannot %s a temporary file in %s: %s; set TMPDIR to a folder with room", action,
                   spill->folder, strerror(errno));
}

static bergy_status open_file(bg_spill *spill, bergy_error *error) {
    const char *folder = getenv("TMPDIR");
    spill->folder = bg_strdup(folder && *folder ? folder : "/tmp");
    BG_TRY_ALLOC(spill->folder, error);

    bg_buffer pattern = {0};
    bg_buffer_append_format(&pattern, "%s/bergy-XXXXXX", spill->folder);
    char *path = bg_buffer_detach(&pattern);
    BG_TRY_ALLOC(path, error);

    spill->descriptor = mkostemp(path, O_CLOEXEC);
    const bergy_status status =
        spill->descriptor < 0 || unlink(path) != 0 ? fail(spill, "make", error) : BERGY_OK;
    bg_free(path);
    return status;
}

bergy_status bg_spill_create(bg_spill **spill, bergy_error *error) {
    bg_spill *created = bg_calloc(1, sizeof *created);
    BG_TRY_ALLOC(created, error);
    created->descriptor = -1;

    const bergy_status status = open_file(created, error);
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
    if (spill->descriptor >= 0) {
        close(spill->descriptor);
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

static size_t stored_size(const bg_column *column) {
    size_t size = sizeof(header) + aligned(validity_size(column)) + aligned(offsets_size(column)) +
                  aligned(values_size(column));
    for (size_t i = 0; i < column->child_count; i++) {
        size += stored_size(&column->children[i]);
    }
    return size;
}

static uint8_t *store_buffer(uint8_t *to, const void *from, size_t size) {
    if (size) {
        bg_store_u64(to + aligned(size) - ALIGNMENT, 0);
        memcpy(to, from, size);
    }
    return to + aligned(size);
}

static uint8_t *store(uint8_t *to, const bg_column *column) {
    const header head = {column->layout, (uint32_t)column->child_count, (uint32_t)column->width,
                         (uint32_t)column->length, (uint32_t)column->null_count};
    to = store_buffer(to, &head, sizeof head);
    to = store_buffer(to, column->validity, validity_size(column));
    to = store_buffer(to, column->offsets, offsets_size(column));
    to = store_buffer(to, column->values, values_size(column));
    for (size_t i = 0; i < column->child_count; i++) {
        to = store(to, &column->children[i]);
    }
    return to;
}

static bergy_status transfer(bg_spill *spill, bool is_write, bg_block *block, size_t offset,
                             bergy_error *error) {
    for (size_t done = 0; done < block->size;) {
        const off_t at = (off_t)(offset + done);
        errno = EIO;
        const ssize_t count = is_write ? pwrite(spill->descriptor, block->data + done, block->size - done, at)
                                       : pread(spill->descriptor, block->data + done, block->size - done, at);
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return fail(spill, is_write ? "write" : "read", error);
        }
    }
    return BERGY_OK;
}

bergy_status bg_spill_write(bg_spill *spill, const bg_column *columns, size_t count, bg_spilled *places,
                            bergy_error *error) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = (bg_spilled){size, stored_size(&columns[i])};
        size += places[i].size;
    }
    bg_block *block = bg_block_create(size);
    BG_TRY_ALLOC(block, error);

    const size_t offset = atomic_fetch_add(&spill->size, size);
    for (size_t i = 0; i < count; i++) {
        store(block->data + places[i].offset, &columns[i]);
        places[i].offset += offset;
    }
    const bergy_status status = transfer(spill, true, block, offset, error);
    bg_block_release(block);
    return status;
}

static const void *load_buffer(bg_block *block, size_t *at, size_t size, bg_block **owner) {
    const void *buffer = block->data + *at;
    *at += aligned(size);
    *owner = bg_block_retain(block);
    return buffer;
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
        column->offsets = load_buffer(block, at, offsets_size(column), &column->offsets_block);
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
    bergy_status status = transfer(spill, false, block, place.offset, error);
    if (status == BERGY_OK) {
        status = load(block, &at, column, error);
    }
    bg_block_release(block);
    return status;
}
