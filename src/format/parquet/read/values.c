#include "format/parquet/read/values.h"

#include "column/kernel.h"
#include "column/move.h"

#define LENGTH_SIZE sizeof(uint32_t)
/* With fewer than one code in this many selected, finding each is faster than unpacking all. */
#define PICK_DENSITY 32
/* Strings up to these sizes are copied as whole vectors, which the blocks' padding allows. */
#define SHORT_STRING ((size_t)16)
#define MEDIUM_STRING ((size_t)32)
#define LONG_STRING BG_BLOCK_PADDING

static bergy_status fail_short(bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "a page has fewer values than it claims");
}

bergy_status bg_value_sink_reserve(bg_value_sink *sink, bg_block **block, size_t size, size_t expected_size,
                                   bergy_error *error) {
    const size_t held = *block ? (*block)->size : 0;
    if (*block && size <= held) {
        return BERGY_OK;
    }
    if (size > sink->size_limit) {
        sink->is_over_limit = true;
        return BG_FAIL(error, BERGY_UNSUPPORTED, "one row holds more than 2 GB");
    }

    const size_t wanted = BG_MAX(size, BG_MAX(expected_size, 2 * held));
    BG_TRY_ALLOC(bg_block_resize(block, BG_MIN(wanted, sink->size_limit), held), error);
    return BERGY_OK;
}

static size_t sink_width(const bg_value_sink *sink) {
    return sink->wants_codes ? sizeof(uint32_t) : sink->conversion->to_width;
}

/* Makes room for `count` values in all: for themselves, or for the offsets of strings. */
static bergy_status reserve_values(bg_value_sink *sink, size_t count, bergy_error *error) {
    bg_column *column = sink->column;
    const size_t width = sink_width(sink);
    if (width > 0) {
        return bg_value_sink_reserve(sink, &column->values_block, count * width, sink->expected_count * width,
                                     error);
    }

    BG_TRY(bg_value_sink_reserve(sink, &column->offsets_block, (count + 1) * sizeof(int32_t),
                                 (sink->expected_count + 1) * sizeof(int32_t), error));
    bg_store_u32(column->offsets_block->data, 0);
    return BERGY_OK;
}

static bergy_status reserve_text(bg_value_sink *sink, size_t added, bergy_error *error) {
    return bg_value_sink_reserve(sink, &sink->column->values_block, sink->text_size + added,
                                 sink->expected_text_size, error);
}

static uint8_t *next_value(const bg_value_sink *sink) {
    return sink->column->values_block->data + sink->count * sink_width(sink);
}

static int32_t *next_offset(const bg_value_sink *sink) {
    return (int32_t *)sink->column->offsets_block->data + sink->count + 1;
}

BG_ALWAYS_INLINE void copy_string(uint8_t *to, const uint8_t *from, size_t size) {
    if (size <= LONG_STRING) {
        memcpy(to, from, LONG_STRING);
    } else {
        memcpy(to, from, size);
    }
}

/* Copies strings until one does not fit the page or the buffer, and takes those copied off `*count`. */
BG_ALWAYS_INLINE void copy_strings_body(bg_bytes *plain, size_t *count, bg_value_sink *sink) {
    const uint8_t *at = plain->data;
    const uint8_t *end = at + plain->size;
    uint8_t *text = sink->column->values_block->data;
    const size_t capacity = sink->column->values_block->size;
    int32_t *offsets = next_offset(sink);
    size_t used = sink->text_size;
    const size_t wanted = *count;

    size_t done = 0;
    for (; done < wanted; done++) {
        const size_t size = bg_load_u32(at);
        if (size + LENGTH_SIZE > (size_t)(end - at) || used + size > capacity) {
            break;
        }
        copy_string(text + used, at + LENGTH_SIZE, size);
        at += LENGTH_SIZE + size;
        used += size;
        offsets[done] = (int32_t)used;
    }

    *plain = bg_bytes_of(at, (size_t)(end - at));
    *count -= done;
    sink->count += done;
    sink->text_size = used;
}

BG_KERNEL(copy_strings, copy_strings_body, (bg_bytes * plain, size_t *count, bg_value_sink *sink),
          (plain, count, sink))

static bool skip_strings(bg_bytes *plain, size_t count) {
    const uint8_t *data = plain->data;
    const size_t size = plain->size;
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        passed += LENGTH_SIZE + bg_load_u32(data + passed);
        if (passed > size) {
            return false;
        }
    }
    *plain = bg_bytes_of(plain->data + passed, size - passed);
    return true;
}

