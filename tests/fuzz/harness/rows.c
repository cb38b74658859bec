#include "fuzz/harness/rows.h"

#define MOST_TEXT_SIZE (8 * BG_KIB)

static void check_offsets(const bg_column *column) {
    FUZZ_REQUIRE(column->offsets[0] >= 0);
    for (size_t row = 0; row < column->length; row++) {
        FUZZ_REQUIRE(column->offsets[row] <= column->offsets[row + 1]);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        FUZZ_REQUIRE((size_t)column->offsets[column->length] <= column->children[i].length);
    }
}

size_t fuzz_check_column(const bg_column *column) {
    size_t null_count = column->layout == BG_LAYOUT_NULL ? column->length : 0;
    for (size_t row = 0; column->validity && row < column->length; row++) {
        null_count += !bg_bit(column->validity, row);
    }
    FUZZ_REQUIRE(null_count == column->null_count);
    if (column->layout == BG_LAYOUT_BYTES || column->layout >= BG_LAYOUT_LIST) {
        check_offsets(column);
    }

    size_t value_count = column->length;
    for (size_t i = 0; i < column->child_count; i++) {
        FUZZ_REQUIRE(column->layout != BG_LAYOUT_STRUCT || column->children[i].length == column->length);
        value_count += fuzz_check_column(&column->children[i]);
    }
    return value_count;
}

static uint64_t mix(uint64_t digest, uint64_t more) {
    digest = (digest ^ more) * UINT64_C(0x9E3779B97F4A7C15);
    return digest ^ (digest >> 29);
}

static uint64_t digest_children(const bg_column *column, size_t first, size_t end) {
    uint64_t digest = 1;
    for (size_t row = first; row < end; row++) {
        for (size_t i = 0; i < column->child_count; i++) {
            digest = mix(digest, fuzz_digest_row(&column->children[i], row));
        }
    }
    return digest;
}

static uint64_t digest_bytes(bg_bytes bytes) {
    uint64_t digest = 1;
    for (size_t i = 0; i < bytes.size; i++) {
        digest = mix(digest, bytes.data[i]);
    }
    return digest;
}

uint64_t fuzz_digest_row(const bg_column *column, size_t row) {
    if (!bg_column_is_valid(column, row)) {
        return 0;
    }
    switch (column->layout) {
    case BG_LAYOUT_BITS:
        return 1 + (uint64_t)bg_bit(column->values, row);
    case BG_LAYOUT_FIXED:
    case BG_LAYOUT_BYTES:
        return digest_bytes(bg_column_bytes_at(column, row));
    case BG_LAYOUT_STRUCT:
        return digest_children(column, row, row + 1);
    default:
        return digest_children(column, (size_t)column->offsets[row], (size_t)column->offsets[row + 1]);
    }
}

static bool take_text(void *context, const char *text, size_t size) {
    size_t *total = context;
    fuzz_touch(bg_bytes_of(text, size));
    *total += size;
    return *total < MOST_TEXT_SIZE;
}

bergy_status fuzz_print_stream(struct ArrowArrayStream *rows, bergy_text_format format) {
    const bergy_text_options options = {sizeof options, format, .write = take_text, .context = &(size_t){0}};
    const bergy_status status = bergy_io_write_text(rows, &options, &fuzz_error);
    return status == BERGY_CANCELLED ? BERGY_OK : status;
}
