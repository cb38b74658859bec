#include "format/parquet/copy/filtered.h"

#include "base/limits.h"
#include "column/take.h"
#include "format/parquet/copy/sifter.h"
#include "format/parquet/write/bloom_builder.h"
#include "format/parquet/write/encode.h"

/* When this much waits to be compressed, no other thread is free for it. */
#define MAX_PENDING_SIZE (2 * BG_MIB)

typedef struct chunk_copy {
    bg_page_sifter from;
    bg_chunk_writer *to;
    size_t made_size; /* uncompressed, of the pages so far */

    const bg_column *dictionary; /* the new one */
    bg_column pruned;            /* that, when it is not the old one */
    bg_column comparable;        /* that, when bounds need another form */
    bg_pile new_codes;           /* for each old code; empty when they are the same */
} chunk_copy;

static bergy_status store(chunk_copy *copy, bg_written_page *page, bergy_error *error) {
    const bool is_behind = copy->made_size > atomic_load(&copy->to->sizes.uncompressed) + MAX_PENDING_SIZE;
    copy->made_size += page->levels.size + page->values.size;
    return bg_page_store(page, is_behind ? NULL : copy->to->group, error);
}

static bergy_status carry_over(chunk_copy *copy, bg_written_page *page, bergy_error *error) {
    copy->made_size += (size_t)copy->from.page.header.size;
    return bg_page_carry_over(&copy->from.chunk, &copy->from.page, page, error);
}

/* Widens booleans to codes, and decimals that are bytes to numbers. Leaves `converted` zeroed for the rest.
 */
static bool make_comparable(const bg_parquet_leaf *leaf, const bg_column *values, bg_column *converted) {
    const bool is_boolean = leaf->physical_type == BG_PARQUET_BOOLEAN;
    if (!is_boolean &&
        (leaf->field->type->id != BG_DECIMAL || leaf->physical_type != BG_PARQUET_FIXED_LEN_BYTE_ARRAY)) {
        return true;
    }

    *converted =
        (bg_column){BG_LAYOUT_FIXED, is_boolean ? sizeof(uint32_t) : BG_DECIMAL_SIZE, values->length};
    uint8_t *to = bg_column_new_values(converted, values->length * converted->width);
    for (size_t i = 0; to && is_boolean && i < values->length; i++) {
        bg_store_u32(to + i * sizeof(uint32_t), ((const uint8_t *)values->values)[i] != 0);
    }
    const bg_conversion to_numbers = {BG_CONVERT_BIG_ENDIAN, BG_LAYOUT_FIXED, leaf->width, BG_DECIMAL_SIZE};
    return to && (is_boolean || bg_convert(&to_numbers, values->values, values->length, to));
}

/* Sets a flag for each code that a kept row has. A small dictionary is settled by the first page. */
static bergy_status mark_used(bg_page_sifter *from, uint8_t *used, bool *are_all_used, bergy_error *error) {
    const size_t length = from->chunk.dictionary.values.length;
    const uint8_t *unused = used;
    for (bool is_found = true; unused && is_found;) {
        uint32_t *codes = NULL;
        BG_TRY(bg_page_sifter_next(from, true, &is_found, error));
        BG_TRY(is_found ? bg_page_sifter_read_codes(from, &codes, error) : BERGY_OK);
        for (size_t i = 0, count = is_found ? from->sifted.value_count : 0; i < count; i++) {
            used[codes[i]] = 1;
        }
        unused = memchr(unused, 0, (size_t)(used + length - unused));
    }
    *are_all_used = !unused;
    bg_page_sifter_rewind(from);
    return BERGY_OK;
}

static bergy_status prune(chunk_copy *copy, const uint8_t *used, bergy_error *error) {
    const size_t length = copy->dictionary->length;
    uint32_t *new_codes = bg_pile_reserve(&copy->new_codes, 2 * length * sizeof *new_codes);
    BG_TRY_ALLOC(new_codes, error);

    uint32_t *old_codes = new_codes + length;
    uint32_t count = 0;
    for (size_t code = 0; code < length; code++) {
        new_codes[code] = count;
        old_codes[count] = (uint32_t)code;
        count += used[code];
    }
    BG_TRY(bg_column_take(copy->dictionary, old_codes, count, &copy->pruned, error));
    copy->dictionary = &copy->pruned;
    return BERGY_OK;
}