static bergy_status read_string_run(bg_bytes *plain, size_t count, bg_value_sink *sink, bergy_error *error) {
    for (copy_strings(plain, &count, sink); count > 0; copy_strings(plain, &count, sink)) {
        const size_t size = bg_load_u32(plain->data);
        if (size + LENGTH_SIZE > plain->size) {
            return fail_short(error);
        }
        BG_TRY(reserve_text(sink, size, error));
    }
    return BERGY_OK;
}

/* The number of selected rows in a row from `first`, within its word. */
static size_t run_length(const uint64_t *selection, size_t first) {
    const uint64_t gaps = ~(selection[first / BG_WORD_BITS] >> (first % BG_WORD_BITS));
    return gaps ? bg_lowest_bit(gaps) : BG_WORD_BITS;
}

static bergy_status read_plain_strings(bg_bytes *plain, size_t count, const uint64_t *selection,
                                       bg_value_sink *sink, bergy_error *error) {
    BG_TRY(reserve_text(sink, 0, error));
    if (!selection) {
        return read_string_run(plain, count, sink, error);
    }

    for (size_t passed = 0; passed < count;) {
        const size_t first = bg_mask_next(selection, passed, count);
        if (!skip_strings(plain, first - passed)) {
            return fail_short(error);
        }
        const size_t length = first < count ? run_length(selection, first) : 0;
        BG_TRY(read_string_run(plain, length, sink, error));
        passed = first + length;
    }
    return BERGY_OK;
}

/* Compresses a few values at a time into a buffer on the stack, and converts them from there. */
static bool convert_selected(const bg_conversion *conversion, const uint8_t *from, size_t count,
                             const uint64_t *selection, uint8_t *to) {
    enum {
        WIDEST = 16,
        AT_ONCE = 512
    };
    uint8_t chosen[AT_ONCE * WIDEST + BG_BLOCK_PADDING];
    const size_t width = conversion->from_width;
    bool fits = true;

    if (width > WIDEST) {
        for (size_t row = 0; (row = bg_mask_next(selection, row, count)) < count; row++) {
            fits &= bg_convert(conversion, from + row * width, 1, to);
            to += conversion->to_width;
        }
        return fits;
    }

    for (size_t first = 0; first < count; first += AT_ONCE) {
        const uint64_t *rows = selection + first / BG_WORD_BITS;
        const size_t step = BG_MIN(count - first, (size_t)AT_ONCE);
        const size_t selected = bg_mask_count(rows, step);
        bg_compress_values(from + first * width, width, rows, step, chosen);
        fits &= bg_convert(conversion, chosen, selected, to);
        to += selected * conversion->to_width;
    }
    return fits;
}

static bergy_status read_plain_fixed(bg_value_source *source, size_t count, const uint64_t *selection,
                                     bg_value_sink *sink, bergy_error *error) {
    const bg_conversion *conversion = sink->conversion;
    const uint8_t *from = source->plain.data;
    BG_TRY(bg_value_source_skip(source, conversion->from_width, count, error));

    bool fits = true;
    if (!selection) {
        fits = bg_convert(conversion, from, count, next_value(sink));
    } else if (conversion->kind == BG_CONVERT_COPY) {
        bg_compress_values(from, conversion->from_width, selection, count, next_value(sink));
    } else {
        fits = convert_selected(conversion, from, count, selection, next_value(sink));
    }
    return fits ? BERGY_OK
                : BG_FAIL(error, BERGY_CORRUPT, "a value is out of the range of the column's type");
}

/* `most` is a size that no string exceeds, or 0. */
BG_ALWAYS_INLINE void gather_each(size_t most, const bg_column *dictionary, const uint32_t *restrict codes,
                                  size_t count, bg_value_sink *sink) {
    const uint32_t *restrict starts = (const uint32_t *)dictionary->offsets;
    const uint8_t *restrict strings = dictionary->values;
    uint8_t *restrict text = sink->column->values_block->data;
    int32_t *restrict offsets = next_offset(sink);
    size_t used = sink->text_size;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t code = codes[i];
        const size_t start = starts[code];
        const size_t size = starts[code + 1] - start;
        if (most) {
            memcpy(text + used, strings + start, most);
        } else {
            copy_string(text + used, strings + start, size);
        }
        used += size;
        offsets[i] = (int32_t)used;
    }
    sink->text_size = used;
}

