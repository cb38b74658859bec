#include "format/parquet/write/bounds.h"

/* In code points or bytes. A bound that cannot be shortened is left out beyond the last. */
#define PAGE_BOUND_LENGTH 64
#define CHUNK_BOUND_LENGTH 256
#define MAX_BOUND_SIZE 4096

/* The bounds as they are stored. */
typedef struct stored_bounds {
    bg_value lower;
    bg_value upper;
    bool is_exact_lower;
    bool is_exact_upper;
    bg_buffer upper_bytes;
} stored_bounds;

/* False when there are none to write. The caller releases `upper_bytes` either way. */
static bool prepare(const bg_type *type, const bg_written_statistics *statistics, size_t length,
                    stored_bounds *bounds) {
    *bounds = (stored_bounds){statistics->lower, statistics->upper, true, true};
    if (!statistics->has_bounds) {
        return false;
    }

    /* Parquet's order does not tell the zeros apart, so a bound covers both. */
    if (bg_type_is_floating(type)) {
        bounds->lower.real = bounds->lower.real == 0 ? -0.0 : bounds->lower.real;
        bounds->upper.real = bounds->upper.real == 0 ? 0.0 : bounds->upper.real;
    }
    if (bg_value_kind_of(type) != BG_KIND_BYTES) {
        return true;
    }

    bounds->lower.bytes = bg_shorten_lower_bound(type, statistics->lower.bytes, length);
    if (bg_shorten_upper_bound(type, statistics->upper.bytes, length, &bounds->upper_bytes) &&
        !bounds->upper_bytes.failed) {
        bounds->upper.bytes = bg_buffer_bytes(&bounds->upper_bytes);
    }
    bounds->is_exact_lower = bounds->lower.bytes.size == statistics->lower.bytes.size;
    bounds->is_exact_upper = bg_bytes_equal(bounds->upper.bytes, statistics->upper.bytes);
    return bounds->lower.bytes.size <= MAX_BOUND_SIZE && bounds->upper.bytes.size <= MAX_BOUND_SIZE;
}

/* Iceberg's single-value form is Parquet's too, but for decimals. */
static bg_bytes plain_bytes(const bg_parquet_leaf *leaf, const bg_value *value,
                            uint8_t scratch[BG_DECIMAL_SIZE]) {
    if (leaf->field->type->id != BG_DECIMAL) {
        return bg_value_to_bytes(leaf->field->type, value, scratch);
    }
    if (leaf->physical_type == BG_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        bg_decimal_to_bytes(value->decimal, scratch, leaf->width);
    } else {
        bg_store_u64(scratch, (uint64_t)value->decimal);
    }
    return bg_bytes_of(scratch, leaf->width);
}

void bg_put_statistics(bg_thrift_writer *writer, int id, const bg_parquet_leaf *leaf,
                       const bg_written_statistics *statistics) {
    uint8_t scratch[BG_DECIMAL_SIZE];
    stored_bounds bounds;
    bool has_bounds = prepare(leaf->field->type, statistics, CHUNK_BOUND_LENGTH, &bounds);
    if (has_bounds && leaf->field->type->id == BG_UUID) {
        /* Java would judge the row group in its own order, and skip rows that match. */
        has_bounds = bg_uuid_bounds_are_portable(bounds.lower.bytes, bounds.upper.bytes);
    }

    bg_thrift_writer fields = bg_thrift_put_struct(writer, id);
    bg_thrift_put_i64(&fields, BG_PQ_STATISTICS_NULL_COUNT, statistics->null_count);
    if (has_bounds) {
        bg_thrift_put_bytes(&fields, BG_PQ_STATISTICS_MAX_VALUE, plain_bytes(leaf, &bounds.upper, scratch));
        bg_thrift_put_bytes(&fields, BG_PQ_STATISTICS_MIN_VALUE, plain_bytes(leaf, &bounds.lower, scratch));
        bg_thrift_put_bool(&fields, BG_PQ_STATISTICS_IS_MAX_VALUE_EXACT, bounds.is_exact_upper);
        bg_thrift_put_bool(&fields, BG_PQ_STATISTICS_IS_MIN_VALUE_EXACT, bounds.is_exact_lower);
    }
    if (bg_type_is_floating(leaf->field->type)) {
        bg_thrift_put_i64(&fields, BG_PQ_STATISTICS_NAN_COUNT, statistics->nan_count);
    }
    bg_thrift_end(&fields);

    writer->to->failed |= bounds.upper_bytes.failed;
    bg_buffer_release(&bounds.upper_bytes);
}

static void put_box(bg_thrift_writer *writer, const bg_extent *extent, const bg_box *plane) {
    bg_thrift_writer box = bg_thrift_put_struct(writer, BG_PQ_GEOSPATIAL_BBOX);
    for (int axis = 0; axis < BG_AXIS_COUNT; axis++) {
        if (extent->has_axis[axis]) {
            bg_thrift_put_double(&box, BG_PQ_BOX_XMIN + 2 * axis,
                                 (axis < BG_AXIS_Z ? plane->lowest : extent->lowest)[axis]);
            bg_thrift_put_double(&box, BG_PQ_BOX_XMIN + 2 * axis + 1,
                                 (axis < BG_AXIS_Z ? plane->highest : extent->highest)[axis]);
        }
    }
    bg_thrift_end(&box);
}