static bool is_pruned(const chunk_copy *copy) {
    return copy->dictionary == &copy->pruned;
}

static bergy_status choose_dictionary(chunk_copy *copy, bergy_error *error) {
    copy->dictionary = &copy->from.chunk.dictionary.values;
    if (copy->dictionary->length == 0) {
        return BERGY_OK;
    }
    if (copy->to->leaf->physical_type == BG_PARQUET_BOOLEAN) {
        return BG_FAIL_UNCOPYABLE(error, "its booleans have a dictionary");
    }

    uint8_t *used = bg_calloc(copy->dictionary->length, sizeof *used);
    BG_TRY_ALLOC(used, error);
    bool are_all_used = false;
    bergy_status status = mark_used(&copy->from, used, &are_all_used, error);
    if (status == BERGY_OK && !are_all_used) {
        status = prune(copy, used, error);
    }
    bg_free(used);
    return status;
}

static bergy_status copy_dictionary(chunk_copy *copy, bergy_error *error) {
    bg_chunk_writer *to = copy->to;
    const bg_span values = bg_span_of(copy->dictionary);
    if (values.count == 0) {
        return BERGY_OK;
    }
    BG_TRY_ALLOC(make_comparable(to->leaf, copy->dictionary, &copy->comparable), error);
    BG_TRY(bg_bloom_collect(to->leaf, values, &to->hashes, error));
    BG_TRY(bg_chunk_measure_shapes(to, values, error));

    bool is_carried = false;
    BG_TRY(is_pruned(copy) ? BERGY_OK : bg_dictionary_carry_over(&copy->from.chunk, to, &is_carried, error));
    if (is_carried) {
        copy->made_size = atomic_load(&to->sizes.uncompressed);
        return BERGY_OK;
    }
    BG_TRY(bg_chunk_add_dictionary_page(to, values.count, error));
    BG_TRY_ALLOC(bg_encode_plain(values, &to->dictionary_page->values), error);
    return store(copy, to->dictionary_page, error);
}

static bergy_status take_codes(chunk_copy *copy, bg_written_page *page, bool is_encoded, bergy_error *error) {
    const bg_parquet_leaf *leaf = page->leaf;
    uint32_t *codes = NULL;
    BG_TRY(bg_page_sifter_read_codes(&copy->from, &codes, error));
    const uint32_t *new_codes = bg_pile_data(&copy->new_codes);
    for (size_t i = 0, count = new_codes ? page->value_count : 0; i < count; i++) {
        codes[i] = new_codes[codes[i]];
    }

    const bg_column *comparable = copy->comparable.values ? &copy->comparable : copy->dictionary;
    BG_TRY_ALLOC(!leaf->has_statistics ||
                     bg_statistics_add_coded(&copy->to->open_statistics, leaf->field->type, comparable, codes,
                                             page->value_count),
                 error);
    return is_encoded ? bg_page_encode_codes(page, codes, copy->dictionary->length, error) : BERGY_OK;
}

static bergy_status take_values(chunk_copy *copy, bg_written_page *page, bool is_encoded,
                                bergy_error *error) {
    const bg_parquet_leaf *leaf = page->leaf;
    bg_column values = {0};
    bg_column converted = {0};
    bergy_status status = BERGY_OK;
    BG_TRY_OR_DONE(bg_page_sifter_read_values(&copy->from, &values, error));
    BG_TRY_OR_DONE(bg_bloom_collect(leaf, bg_span_of(&values), &copy->to->hashes, error));
    BG_TRY_OR_DONE(bg_chunk_measure_shapes(copy->to, bg_span_of(&values), error));

    bool has_memory = make_comparable(leaf, &values, &converted);
    if (has_memory && leaf->has_statistics) {
        has_memory = bg_statistics_add(&copy->to->open_statistics, leaf->field->type,
                                       bg_span_of(converted.values ? &converted : &values));
    }
    if (has_memory && is_encoded) {
        has_memory = leaf->physical_type == BG_PARQUET_BOOLEAN
                         ? bg_encode_packed(converted.values, values.length, 1, &page->values)
                         : bg_encode_plain(bg_span_of(&values), &page->values);
    }
    status = has_memory ? BERGY_OK : BG_FAIL_MEMORY(error);

done:
    bg_column_release(&values);
    bg_column_release(&converted);
    return status;
}