/* Such as flags and country codes, whose offsets need no lookup. */
BG_ALWAYS_INLINE void gather_letters(const bg_stored_dictionary *dictionary, const uint32_t *codes,
                                     size_t count, bg_value_sink *sink) {
    const uint32_t width = (uint32_t)dictionary->longest;
    uint32_t used = (uint32_t)sink->text_size;
    bg_gather_values(dictionary->values.values, width, codes, count, sink->column->values_block->data + used);

    int32_t *offsets = next_offset(sink);
    for (size_t i = 0; i < count; i++) {
        used += width;
        offsets[i] = (int32_t)used;
    }
    sink->text_size = used;
}

BG_ALWAYS_INLINE void gather_body(const bg_stored_dictionary *dictionary, const uint32_t *codes, size_t count,
                                  bg_value_sink *sink) {
    if (dictionary->is_uniform && (dictionary->longest == 1 || dictionary->longest == 2)) {
        gather_letters(dictionary, codes, count, sink);
    } else if (dictionary->longest <= SHORT_STRING) {
        gather_each(SHORT_STRING, &dictionary->values, codes, count, sink);
    } else if (dictionary->longest <= MEDIUM_STRING) {
        gather_each(MEDIUM_STRING, &dictionary->values, codes, count, sink);
    } else {
        gather_each(0, &dictionary->values, codes, count, sink);
    }
}

BG_KERNEL(gather_strings, gather_body,
          (const bg_stored_dictionary *dictionary, const uint32_t *codes, size_t count, bg_value_sink *sink),
          (dictionary, codes, count, sink))

static bergy_status add_strings(const bg_stored_dictionary *dictionary, const uint32_t *codes, size_t count,
                                bg_value_sink *sink, bergy_error *error) {
    BG_TRY(reserve_text(sink, 0, error));

    /* Their sizes need adding up only when the worst case does not fit. */
    if (sink->text_size + count * dictionary->longest > sink->column->values_block->size) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++) {
            size += bg_column_bytes_at(&dictionary->values, codes[i]).size;
        }
        BG_TRY(reserve_text(sink, size, error));
    }
    gather_strings(dictionary, codes, count, sink);
    return BERGY_OK;
}

static bergy_status read_codes(bg_value_source *source, size_t count, const uint64_t *selection,
                               size_t selected, bg_value_sink *sink, bergy_error *error) {
    _Static_assert(BG_UNPACK_SLACK * sizeof(uint32_t) <= BG_BLOCK_PADDING,
                   "codes may go straight to a block");
    _Alignas(BG_BLOCK_PADDING) uint32_t unpacked[BG_STEP + BG_UNPACK_SLACK];
    uint32_t *codes = sink->wants_codes ? (uint32_t *)next_value(sink) : unpacked;

    const bool is_sparse = selection && selected * PICK_DENSITY < count;
    if (!(is_sparse ? bg_rle_pick(&source->codes, count, selection, codes)
                    : bg_rle_read(&source->codes, count, codes))) {
        return fail_short(error);
    }
    if (selection && !is_sparse) {
        bg_compress_values(codes, sizeof *codes, selection, count, codes);
    }

    const bg_column *dictionary = &source->dictionary->values;
    if (bg_largest_code(codes, selected) >= dictionary->length) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page refers to a value that its dictionary does not have");
    }
    if (sink->wants_codes) {
        return BERGY_OK;
    }
    if (dictionary->layout == BG_LAYOUT_BYTES) {
        return add_strings(source->dictionary, codes, selected, sink, error);
    }
    bg_gather_values(dictionary->values, sink->conversion->to_width, codes, selected, next_value(sink));
    return BERGY_OK;
}

bergy_status bg_value_source_read(bg_value_source *source, size_t count, const uint64_t *selection,
                                  bg_value_sink *sink, bergy_error *error) {
    const size_t selected = selection ? bg_mask_count(selection, count) : count;
    if (selected == 0) {
        return bg_value_source_skip(source, sink->conversion->from_width, count, error);
    }
    if (selected == count) {
        selection = NULL;
    }
    BG_TRY(reserve_values(sink, sink->count + selected, error));

    if (source->dictionary) {
        BG_TRY(read_codes(source, count, selection, selected, sink, error));
    } else if (sink->wants_codes) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page has no dictionary codes, though the footer says so");
    } else if (sink->conversion->from_width == 0) {
        return read_plain_strings(&source->plain, count, selection, sink, error);
    } else {
        BG_TRY(read_plain_fixed(source, count, selection, sink, error));
    }
    sink->count += selected;
    return BERGY_OK;
}

