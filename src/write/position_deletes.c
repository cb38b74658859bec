#include "base/resources.h"
#include "base/text.h"
#include "column/mask.h"
#include "format/constant.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_columns.h"
#include "write/deletes.h"
#include "write/file_set.h"
#include "write/keys.h"

#define DELETE_PREFIX "write.delete."
#define KEY_GRANULARITY DELETE_PREFIX "granularity"
#define DEFAULT_TARGET_SIZE "67108864"

enum {
    PATH_COLUMN,
    POSITION_COLUMN,
    COLUMN_COUNT,
};

typedef struct position_writer {
    bg_arena scratch;
    bergy_field fields[COLUMN_COUNT];
    bg_type columns;
    bg_arrow_field arrow;
    bg_write_settings settings;
    bg_group group;
    bg_file_set *files;
    bergy_error *error;
} position_writer;

/* The deleted rows of one data file, from a position on. */
typedef struct position_parcel {
    bg_parcel parcel;
    const position_writer *writer;
    const bg_deleted_rows *deleted;
    size_t first;
    size_t count;
} position_parcel;

bergy_status bg_delete_file_request(const bg_write_request *table, const bg_type *columns, bg_arena *arena,
                                    bg_write_request *request, bergy_error *error) {
    bergy_properties *properties = BG_NEW(arena, bergy_properties, 1);
    BG_TRY_ALLOC(properties && bg_properties_set_all(properties, arena, table->properties) &&
                     bg_properties_set(properties, arena, BG_KEY_TARGET_FILE_SIZE, DEFAULT_TARGET_SIZE),
                 error);
    for (size_t i = 0; i < table->properties->count; i++) {
        const bg_property *given = &table->properties->items[i];
        const char *rest = bg_text_after(given->key, DELETE_PREFIX);
        if (rest && (bg_text_after(rest, "parquet.") || bg_text_after(rest, "target-file-size"))) {
            const char *key = bg_arena_format(arena, "write.%s", rest);
            BG_TRY_ALLOC(key && bg_properties_set(properties, arena, key, given->value), error);
        }
    }
    *request = (bg_write_request){table->storage, table->table_location,    columns, table->spec,
                                  properties,     .monitor = table->monitor};
    return BERGY_OK;
}

bergy_status bg_deletes_are_by_partition(const bergy_properties *properties, bool *are, bergy_error *error) {
    return bg_properties_get_choice(properties, KEY_GRANULARITY, "file", "partition", are, error);
}

static size_t next_deleted(const bg_deleted_rows *deleted, size_t from) {
    return bg_mask_next(deleted->rows, from, (size_t)deleted->file->record_count);
}

static bergy_status fill_positions(bg_parcel *parcel, bergy_error *error) {
    const position_parcel *own = (position_parcel *)parcel;
    bg_column *rows = &parcel->rows;
    *rows = (bg_column){BG_LAYOUT_STRUCT, .length = own->count};
    BG_TRY(bg_column_add_children(rows, COLUMN_COUNT, error));
    const bg_value path = {.bytes = bg_bytes_of_text(own->deleted->file->path)};
    BG_TRY(bg_constant_column(&own->writer->arrow.children[PATH_COLUMN], bg_type_of(BG_STRING), &path,
                              own->count, &rows->children[PATH_COLUMN], error));

    bg_column *column = &rows->children[POSITION_COLUMN];
    *column = (bg_column){BG_LAYOUT_FIXED, sizeof(int64_t), own->count};
    int64_t *positions = bg_column_new_values(column, own->count * sizeof *positions);
    BG_TRY_ALLOC(positions, error);
    for (size_t i = 0, row = own->first; i < own->count; i++, row = next_deleted(own->deleted, row + 1)) {
        positions[i] = (int64_t)row;
    }
    return BERGY_OK;
}

static void free_positions(bg_parcel *parcel) {
    bg_free(parcel);
}

