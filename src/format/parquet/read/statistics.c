#include "format/parquet/read/statistics.h"

#include "base/hash.h"
#include "format/parquet/bloom.h"
#include "format/parquet/read/thrift.h"

#define WIDEST_BOUND 32
#define BLOOM_HEADER_SIZE ((int64_t)64)
/* For more values than this, one read of the whole filter costs less than one for each block. */
#define MOST_BLOCK_READS 8

/* Whether the bounds were found by the order that the column's type has. For UUIDs that is by unsigned
 * bytes here, even from Java, whose signed order shows only in manifests. */
static bool has_sound_order(const bg_parquet_file *file, const bg_leaf_plan *plan,
                            const bg_stored_statistics *stored) {
    const int32_t type = plan->leaf->element->type;
    const size_t column = plan->leaf->column;
    const bg_column_order order =
        column < file->footer.order_count ? file->footer.orders[column] : BG_ORDER_UNDEFINED;
    if (type == BG_PARQUET_INT96 || order > BG_ORDER_IEEE_754_TOTAL) {
        return false;
    }

    const bool is_signed = type != BG_PARQUET_BYTE_ARRAY && type != BG_PARQUET_FIXED_LEN_BYTE_ARRAY &&
                           !plan->conversion.is_from_unsigned;
    return is_signed || (!stored->is_old_order && order == BG_ORDER_TYPE_DEFINED) ||
           (stored->min.data && stored->max.data && bg_bytes_equal(stored->min, stored->max));
}

/* Converts a bound as the column's values are. */
static bool read_bound(const bg_probe_plan *probe, bg_bytes bytes, bg_value *bound) {
    const bg_conversion *conversion = &probe->plan.conversion;
    if (!bytes.data) {
        return false;
    }
    if (conversion->needs_fixed_decimals) {
        return bg_decimal_from_bytes(bytes, &bound->decimal);
    }
    if (conversion->from_width > 0 && bytes.size != conversion->from_width) {
        return false;
    }
    if (bg_value_kind_of(probe->type) == BG_KIND_BYTES) {
        bound->bytes = bytes;
        return true;
    }

    uint8_t padded[WIDEST_BOUND + BG_BLOCK_PADDING] = {0};
    bg_int128 converted = 0;
    if (bytes.size > WIDEST_BOUND) {
        return false;
    }
    memcpy(padded, bytes.data, bytes.size);
    if (!bg_convert(conversion, padded, 1, (uint8_t *)&converted)) {
        return false;
    }
    const bg_column column = {
        .layout = conversion->layout, .width = conversion->to_width, .length = 1, .values = &converted};
    *bound = bg_value_at(probe->type, &column, 0);
    return true;
}

/* Writers that met a NaN, or compared by the wrong sign, leave bounds of which neither can be used. */
static bool are_usable(const bg_type *type, const bg_value *lower, const bg_value *upper) {
    return bg_type_is_floating(type) ? lower->real <= upper->real : bg_value_compare(type, lower, upper) <= 0;
}

bool bg_read_stored_bounds(const bg_parquet_file *file, const bg_probe_plan *probe,
                           const bg_stored_statistics *stored, bg_value *lower, bg_value *upper) {
    return probe->plan.reads_values && !bg_type_is_opaque(probe->type) &&
           has_sound_order(file, &probe->plan, stored) && read_bound(probe, stored->min, lower) &&
           read_bound(probe, stored->max, upper) && are_usable(probe->type, lower, upper);
}

bg_match bg_judge_stored_statistics(const bg_parquet_file *file, const bg_probe_plan *probe,
                                    const bg_stored_statistics *stored, int64_t row_count,
                                    const bg_expr *predicate) {
    bg_statistics statistics = {
        .value_count = row_count,
        .null_count = probe->plan.leaf->valid_level == 0 ? 0 : stored->null_count,
        .nan_count = bg_type_is_floating(probe->type) ? stored->nan_count : 0,
    };

    statistics.has_lower = bg_read_stored_bounds(file, probe, stored, &statistics.lower, &statistics.upper);
    if (stored->box && bg_type_is_shape(probe->type)) {
        statistics.has_lower = true;
        statistics.lower.bytes = bg_bytes_of(stored->box->lowest, sizeof stored->box->lowest);
        statistics.upper.bytes = bg_bytes_of(stored->box->highest, sizeof stored->box->highest);
    }
    statistics.has_upper = statistics.has_lower;
    return bg_predicate_judge_statistics(predicate, &statistics);
}

bg_match bg_judge_row_group(const bg_parquet_file *file, const bg_probe_plan *probe,
                            const bg_group_metadata *group, const bg_expr *predicate) {
    const bg_stored_field *leaf = probe->plan.leaf;
    if (!leaf) {
        return bg_predicate_matches(predicate, &probe->constant) ? BG_MATCH_ALL : BG_MATCH_NONE;
    }
    if (leaf != probe->plan.field) {
        return BG_MATCH_SOME;
    }
    return bg_judge_stored_statistics(file, probe, &group->chunks[leaf->column].statistics, group->row_count,
                                      predicate);
}

typedef struct bloom_filter {
    const bg_chunk_reader *chunk;
    bg_file_range bits;
    bg_window window;
} bloom_filter;