/* Adds a level for each field that was required in the file, and is optional now. */
static void raise_definitions(const bg_stored_field *stored, const bg_parquet_leaf *leaf,
                              const bg_sifted_page *page) {
    if (!page->definitions || stored->valid_level == leaf->max_definition) {
        return;
    }

    uint32_t new_levels[2 * (BG_MAX_TYPE_DEPTH + 2)] = {0};
    uint32_t old_level = stored->valid_level;
    uint32_t new_level = leaf->max_definition;
    new_levels[old_level] = new_level;
    for (size_t i = leaf->step_count; i-- > 0; stored = stored->parent) {
        new_level -= leaf->steps[i].is_optional;
        if (stored->is_optional) {
            new_levels[--old_level] = new_level;
        }
        if (leaf->steps[i].group_name) {
            new_levels[--old_level] = --new_level;
        }
    }
    for (size_t i = 0; i < page->level_count; i++) {
        page->definitions[i] = new_levels[page->definitions[i]];
    }
}

static bergy_status copy_page(chunk_copy *copy, bergy_error *error) {
    const bg_sifted_page *sifted = &copy->from.sifted;
    bg_chunk_writer *to = copy->to;
    to->has_no_page_index |= sifted->repetitions && sifted->repetitions[0];

    bg_written_page *page = NULL;
    BG_TRY(bg_chunk_add_page(to, &page, error));
    page->type = (bg_page_type)copy->from.page.header.type;
    page->row_count = sifted->row_count;
    page->level_count = sifted->level_count;
    page->value_count = sifted->value_count;

    /* With no dictionary left, a page that had codes keeps only nulls, and becomes plain. */
    const bool had_codes = bg_page_has_codes(&copy->from.page);
    const bool has_codes = had_codes && to->dictionary_page;
    const bool is_same = sifted->is_whole && bg_page_suits(&copy->from.chunk, &copy->from.page, to->leaf) &&
                         (!had_codes || (has_codes && !is_pruned(copy)));
    BG_TRY(has_codes ? take_codes(copy, page, !is_same, error) : take_values(copy, page, !is_same, error));
    BG_TRY(bg_chunk_record_statistics(to, page, error));
    if (is_same) {
        return carry_over(copy, page, error);
    }
    raise_definitions(copy->from.chunk.leaf, to->leaf, sifted);
    BG_TRY(bg_page_encode_levels(page, sifted->repetitions, sifted->definitions, error));
    return store(copy, page, error);
}

static bergy_status copy_chunk(chunk_copy *copy, const bg_chunk_source *source, bergy_error *error) {
    BG_TRY(bg_page_sifter_open(&copy->from, source, error));
    BG_TRY(choose_dictionary(copy, error));
    BG_TRY(copy_dictionary(copy, error));
    for (;;) {
        bool is_found = false;
        BG_TRY(bg_page_sifter_next(&copy->from, false, &is_found, error));
        if (!is_found) {
            return BERGY_OK;
        }
        BG_TRY(copy_page(copy, error));
    }
}

bergy_status bg_copy_filtered(const bg_chunk_source *source, bg_chunk_writer *to, bergy_error *error) {
    chunk_copy copy = {.to = to};
    const bergy_status status = copy_chunk(&copy, source, error);
    bg_page_sifter_release(&copy.from);
    bg_column_release(&copy.pruned);
    bg_column_release(&copy.comparable);
    bg_pile_release(&copy.new_codes);
    return status;
}
