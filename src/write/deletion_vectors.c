/* A Puffin file is its magic bytes, the blobs, and a footer of JSON that lists them. */
#include "base/clock.h"
#include "base/json.h"
#include "column/mask.h"
#include "format/puffin/deletion_vector.h"
#include "spec/metadata_columns.h"
#include "write/deletes.h"
#include "write/settings.h"

#include <inttypes.h>

#define MAGIC "PFA1"
#define PIECE_SIZE BG_MIB

static void put_blob(bg_buffer *out, const bergy_file *vector) {
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, "type", "deletion-vector-v1");
    bg_json_open(out, "fields", '[');
    bg_json_put_int(out, NULL, BG_ID_POSITION);
    bg_json_close(out, ']');
    bg_json_put_int(out, "snapshot-id", BG_ABSENT);
    bg_json_put_int(out, "sequence-number", BG_ABSENT);
    bg_json_put_int(out, "offset", vector->content_offset);
    bg_json_put_int(out, "length", vector->content_size);
    bg_json_open(out, "properties", '{');
    bg_json_put_text(out, "referenced-data-file", vector->referenced_data_file);
    bg_json_begin_value(out, "cardinality");
    bg_buffer_append_format(out, "\"%" PRId64 "\"", vector->record_count);
    bg_json_close(out, '}');
    bg_json_close(out, '}');
}

static void append_footer(bg_buffer *out, bg_written_files vectors) {
    bg_buffer json = {0};
    bg_json_open(&json, NULL, '{');
    bg_json_open(&json, "blobs", '[');
    for (size_t i = 0; i < vectors.count; i++) {
        put_blob(&json, &vectors.files[i]);
    }
    bg_json_close(&json, ']');
    bg_json_open(&json, "properties", '{');
    bg_json_begin_value(&json, "created-by");
    bg_buffer_append_format(&json, "\"Bergy %s\"", bergy_runtime_version());
    bg_json_close(&json, '}');
    bg_json_close(&json, '}');

    const uint32_t size_and_flags[] = {(uint32_t)json.size, 0};
    bg_buffer_append_text(out, MAGIC);
    bg_buffer_append(out, json.data, json.size);
    bg_buffer_append(out, size_and_flags, sizeof size_and_flags);
    bg_buffer_append_text(out, MAGIC);
    out->failed |= json.failed;
    bg_buffer_release(&json);
}

static bergy_status flush(bg_output *output, bg_buffer *pending, bergy_error *error) {
    BG_TRY(bg_buffer_check(pending, error));
    const size_t size = pending->size;
    pending->size = 0;
    return bg_output_write(output, pending->data, size, error);
}

static bergy_status write_content(bg_output *output, const char *location, const bg_deleted_rows *deleted,
                                  bg_written_files vectors, bg_buffer *pending, bergy_error *error) {
    bg_buffer_append_text(pending, MAGIC);
    for (size_t i = 0; i < vectors.count; i++) {
        const bergy_file *data = deleted[i].file;
        const size_t start = pending->size;
        bg_deletion_vector_append(pending, deleted[i].rows, (size_t)data->record_count);
        vectors.files[i] = (bergy_file){
            BG_CONTENT_POSITION_DELETES,
            BG_FORMAT_PUFFIN,
            location,
            data->spec,
            data->partition,
            .record_count = (int64_t)bg_mask_count(deleted[i].rows, (size_t)data->record_count),
            .sort_order_id = BG_ABSENT,
            .referenced_data_file = data->path,
            .content_offset = output->size + (int64_t)start,
            .content_size = (int64_t)(pending->size - start),
        };
        if (pending->size >= PIECE_SIZE) {
            BG_TRY(flush(output, pending, error));
        }
    }

    append_footer(pending, vectors);
    BG_TRY(flush(output, pending, error));
    for (size_t i = 0; i < vectors.count; i++) {
        vectors.files[i].file_size = output->size;
    }
    return BERGY_OK;
}

static bergy_status choose_location(const bg_write_request *table, bg_arena *arena, const char **location,
                                    bergy_error *error) {
    bg_write_settings settings;
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_write_settings_init(&settings, table, arena, error));
    BG_TRY(bg_random_uuid(uuid, error));
    const char *name = bg_arena_format(arena, "%s-deletes.puffin", uuid);
    *location = name ? bg_file_layout_locate(&settings.file_layout, NULL, NULL, name, arena) : NULL;
    BG_TRY_ALLOC(*location, error);
    return BERGY_OK;
}

bergy_status bg_write_deletion_vectors(const bg_write_request *table, const bg_deleted_rows *deleted,
                                       size_t count, bg_arena *arena, bg_written_files *written,
                                       bergy_error *error) {
    const char *location;
    *written = (bg_written_files){BG_NEW(arena, bergy_file, count), count};
    BG_TRY_ALLOC(written->files, error);
    BG_TRY(choose_location(table, arena, &location, error));

    bg_output *output = NULL;
    bg_buffer pending = {0};
    BG_TRY(table->storage->create(table->storage, location, BG_CREATE_NEW, &output, error));
    bergy_status status = write_content(output, location, deleted, *written, &pending, error);
    if (status == BERGY_OK) {
        status = bg_output_finish(&output, error);
    }
    bg_output_abandon(&output);
    bg_buffer_release(&pending);
    return status;
}
