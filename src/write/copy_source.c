#include "write/copy_source.h"

#include "format/parquet/copy/filled.h"
#include "format/parquet/copy/filtered.h"
#include "format/parquet/copy/verbatim.h"
#include "spec/metadata_columns.h"

int64_t bg_stored_group_size(const bg_group_metadata *group) {
    int64_t size = 0;
    for (size_t i = 0; i < group->chunk_count; i++) {
        size = bg_add_counts(size, group->chunks[i].pages.size);
    }
    return size;
}

/* A new row group is held whole. Another codec may make it as large as it is uncompressed. */
static bool fits_memory(const bg_write_settings *settings, const bg_group_metadata *group) {
    bg_parquet_codec codec = BG_PARQUET_UNCOMPRESSED;
    bg_codec_to_parquet(settings->options.codec, &codec);
    int64_t size = 0;
    for (const bg_chunk_metadata *chunk = group->chunks; chunk < group->chunks + group->chunk_count;
         chunk++) {
        size = bg_add_counts(size,
                             chunk->codec == (int32_t)codec ? chunk->pages.size : chunk->uncompressed_size);
    }
    return (size_t)size <= settings->row_group_memory;
}

static bergy_status check_groups(const bg_source_file *file, const bg_write_settings *settings,
                                 bergy_error *error) {
    const bg_footer *footer = &file->parquet.footer;
    int64_t row_count = 0;
    for (size_t i = 0; i < footer->group_count; i++) {
        row_count += footer->groups[i].row_count;
        if (!fits_memory(settings, &footer->groups[i])) {
            return BG_FAIL_UNCOPYABLE(error, "a row group is too large for the memory limit");
        }
    }
    return row_count == file->description->record_count
               ? BERGY_OK
               : BG_FAIL_UNCOPYABLE(error, "its manifest has another count of rows");
}

/* A column that a file lacks is not null if it has a default, or may be found in the partition. */
static bergy_status check_missing(const bg_source_file *file, const bg_write_settings *settings,
                                  bergy_error *error) {
    const bg_type *schema = settings->request.schema;
    const bg_partition_spec *spec = file->description->spec;
    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        const bg_parquet_leaf *leaf = &settings->layout.leaves[i];
        const bg_value *initial = schema->fields[leaf->steps[0].child].initial_default;
        bool has_value = initial && !initial->is_null;
        for (size_t j = 0; spec && j < spec->field_count; j++) {
            has_value |= spec->fields[j].source_id == leaf->field->id;
        }
        if (has_value && !file->leaves[i]) {
            return BG_FAIL_UNCOPYABLE(error, "it lacks a column that has a value");
        }
    }
    return BERGY_OK;
}

bergy_status bg_source_file_open(bg_source_file *file, const bg_write_settings *settings,
                                 const bergy_file *description, bergy_error *error) {
    const bg_storage *storage = settings->request.storage;
    file->description = description;
    if (description->format != BG_FORMAT_PARQUET || description->key_metadata.size > 0) {
        return BG_FAIL_UNCOPYABLE(error, "it is not plain Parquet");
    }

    bg_input *input = NULL;
    BG_TRY(storage->open(storage, description->path, description->file_size, &input, error));
    BG_TRY_IN(bg_parquet_file_open(&file->parquet, input, &file->counters, error), error, "%s",
              description->path);
    file->leaves = BG_NEW(&file->parquet.arena, const bg_stored_field *, settings->layout.leaf_count);
    BG_TRY_ALLOC(file->leaves, error);
    BG_TRY(bg_match_leaves(&settings->layout, settings->request.schema, &file->parquet.schema, file->leaves,
                           error));
    BG_TRY(check_missing(file, settings, error));
    return check_groups(file, settings, error);
}

void bg_source_file_close(bg_source_file *file) {
    bg_parquet_file_close(&file->parquet);
}

static bergy_status copy_stored(const bg_group_copy *copy, const bg_chunk_source *source,
                                bg_chunk_writer *chunk, bergy_error *error) {
    if (!source->leaf) {
        return bg_fill_with_nulls(copy->kept_count, chunk, error);
    }
    bool is_copied = false;
    BG_TRY(source->kept ? BERGY_OK : bg_copy_verbatim(source, chunk, &is_copied, error));
    return is_copied ? BERGY_OK : bg_copy_filtered(source, chunk, error);
}

/* By the rules of scan/metadata_reader.c. */
static bergy_status copy_lineage(const bg_group_copy *copy, const bg_chunk_source *source,
                                 bg_chunk_writer *chunk, bergy_error *error) {
    const bergy_file *file = copy->file->description;
    if (file->first_row_id == BG_ABSENT) {
        return bg_fill_with_nulls(copy->kept_count, chunk, error);
    }
    if (file->first_row_id == BG_ROW_IDS_PENDING ||
        (source->leaf && copy->group->chunks[source->leaf->column].statistics.null_count == 0)) {
        return copy_stored(copy, source, chunk, error);
    }

    const bg_inheritance row_ids = {(uint64_t)file->first_row_id + copy->first_position, 1};
    const bg_inheritance sequence_number = {(uint64_t)file->sequence_number, 0};
    return bg_fill_with_inherited(source, chunk->leaf->field->id == BG_ID_ROW_ID ? row_ids : sequence_number,
                                  chunk, error);
}

bergy_status bg_group_copy_fill(const bg_chunk_filler *filler, size_t leaf, bg_chunk_writer *chunk,
                                bergy_error *error) {
    const bg_group_copy *copy = (const bg_group_copy *)filler;
    const bergy_file *file = copy->file->description;
    const int32_t id = chunk->leaf->field->id;
    const bg_column_metrics *metrics = bg_file_metrics(file, id);
    const bg_chunk_source source = {&copy->file->parquet, copy->group, copy->file->leaves[leaf], copy->kept,
                                    metrics && metrics->nan_count == 0};

    const bool is_lineage = id == BG_ID_ROW_ID || id == BG_ID_LAST_UPDATED;
    BG_TRY_IN((is_lineage ? copy_lineage : copy_stored)(copy, &source, chunk, error), error,
              "%s: column '%s'", file->path, chunk->leaf->path);
    return BERGY_OK;
}