static bergy_status add_positions(position_writer *writer, bg_destination *destination,
                                  const bg_deleted_rows *deleted) {
    const size_t row_weight = strlen(deleted->file->path) + sizeof(int32_t) + sizeof(int64_t);
    const size_t end = (size_t)deleted->file->record_count;
    for (size_t row = next_deleted(deleted, 0); row < end;) {
        position_parcel *own = bg_malloc(sizeof *own);
        BG_TRY_ALLOC(own, writer->error);
        *own = (position_parcel){{.fill = fill_positions, .free = free_positions}, writer, deleted, row};
        for (; row < end && own->parcel.weight < writer->settings.parcel_size;
             row = next_deleted(deleted, row + 1)) {
            own->count++;
            own->parcel.weight += row_weight;
        }
        BG_TRY(bg_file_set_add(writer->files, destination, &own->parcel, writer->error));
    }
    return BERGY_OK;
}

static bergy_status add_all(position_writer *writer, const bg_deleted_rows *deleted, size_t count) {
    bool is_by_partition;
    BG_TRY(bg_deletes_are_by_partition(writer->settings.request.properties, &is_by_partition, writer->error));

    for (size_t next = 0; next < count;) {
        const bergy_file *leader = deleted[next].file;
        bg_destination *destination = BG_NEW(&writer->scratch, bg_destination, 1);
        BG_TRY_ALLOC(destination, writer->error);
        destination->partition = leader->partition;
        do {
            BG_TRY(add_positions(writer, destination, &deleted[next++]));
        } while (is_by_partition && next < count &&
                 bg_partition_compare(leader->spec, leader->partition, deleted[next].file->partition) == 0);
        BG_TRY(bg_file_set_close(writer->files, destination, writer->error));
        BG_TRY(bg_monitor_report(&writer->settings.request.monitor, 0, -1, writer->error));
    }
    return BERGY_OK;
}

static bergy_status set_up(position_writer *writer, const bg_write_request *table, bg_arena *arena) {
    writer->fields[PATH_COLUMN] =
        (bergy_field){BG_ID_DELETED_FILE_PATH, true, "file_path", bg_type_of(BG_STRING)};
    writer->fields[POSITION_COLUMN] = (bergy_field){BG_ID_DELETED_POSITION, true, "pos", bg_type_of(BG_LONG)};
    writer->columns = (bg_type){BG_STRUCT, .fields = writer->fields, .field_count = COLUMN_COUNT};

    bg_write_request request;
    BG_TRY(bg_partition_spec_check_writable(table->spec, writer->error));
    BG_TRY(bg_struct_to_arrow(&writer->columns, &writer->scratch, &writer->arrow, writer->error));
    BG_TRY(bg_delete_file_request(table, &writer->columns, &writer->scratch, &request, writer->error));
    BG_TRY(bg_write_settings_init(&writer->settings, &request, &writer->scratch, writer->error));
    /* Readers tell from whole bounds which data files a delete file reaches. */
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        writer->settings.metrics_modes[i] = (bg_metrics_mode){true, SIZE_MAX};
    }
    return bg_file_set_create(&writer->settings, &writer->group, arena, &writer->files, writer->error);
}

bergy_status bg_write_position_deletes(const bg_write_request *table, const bg_deleted_rows *deleted,
                                       size_t count, bg_arena *arena, bg_written_files *written,
                                       bergy_error *error) {
    position_writer writer = {.error = error};
    bergy_status status;
    BG_TRY_OR_DONE(set_up(&writer, table, arena));
    BG_TRY_OR_DONE(add_all(&writer, deleted, count));
    BG_TRY_OR_DONE(bg_file_set_finish(writer.files, written, error));
    for (size_t i = 0; i < written->count; i++) {
        written->files[i].content = BG_CONTENT_POSITION_DELETES;
        written->files[i].sort_order_id = BG_ABSENT;
    }

done:
    (void)bg_group_wait(&writer.group, NULL);
    bg_file_set_free(writer.files);
    bg_arena_release(&writer.scratch);
    return status;
}