void bg_put_extent(bg_thrift_writer *writer, int id, const bg_extent *extent) {
    if (extent->kinds == 0) {
        return;
    }

    bg_thrift_writer fields = bg_thrift_put_struct(writer, id);
    bg_box box;
    if (bg_extent_box(extent, &box)) {
        put_box(&fields, extent, &box);
    }
    bg_thrift_put_list(&fields, BG_PQ_GEOSPATIAL_TYPES, BG_THRIFT_I32,
                       (size_t)__builtin_popcount(extent->kinds));
    for (unsigned bit = 0; bit < BG_SHAPE_KIND_COUNT; bit++) {
        if (extent->kinds >> bit & 1) {
            bg_thrift_append_integer(fields.to, bg_shape_kind_code(bit));
        }
    }
    bg_thrift_end(&fields);
}

static bool follow_order(bg_column_index_builder *index, const bg_type *type, const stored_bounds *bounds) {
    if (index->previous.has_bounds) {
        const int lower_order = bg_value_compare(type, &bounds->lower, &index->previous.lower);
        const int upper_order = bg_value_compare(type, &bounds->upper, &index->previous.upper);
        index->has_risen |= lower_order > 0 || upper_order > 0;
        index->has_fallen |= lower_order < 0 || upper_order < 0;
    }
    index->previous.has_bounds = false;
    return bg_statistics_widen(&index->previous, type, &bounds->lower, &bounds->upper);
}

bergy_status bg_column_index_add_page(bg_column_index_builder *index, const bg_parquet_leaf *leaf,
                                      const bg_written_statistics *page, bergy_error *error) {
    const bg_bytes nothing = {0};
    const bool is_null_page = page->null_count == page->value_count;
    uint8_t scratch[BG_DECIMAL_SIZE];
    stored_bounds bounds;
    const bool has_bounds = prepare(leaf->field->type, page, PAGE_BOUND_LENGTH, &bounds);

    index->page_count++;
    index->is_impossible |= !has_bounds && !is_null_page;
    bg_thrift_append_bool(&index->null_pages, is_null_page);
    bg_thrift_append_bytes(&index->lower_bounds,
                           has_bounds ? plain_bytes(leaf, &bounds.lower, scratch) : nothing);
    bg_thrift_append_bytes(&index->upper_bounds,
                           has_bounds ? plain_bytes(leaf, &bounds.upper, scratch) : nothing);
    bg_thrift_append_integer(&index->null_counts, page->null_count);
    if (bg_type_is_floating(leaf->field->type)) {
        bg_thrift_append_integer(&index->nan_counts, page->nan_count);
    }

    const bool is_added =
        !bounds.upper_bytes.failed && (!has_bounds || follow_order(index, leaf->field->type, &bounds));
    bg_buffer_release(&bounds.upper_bytes);
    return is_added ? BERGY_OK : BG_FAIL_MEMORY(error);
}

static void put_items(bg_thrift_writer *writer, int id, bg_thrift_type type, size_t count,
                      const bg_buffer *items) {
    bg_thrift_put_list(writer, id, type, count);
    bg_buffer_append(writer->to, items->data, items->size);
    writer->to->failed |= items->failed;
}

void bg_column_index_append(const bg_column_index_builder *index, const bg_parquet_leaf *leaf,
                            bg_buffer *to) {
    if (index->is_impossible || !leaf->has_statistics) {
        return;
    }
    if (index->page_count == 0) {
        bg_buffer_append(to, index->copied.data, index->copied.size);
        return;
    }

    const bg_boundary_order fallen_order = index->has_risen ? BG_BOUNDARY_UNORDERED : BG_BOUNDARY_DESCENDING;
    const size_t count = index->page_count;
    bg_thrift_writer writer = {to};
    put_items(&writer, BG_PQ_COLUMN_INDEX_NULL_PAGES, BG_THRIFT_TRUE, count, &index->null_pages);
    put_items(&writer, BG_PQ_COLUMN_INDEX_MIN_VALUES, BG_THRIFT_BINARY, count, &index->lower_bounds);
    put_items(&writer, BG_PQ_COLUMN_INDEX_MAX_VALUES, BG_THRIFT_BINARY, count, &index->upper_bounds);
    bg_thrift_put_i32(&writer, BG_PQ_COLUMN_INDEX_BOUNDARY_ORDER,
                      index->has_fallen ? fallen_order : BG_BOUNDARY_ASCENDING);
    put_items(&writer, BG_PQ_COLUMN_INDEX_NULL_COUNTS, BG_THRIFT_I64, count, &index->null_counts);
    if (bg_type_is_floating(leaf->field->type)) {
        put_items(&writer, BG_PQ_COLUMN_INDEX_NAN_COUNTS, BG_THRIFT_I64, count, &index->nan_counts);
    }
    bg_thrift_end(&writer);
}

void bg_column_index_builder_release(bg_column_index_builder *index) {
    bg_statistics_release(&index->previous);
    bg_buffer_release(&index->null_pages);
    bg_buffer_release(&index->lower_bounds);
    bg_buffer_release(&index->upper_bounds);
    bg_buffer_release(&index->null_counts);
    bg_buffer_release(&index->nan_counts);
    bg_buffer_release(&index->copied);
}