bergy_status bg_value_source_skip(bg_value_source *source, size_t width, size_t count, bergy_error *error) {
    if (source->dictionary) {
        return bg_rle_skip(&source->codes, count) ? BERGY_OK : fail_short(error);
    }
    if (width == 0) {
        return skip_strings(&source->plain, count) ? BERGY_OK : fail_short(error);
    }
    if (count * width > source->plain.size) {
        return fail_short(error);
    }
    source->plain = bg_bytes_of(source->plain.data + count * width, source->plain.size - count * width);
    return BERGY_OK;
}

bergy_status bg_value_source_start(bg_value_source *source, bg_bytes bytes,
                                   const bg_stored_dictionary *dictionary, bergy_error *error) {
    *source = (bg_value_source){.plain = bytes, .dictionary = dictionary};
    if (!dictionary) {
        return BERGY_OK;
    }

    /* A page of nulls may lack even the byte that gives the codes' width. */
    const size_t header_size = bytes.size > 0;
    const unsigned width = header_size ? bytes.data[0] : 0;
    if (width > BG_MAX_PACKED_WIDTH) {
        return BG_FAIL(error, BERGY_CORRUPT, "a page has dictionary codes of %u bits", width);
    }
    source->codes = bg_rle_decoder_of(bg_bytes_of(bytes.data + header_size, bytes.size - header_size), width);
    return BERGY_OK;
}

/* Turns a byte for each boolean into a bit, in place. */
static void pack_booleans(uint8_t *values, size_t count) {
    memset(values + count, 0, BG_WORD_BITS);
    for (size_t i = 0; i < bg_mask_words(count); i++) {
        bg_store_u64(values + i * sizeof(uint64_t), bg_word_from_flags(values + i * BG_WORD_BITS));
    }
}

/* Gives the buffers their final places, and the memory that they do not need back. */
static bergy_status settle(bg_value_sink *sink, bergy_error *error) {
    bg_column *column = sink->column;
    const size_t width = sink_width(sink);
    const size_t size = width ? column->length * width : sink->text_size;
    BG_TRY(reserve_values(sink, column->length, error));
    BG_TRY_ALLOC(bg_block_resize(&column->values_block, size, size), error);

    column->values = column->values_block->data;
    column->offsets = width ? NULL : (const int32_t *)column->offsets_block->data;
    column->layout = width ? BG_LAYOUT_FIXED : BG_LAYOUT_BYTES;
    column->width = width;
    return BERGY_OK;
}

bergy_status bg_value_sink_finish(bg_value_sink *sink, bergy_error *error) {
    bg_column *column = sink->column;
    BG_TRY(settle(sink, error));

    const uint64_t *valid = (const uint64_t *)column->validity;
    if (valid && column->layout == BG_LAYOUT_BYTES) {
        bg_spread_offsets((int32_t *)column->offsets_block->data, valid, column->length);
    } else if (valid) {
        bg_spread_values(column->values_block->data, column->width, valid, column->length);
    }

    if (sink->conversion->layout == BG_LAYOUT_BITS) {
        pack_booleans(column->values_block->data, column->length);
        column->layout = BG_LAYOUT_BITS;
        column->width = 0;
        BG_TRY_ALLOC(bg_block_resize(&column->values_block, bg_mask_size(column->length),
                                     bg_mask_size(column->length)),
                     error);
        column->values = column->values_block->data;
    }
    return BERGY_OK;
}

bergy_status bg_stored_dictionary_decode(bg_stored_dictionary *dictionary, const bg_conversion *conversion,
                                         bg_bytes plain, size_t count, bergy_error *error) {
    if (count * (conversion->from_width ? conversion->from_width : LENGTH_SIZE) > plain.size) {
        return fail_short(error);
    }
    bg_column *column = &dictionary->values;
    bg_value_source source = {.plain = plain};
    bg_value_sink sink = {
        .conversion = conversion, .column = column, .expected_text_size = plain.size, .size_limit = SIZE_MAX};

    /* Plain values with no selection need no steps. */
    BG_TRY(bg_value_source_read(&source, count, NULL, &sink, error));
    column->length = count;
    BG_TRY(settle(&sink, error));

    for (size_t i = 0; column->layout == BG_LAYOUT_BYTES && i < count; i++) {
        dictionary->longest =
            BG_MAX(dictionary->longest, (size_t)(column->offsets[i + 1] - column->offsets[i]));
    }
    dictionary->is_uniform = sink.text_size == count * dictionary->longest;
    return BERGY_OK;
}