bergy_status bg_find_bloom_bits(const bg_chunk_reader *chunk, bg_window *window, bg_file_range *bits,
                                bergy_error *error) {
    const bg_parquet_file *file = chunk->file;
    const int64_t offset = chunk->metadata->bloom_filter.offset;
    BG_TRY(bg_parquet_file_fetch(
        file, (bg_file_range){offset, BG_MIN(BLOOM_HEADER_SIZE, file->input->size - offset)}, 0, window,
        error));

    const bg_bytes bytes = bg_window_from(window, offset);
    bg_thrift_reader reader = bg_thrift_reader_of(bytes);
    int32_t size = 0;
    bool is_known = true;
    for (bg_thrift_field field = {0}; bg_thrift_next(&reader, &field);) {
        if (field.id == BG_PQ_BLOOM_NUM_BYTES) {
            bg_thrift_read_i32(&reader, &field, &size);
        } else if (field.id >= BG_PQ_BLOOM_ALGORITHM && field.id <= BG_PQ_BLOOM_COMPRESSION) {
            is_known &= bg_thrift_read_choice(&reader, &field) == BG_PQ_BLOOM_ONLY_CHOICE;
        }
    }

    if (is_known && !reader.failed && size > 0 && (size_t)size % BG_BLOOM_BLOCK_SIZE == 0) {
        *bits = (bg_file_range){offset + (reader.at - bytes.data), size};
    }
    return BERGY_OK;
}

/* The hash of the stored value that converts to this one. If none does, any hash gives a right answer. */
static uint64_t hash_stored(const bg_conversion *conversion, const bg_type *type, const bg_value *value) {
    const bg_value_kind kind = bg_value_kind_of(type);
    const size_t width = conversion->from_width;
    if (kind == BG_KIND_BYTES) {
        return bg_xxh64(value->bytes.data, value->bytes.size);
    }

    uint8_t stored[BG_DECIMAL_SIZE];
    if (kind == BG_KIND_REAL && width == sizeof(float)) {
        memcpy(stored, &(float){(float)value->real}, width);
    } else if (kind == BG_KIND_REAL) {
        memcpy(stored, &value->real, width);
    } else if (conversion->kind == BG_CONVERT_BIG_ENDIAN) {
        bg_decimal_to_bytes(value->decimal, stored, width);
    } else {
        bg_store_u64(stored, (uint64_t)(kind == BG_KIND_DECIMAL ? (int64_t)value->decimal
                                                                : value->integer / conversion->multiplier));
    }
    return bg_xxh64(stored, width);
}

static bergy_status probe_value(bloom_filter *filter, const bg_type *type, const bg_value *value,
                                bool *may_hold, bergy_error *error) {
    const uint64_t hash = hash_stored(filter->chunk->conversion, type, value);
    const int64_t offset =
        filter->bits.offset + (int64_t)bg_bloom_block_offset((size_t)filter->bits.size, hash);
    BG_TRY(bg_parquet_file_fetch(filter->chunk->file, (bg_file_range){offset, BG_BLOOM_BLOCK_SIZE}, 0,
                                 &filter->window, error));
    *may_hold |= bg_bloom_block_may_contain(bg_window_from(&filter->window, offset).data, hash);
    return BERGY_OK;
}

static bergy_status probe_values(bloom_filter *filter, const bg_expr *predicate, bool *may_hold,
                                 bergy_error *error) {
    BG_TRY(bg_find_bloom_bits(filter->chunk, &filter->window, &filter->bits, error));
    *may_hold = filter->bits.size == 0;
    if (!*may_hold && predicate->value_count > MOST_BLOCK_READS) {
        BG_TRY(bg_parquet_file_fetch(filter->chunk->file, filter->bits, 0, &filter->window, error));
    }

    for (size_t i = 0; !*may_hold && i < predicate->value_count; i++) {
        const bg_value *value = &predicate->values[i];
        BG_TRY(probe_value(filter, predicate->type, value, may_hold, error));
        if (bg_type_is_floating(predicate->type) && value->real == 0) {
            BG_TRY(probe_value(filter, predicate->type, &(bg_value){.real = -0.0}, may_hold, error));
        }
    }
    return BERGY_OK;
}

/* A filter can be asked only when each value has one stored form. */
static bool has_one_stored_form(const bg_conversion *conversion, const bg_type *type) {
    return conversion->kind != BG_CONVERT_INT96 && conversion->divisor == 1 &&
           !conversion->needs_fixed_decimals && type->id != BG_BOOLEAN &&
           (type->id != BG_DECIMAL || conversion->from_width <= BG_DECIMAL_SIZE);
}

bergy_status bg_judge_bloom_filter(const bg_chunk_reader *chunk, const bg_expr *predicate, bg_match *verdict,
                                   bergy_error *error) {
    const bool is_lookup = predicate->operation == BERGY_EQUAL || predicate->operation == BERGY_IN;
    if (!is_lookup || chunk->metadata->bloom_filter.offset <= 0 ||
        !has_one_stored_form(chunk->conversion, predicate->type)) {
        return BERGY_OK;
    }

    bloom_filter filter = {.chunk = chunk};
    bool may_hold = true;
    const bergy_status status = probe_values(&filter, predicate, &may_hold, error);
    bg_held_release(&filter.window.held);
    if (status == BERGY_OK && !may_hold) {
        *verdict = BG_MATCH_NONE;
    }
    return status;
}
