#include "manifest/manifest.h"

#include "base/text.h"
#include "manifest/schemas.h"
#include "spec/table_properties.h"

#include <math.h>

#define HIGHEST_LEVEL 22
/* Version 1 requires one, and nothing reads it. */
#define UNUSED_BLOCK_SIZE (64 * BG_MIB)

typedef struct bg_partition_range {
    bool contains_null;
    bool contains_nan;
    bool has_bounds;
    bg_value lower;
    bg_value upper;
} bg_partition_range;

bergy_status bg_manifest_compression(const bergy_properties *properties, bg_avro_compression *compression,
                                     bergy_error *error) {
    static const struct {
        const char *name;
        bg_codec codec;
    } codecs[] = {{"gzip", BG_CODEC_DEFLATE},
                  {"zstd", BG_CODEC_ZSTD},
                  {"snappy", BG_CODEC_SNAPPY},
                  {"uncompressed", BG_CODEC_NONE}};

    int64_t level = BG_DEFAULT_LEVEL;
    BG_TRY(bg_properties_get_int(properties, BG_PROPERTY_MANIFEST_LEVEL, 0, HIGHEST_LEVEL, &level, error));
    const char *name = bergy_properties_get(properties, BG_PROPERTY_MANIFEST_CODEC);
    for (size_t i = 0; i < BG_COUNT_OF(codecs); i++) {
        if (!name || bg_equal_ignoring_case(bg_bytes_of_text(name), codecs[i].name)) {
            *compression = (bg_avro_compression){codecs[i].codec, (int32_t)level};
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                   "property " BG_PROPERTY_MANIFEST_CODEC
                   " is '%s', but must be gzip, zstd, snappy or uncompressed",
                   name);
}

static bergy_status open_file(bg_manifest_writer *writer, const bergy_metadata *table, bg_arena *scratch,
                              bergy_error *error) {
    bg_buffer schema = {0};
    bg_buffer fields = {0};
    bg_schema_put_json(&schema, NULL, table->schema);
    bg_partition_fields_put_json(&fields, NULL, writer->spec);
    const bg_property header[] = {
        {"schema", bg_buffer_move_to_arena(&schema, scratch)},
        {"schema-id", bg_arena_format(scratch, "%d", table->schema->id)},
        {"partition-spec", bg_buffer_move_to_arena(&fields, scratch)},
        {HEADER_SPEC_ID, bg_arena_format(scratch, "%d", writer->spec->id)},
        {HEADER_FORMAT_VERSION, bg_arena_format(scratch, "%d", table->format_version)},
        {"content", writer->manifest.holds_deletes ? "deletes" : "data"},
    };

    bg_avro_compression compression;
    BG_TRY(bg_manifest_compression(&table->properties, &compression, error));
    return bg_avro_writer_open(&writer->avro,
                               bg_manifest_schema(table->format_version, writer->spec, scratch), header,
                               BG_COUNT_OF(header) - (table->format_version == 1), compression, error);
}

bergy_status bg_manifest_writer_open(bg_manifest_writer *writer, const bergy_metadata *table,
                                     const bg_partition_spec *spec, bool holds_deletes, int64_t snapshot_id,
                                     bg_arena *arena, bergy_error *error) {
    *writer = (bg_manifest_writer){
        .arena = arena,
        .format_version = table->format_version,
        .spec = spec,
        .manifest = {.spec_id = spec->id,
                     .holds_deletes = holds_deletes,
                     .snapshot_id = snapshot_id,
                     .sequence_number = table->format_version == 1 ? 0 : BG_ABSENT,
                     .min_sequence_number = BG_ABSENT,
                     .first_row_id = BG_ABSENT},
        .ranges = BG_NEW(arena, bg_partition_range, spec->field_count),
    };
    BG_TRY_ALLOC(writer->ranges, error);
    BG_TRY(bg_partition_spec_check_writable(spec, error));

    bg_arena scratch = {0};
    const bergy_status status = open_file(writer, table, &scratch, error);
    bg_arena_release(&scratch);
    return status;
}

static void write_optional_count(bg_buffer *out, int64_t count) {
    if (bg_avro_write_presence(out, count >= 0)) {
        bg_avro_write_long(out, count);
    }
}

static void write_partition_value(bg_buffer *out, const bg_type *type, const bg_value *value) {
    if (!bg_avro_write_presence(out, !value->is_null)) {
        return;
    }

    uint8_t scratch[BG_DECIMAL_SIZE];
    const bool is_nan = bg_type_is_floating(type) && isnan(value->real);
    const bg_bytes bytes = bg_value_to_bytes(type, is_nan ? &(bg_value){.real = NAN} : value, scratch);
    if (type->id == BG_DECIMAL) {
        const size_t size = bg_decimal_size_for_precision(type->precision);
        bg_decimal_to_bytes(value->decimal, scratch, size);
        bg_buffer_append(out, scratch, size);
    } else if (type->id == BG_STRING || type->id == BG_BINARY) {
        bg_avro_write_bytes(out, bytes);
    } else if (type->id != BG_BOOLEAN && bg_value_kind_of(type) == BG_KIND_INTEGER) {
        bg_avro_write_long(out, value->integer);
    } else {
        bg_buffer_append(out, bytes.data, bytes.size);
    }
}

/* Writes the pair and returns true if the column has the count or bound at `member`. With no `out`, only
 * asks. */
static bool write_pair(bg_buffer *out, const bg_column_metrics *column, size_t member) {
    const void *at = (const uint8_t *)column + member;
    const bool is_bound = member >= offsetof(bg_column_metrics, lower_bound);
    const bool is_present = is_bound ? ((const bg_bytes *)at)->data != NULL : *(const int64_t *)at >= 0;
    if (out && is_present) {
        bg_avro_write_long(out, column->field_id);
        if (is_bound) {
            bg_avro_write_bytes(out, *(const bg_bytes *)at);
        } else {
            bg_avro_write_long(out, *(const int64_t *)at);
        }
    }
    return is_present;
}

static void write_metrics(bg_buffer *out, const bergy_file *file) {
    static const size_t members[] = {
        offsetof(bg_column_metrics, column_size), offsetof(bg_column_metrics, value_count),
        offsetof(bg_column_metrics, null_count),  offsetof(bg_column_metrics, nan_count),
        offsetof(bg_column_metrics, lower_bound), offsetof(bg_column_metrics, upper_bound),
    };
    for (size_t map = 0; map < BG_COUNT_OF(members); map++) {
        int64_t count = 0;
        for (size_t i = 0; i < file->metric_count; i++) {
            count += write_pair(NULL, &file->metrics[i], members[map]);
        }

        bg_avro_write_presence(out, true);
        if (count > 0) {
            bg_avro_write_long(out, count);
        }
        for (size_t i = 0; i < file->metric_count; i++) {
            write_pair(out, &file->metrics[i], members[map]);
        }
        bg_avro_write_long(out, 0);
    }
}

static void write_equality_ids(bg_buffer *out, const bergy_file *file) {
    if (bg_avro_write_presence(out, file->equality_id_count > 0)) {
        bg_avro_write_long(out, (int64_t)file->equality_id_count);
        for (size_t i = 0; i < file->equality_id_count; i++) {
            bg_avro_write_long(out, file->equality_ids[i]);
        }
        bg_avro_write_long(out, 0);
    }
}

/* The fields after the split offsets. */
static void write_later_fields(bg_buffer *out, int version, const bergy_file *file) {
    const bool is_vector = file->format == BG_FORMAT_PUFFIN;
    if (version > 1) {
        write_equality_ids(out, file);
    }
    write_optional_count(out, file->sort_order_id);
    if (version > 2) {
        write_optional_count(out, file->first_row_id);
    }
    if (version > 1 && bg_avro_write_presence(out, file->referenced_data_file != NULL)) {
        bg_avro_write_bytes(out, bg_bytes_of_text(file->referenced_data_file));
    }
    if (version > 2) {
        write_optional_count(out, is_vector ? file->content_offset : BG_ABSENT);
        write_optional_count(out, is_vector ? file->content_size : BG_ABSENT);
    }
}

static void write_file(bg_buffer *out, int version, const bg_partition_spec *spec, const bergy_file *file) {
    if (version > 1) {
        bg_avro_write_long(out, file->content);
    }
    bg_avro_write_bytes(out, bg_bytes_of_text(file->path));
    bg_avro_write_bytes(out, bg_bytes_of_text(bg_file_format_name(file->format)));
    for (size_t i = 0; i < spec->field_count; i++) {
        write_partition_value(out, spec->fields[i].result_type, &file->partition[i]);
    }
    bg_avro_write_long(out, file->record_count);
    bg_avro_write_long(out, file->file_size);
    if (version == 1) {
        bg_avro_write_long(out, UNUSED_BLOCK_SIZE);
    }
    write_metrics(out, file);
    bg_avro_write_optional_bytes(out, file->key_metadata);

    if (bg_avro_write_presence(out, file->split_count > 0)) {
        bg_avro_write_long(out, (int64_t)file->split_count);
        for (size_t i = 0; i < file->split_count; i++) {
            bg_avro_write_long(out, file->split_offsets[i]);
        }
        bg_avro_write_long(out, 0);
    }
    write_later_fields(out, version, file);
}

static bool widen_range(bg_partition_range *range, const bg_type *type, const bg_value *value,
                        bg_arena *arena) {
    if (value->is_null || (bg_type_is_floating(type) && isnan(value->real))) {
        *(value->is_null ? &range->contains_null : &range->contains_nan) = true;
        return true;
    }

    const bool is_lower = !range->has_bounds || bg_value_compare(type, value, &range->lower) < 0;
    const bool is_upper = !range->has_bounds || bg_value_compare(type, value, &range->upper) > 0;
    bg_value kept = *value;
    if ((is_lower || is_upper) && !bg_value_keep(type, &kept, arena)) {
        return false;
    }
    range->lower = is_lower ? kept : range->lower;
    range->upper = is_upper ? kept : range->upper;
    range->has_bounds = true;
    return true;
}

bergy_status bg_manifest_writer_add(bg_manifest_writer *writer, bg_entry_status status,
                                    const bergy_file *file, bergy_error *error) {
    bg_manifest *manifest = &writer->manifest;
    if (status != BG_ENTRY_ADDED && file->sequence_number < 0) {
        return BG_FAIL(error, BERGY_CORRUPT, "the entry of %s has no sequence number", file->path);
    }
    if (file->content != BG_CONTENT_DATA) {
        BG_TRY(
            bg_manifest_check_deletes_fit(writer->format_version, file->format == BG_FORMAT_PUFFIN, error));
    }

    bg_buffer *out = &writer->avro.records;
    bg_avro_write_long(out, status);
    bg_avro_write_presence(out, true);
    bg_avro_write_long(out, status == BG_ENTRY_EXISTING ? file->snapshot_id : manifest->snapshot_id);
    if (writer->format_version > 1) {
        write_optional_count(out, file->sequence_number);
        write_optional_count(out, file->file_sequence_number);
    }
    write_file(out, writer->format_version, writer->spec, file);

    bg_manifest_count(manifest, status, file);
    if (status != BG_ENTRY_DELETED && file->sequence_number >= 0 &&
        (manifest->min_sequence_number < 0 || file->sequence_number < manifest->min_sequence_number)) {
        manifest->min_sequence_number = file->sequence_number;
    }
    for (size_t i = 0; i < writer->spec->field_count; i++) {
        BG_TRY_ALLOC(widen_range(&writer->ranges[i], writer->spec->fields[i].result_type, &file->partition[i],
                                 writer->arena),
                     error);
    }
    return bg_avro_writer_end_record(&writer->avro, error);
}

static bool keep_bound(const bg_type *type, const bg_value *value, bg_arena *arena, bg_bytes *bound) {
    uint8_t scratch[BG_DECIMAL_SIZE];
    *bound = bg_value_to_bytes(type, value, scratch);
    bound->data = bg_arena_copy(arena, bound->data, bound->size);
    return bound->data != NULL;
}

static bergy_status summarise(bg_manifest_writer *writer, bergy_error *error) {
    bg_field_summary *summaries = BG_NEW(writer->arena, bg_field_summary, writer->spec->field_count);
    BG_TRY_ALLOC(summaries, error);
    for (size_t i = 0; i < writer->spec->field_count; i++) {
        const bg_partition_range *range = &writer->ranges[i];
        const bg_type *type = writer->spec->fields[i].result_type;
        summaries[i] = (bg_field_summary){range->contains_null, range->contains_nan};
        if (!range->has_bounds) {
            continue;
        }
        /* A summary with no bounds says "all null", so only having no summaries is safe. */
        if (type->id == BG_UUID && !bg_uuid_bounds_are_portable(range->lower.bytes, range->upper.bytes)) {
            return BERGY_OK;
        }
        BG_TRY_ALLOC(keep_bound(type, &range->lower, writer->arena, &summaries[i].lower_bound) &&
                         keep_bound(type, &range->upper, writer->arena, &summaries[i].upper_bound),
                     error);
    }
    writer->manifest.summaries = summaries;
    writer->manifest.summary_count = writer->spec->field_count;
    return BERGY_OK;
}

bergy_status bg_manifest_writer_finish(bg_manifest_writer *writer, const bg_storage *storage,
                                       const char *path, bergy_error *error) {
    BG_TRY(summarise(writer, error));
    BG_TRY(bg_avro_writer_flush(&writer->avro, error));
    writer->manifest.path = path;
    writer->manifest.length = (int64_t)writer->avro.file.size;
    return bg_storage_write_file(storage, path, bg_buffer_bytes(&writer->avro.file), error);
}

void bg_manifest_writer_release(bg_manifest_writer *writer) {
    bg_avro_writer_release(&writer->avro);
}
