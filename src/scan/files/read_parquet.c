#include "scan/files/read_parquet.h"

#include "column/stream.h"
#include "format/parquet/read/reader.h"
#include "format/text/shape.h"
#include "scan/pipeline.h"
#include "storage/handle.h"
#include "storage/router.h"

typedef struct file_source {
    bg_batch_source source;
    const bg_storage *storage;
    bg_arena arena;
    bg_arrow_field schema;
    bg_read_counters counters;
    bg_file_reader *reader; /* opened for its schema, and held until the pipeline takes it */
    bg_pipeline *pipeline;
} file_source;

static bergy_status hand_over_reader(void *context, size_t index, bg_file_reader **reader,
                                     bergy_error *error) {
    (void)index;
    (void)error;
    file_source *file = context;
    *reader = file->reader;
    file->reader = NULL;
    return BERGY_OK;
}

static bergy_status next_batch(bg_batch_source *source, bg_column *batch, bergy_error *error) {
    return bg_pipeline_next(((file_source *)source)->pipeline, batch, error);
}

static void free_source(bg_batch_source *source) {
    file_source *file = (file_source *)source;
    bg_pipeline_free(file->pipeline);
    if (file->reader) {
        file->reader->format->close(file->reader);
    }
    bg_storage_release(file->storage);
    bg_arena_release(&file->arena);
    bg_free(file);
}

void bg_respell_fields(bg_arrow_field *parent, const bg_type *known) {
    if (known->id == BG_LIST || known->id == BG_MAP) {
        for (size_t i = 0; i < BG_MIN(parent->child_count, known->field_count); i++) {
            bg_respell_fields(&parent->children[i], known->fields[i].type);
        }
        return;
    }
    for (size_t i = 0; known->id == BG_STRUCT && i < parent->child_count; i++) {
        bg_arrow_field *child = &parent->children[i];
        const bool is_in_place = i < known->field_count && strcmp(known->fields[i].name, child->name) == 0;
        const bergy_field *field =
            is_in_place ? &known->fields[i] : bg_find_field_alike(known, bg_bytes_of_text(child->name));
        if (field) {
            child->name =
                is_in_place || bg_arrow_field_has_child(parent, field->name) ? child->name : field->name;
            bg_respell_fields(child, field->type);
        }
    }
}

static bergy_status open_source(file_source *file, const bg_found_file *found, bg_read_counters *counters,
                                bergy_error *error) {
    bg_input *input = NULL;
    BG_TRY(file->storage->open(file->storage, found->location, found->size, &input, error));
    const bg_pipeline_files files = {1, file, hand_over_reader, bg_input_is_remote(input)};
    BG_TRY_IN(bg_parquet_open_plain(input, &file->arena, &file->schema, counters, &file->reader, error),
              error, "%s", found->name);
    return bg_pipeline_create(&files, -1, &file->pipeline, error);
}

bergy_status bg_read_parquet(const bg_storage *storage, const bg_found_file *found, const bg_type *known,
                             bg_read_counters *counters, struct ArrowArrayStream *stream,
                             bergy_error *error) {
    if (!found->location || !stream) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "reading a Parquet file needs a location and a stream");
    }
    file_source *file = bg_calloc(1, sizeof *file);
    BG_TRY_ALLOC(file, error);
    file->source = (bg_batch_source){.schema = &file->schema, .next = next_batch, .free = free_source};
    file->storage = bg_storage_retain(storage);

    const bergy_status status = open_source(file, found, counters ? counters : &file->counters, error);
    if (status != BERGY_OK) {
        free_source(&file->source);
        return status;
    }
    if (known) {
        bg_respell_fields(&file->schema, known);
    }
    return bg_stream_export(&file->source, stream, error);
}

bergy_status bergy_io_read_parquet_from(bergy_storage *storage, const char *location,
                                        struct ArrowArrayStream *stream, bergy_error *error) {
    const bg_found_file found = {location, location, BG_SIZE_UNKNOWN};
    if (storage) {
        return bg_read_parquet(storage->inner, &found, NULL, NULL, stream, error);
    }
    const bg_storage *own;
    BG_TRY(bg_storage_create(NULL, NULL, &own, error));
    const bergy_status status = bg_read_parquet(own, &found, NULL, NULL, stream, error);
    bg_storage_release(own);
    return status;
}

bergy_status bergy_io_read_parquet(const char *location, struct ArrowArrayStream *stream,
                                   bergy_error *error) {
    return bergy_io_read_parquet_from(NULL, location, stream, error);
}
