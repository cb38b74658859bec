#include "spec/data_file.h"

#include "base/sized.h"

const char *bg_file_format_name(bg_file_format format) {
    static const char *const names[] = {"PARQUET", "AVRO", "ORC", "PUFFIN"};
    return names[format];
}

/* NULL for no items, so that most files allocate nothing but their path. */
static void *keep_items(const void *items, size_t count, size_t size, bg_arena *arena, bool *is_kept) {
    void *copy = count ? bg_arena_copy(arena, items, count * size) : NULL;
    *is_kept = *is_kept && (copy || !count);
    return copy;
}

bool bg_file_keep(bergy_file *file, bg_arena *arena) {
    file->path = bg_arena_text(arena, file->path);
    bool is_kept = file->path && bg_arena_keep_bytes(arena, &file->key_metadata);
    bg_value *partition =
        keep_items(file->partition, file->spec->field_count, sizeof *partition, arena, &is_kept);
    bg_column_metrics *metrics =
        keep_items(file->metrics, file->metric_count, sizeof *metrics, arena, &is_kept);
    file->split_offsets =
        keep_items(file->split_offsets, file->split_count, sizeof(int64_t), arena, &is_kept);
    file->equality_ids =
        keep_items(file->equality_ids, file->equality_id_count, sizeof(int32_t), arena, &is_kept);
    if (file->referenced_data_file) {
        file->referenced_data_file = keep_items(file->referenced_data_file,
                                                strlen(file->referenced_data_file) + 1, 1, arena, &is_kept);
    }
    file->partition = partition;
    file->metrics = metrics;

    for (size_t i = 0; is_kept && i < file->spec->field_count; i++) {
        is_kept = bg_value_keep(bg_partition_value_type(&file->spec->fields[i]), &partition[i], arena);
    }
    for (size_t i = 0; is_kept && i < file->metric_count; i++) {
        is_kept = bg_arena_keep_bytes(arena, &metrics[i].lower_bound) &&
                  bg_arena_keep_bytes(arena, &metrics[i].upper_bound);
    }
    return is_kept;
}

bool bg_file_list_add(bg_file_list *list, const bergy_file *file, bg_arena *arena) {
    bergy_file *items = bg_arena_grow(arena, list->items, list->count, sizeof *items);
    if (items) {
        items[list->count++] = *file;
        list->items = items;
    }
    return items != NULL;
}

bg_value bg_file_partition_value(const bergy_file *file, int32_t partition_field_id) {
    for (size_t i = 0; i < file->spec->field_count; i++) {
        if (bg_partition_field_key(&file->spec->fields[i]) == partition_field_id &&
            file->spec->fields[i].result_type) {
            return file->partition[i];
        }
    }
    return (bg_value){.is_null = true};
}

void bergy_file_describe(const bergy_file *file, bergy_file_info *info) {
    const bergy_file_info full = {
        .content = (int)file->content,
        .path = file->path,
        .format = bg_file_format_name(file->format),
        .spec_id = file->spec->id,
        .record_count = file->record_count,
        .file_size_in_bytes = file->file_size,
        .sequence_number = file->sequence_number,
        .sort_order_id = file->sort_order_id,
        .partition_count = file->spec->field_count,
        .statistics_count = file->metric_count,
        .first_row_id = file->first_row_id,
        .equality_ids = file->equality_ids,
        .equality_id_count = file->equality_id_count,
        .referenced_data_file = file->referenced_data_file,
        .content_offset = file->content_offset,
        .content_size_in_bytes = file->content_size,
        .split_offsets = file->split_offsets,
        .split_count = file->split_count,
    };
    bg_sized_write(info, &full, sizeof full);
}

static bergy_literal_kind literal_kind(const bg_type *type) {
    switch (type->id) {
    case BG_BOOLEAN:
        return BERGY_LITERAL_BOOLEAN;
    case BG_INT:
    case BG_LONG:
        return BERGY_LITERAL_INTEGER;
    case BG_FLOAT:
    case BG_DOUBLE:
        return BERGY_LITERAL_DOUBLE;
    case BG_DECIMAL:
        return BERGY_LITERAL_DECIMAL;
    case BG_DATE:
        return BERGY_LITERAL_DATE;
    case BG_TIME:
        return BERGY_LITERAL_TIME;
    case BG_TIMESTAMP:
    case BG_TIMESTAMPTZ:
        return BERGY_LITERAL_TIMESTAMP;
    case BG_TIMESTAMP_NS:
    case BG_TIMESTAMPTZ_NS:
        return BERGY_LITERAL_TIMESTAMP_NS;
    case BG_STRING:
        return BERGY_LITERAL_STRING;
    case BG_UUID:
        return BERGY_LITERAL_UUID;
    default:
        return BERGY_LITERAL_BINARY;
    }
}

bergy_literal bergy_file_partition_at(const bergy_file *file, size_t index,
                                      char scratch[BERGY_LITERAL_SCRATCH_SIZE]) {
    if (index >= file->spec->field_count || file->partition[index].is_null ||
        !file->spec->fields[index].result_type) {
        return (bergy_literal){BERGY_LITERAL_NULL};
    }
    return bg_value_to_literal(file->spec->fields[index].result_type, &file->partition[index], scratch);
}

bergy_literal bg_value_to_literal(const bg_type *type, const bg_value *value,
                                  char scratch[BERGY_LITERAL_SCRATCH_SIZE]) {
    bergy_literal literal = {literal_kind(type)};
    /* The scratch is large enough, so this buffer never grows. */
    bg_buffer digits = {.capacity = BERGY_LITERAL_SCRATCH_SIZE};
    digits.data = (uint8_t *)scratch;
    switch (bg_value_kind_of(type)) {
    case BG_KIND_INTEGER:
        literal.integer = value->integer;
        break;
    case BG_KIND_REAL:
        literal.real = value->real;
        break;
    case BG_KIND_DECIMAL:
        bg_append_decimal(&digits, value->decimal, type->scale);
        literal.bytes = scratch;
        literal.byte_count = digits.size;
        break;
    default:
        literal.bytes = (const char *)value->bytes.data;
        literal.byte_count = value->bytes.size;
        break;
    }
    return literal;
}

bool bergy_file_statistics_at(const bergy_file *file, size_t index, bergy_column_statistics *statistics) {
    if (index >= file->metric_count) {
        return false;
    }
    const bg_column_metrics *metrics = &file->metrics[index];
    const bergy_column_statistics full = {
        .field_id = metrics->field_id,
        .column_size = metrics->column_size,
        .value_count = metrics->value_count,
        .null_count = metrics->null_count,
        .nan_count = metrics->nan_count,
        .lower_bound = metrics->lower_bound.data,
        .lower_bound_size = metrics->lower_bound.size,
        .upper_bound = metrics->upper_bound.data,
        .upper_bound_size = metrics->upper_bound.size,
    };
    bg_sized_write(statistics, &full, sizeof full);
    return true;
}
