/* Rows go from the intake, through the sorting when there is an order, or else the fan-out when the table
 * is partitioned, to the file set. */
#include "write/write.h"

#include <bergy/io.h>

#include "base/resources.h"
#include "format/write_default.h"
#include "spec/arrow_schema.h"
#include "spec/metadata.h"
#include "write/fan_out.h"
#include "write/intake.h"
#include "write/sorting.h"

struct bg_writer {
    bg_arena arena;
    bg_arena results; /* goes to the caller at the end */
    bg_write_settings settings;
    bg_arrow_field target;
    bg_import_plan plan;
    bg_group group;
    int64_t row_count;

    bg_intake intake;
    /* One of these three is used. */
    bg_sorting *sorting;
    bg_fan_out *fan_out;
    bg_destination whole_table;
    bg_file_set *files;
};

static bergy_status set_up_partitions(bg_writer *writer, const bg_partition_spec *spec, bergy_error *error) {
    BG_TRY(bg_partition_spec_check_writable(spec, error));
    if (writer->settings.order.field_count > 0) {
        return bg_sorting_create(&writer->settings, writer->files, &writer->group, &writer->results,
                                 &writer->sorting, error);
    }
    if (!bg_partition_spec_is_unpartitioned(spec)) {
        return bg_fan_out_create(&writer->settings, writer->files, &writer->group, &writer->results,
                                 &writer->fan_out, error);
    }

    bg_value *nulls = BG_NEW(&writer->results, bg_value, spec->field_count);
    BG_TRY_ALLOC(nulls, error);
    for (size_t i = 0; i < spec->field_count; i++) {
        nulls[i].is_null = true;
    }
    writer->whole_table.partition = nulls;
    return BERGY_OK;
}

bergy_status bg_write_target(const bg_type *schema, bg_arena *arena, bg_arrow_field *target,
                             bergy_error *error) {
    BG_TRY(bg_struct_to_arrow_with_defaults(schema, arena, target, error));
    target->nullable = false;
    return BERGY_OK;
}

static bergy_status set_up(bg_writer *writer, const bg_write_request *request, const bg_arrow_field *source,
                           bergy_error *error) {
    BG_TRY(bg_write_settings_init(&writer->settings, request, &writer->arena, error));
    BG_TRY(bg_write_target(request->schema, &writer->arena, &writer->target, error));
    BG_TRY(bg_import_plan_create(source, &writer->target, &writer->arena, &writer->plan, error));
    writer->intake = (bg_intake){&writer->plan, writer->settings.parcel_size};

    BG_TRY(bg_file_set_create(&writer->settings, &writer->group, &writer->results, &writer->files, error));
    return set_up_partitions(writer, request->spec, error);
}

bergy_status bg_writer_create(const bg_write_request *request, const bg_arrow_field *source,
                              bg_writer **writer, bergy_error *error) {
    bg_writer *created = bg_calloc(1, sizeof *created);
    BG_TRY_ALLOC(created, error);

    const bergy_status status = set_up(created, request, source, error);
    if (status != BERGY_OK) {
        bg_writer_free(created);
        return status;
    }
    *writer = created;
    return BERGY_OK;
}

static bergy_status send(bg_writer *writer, bg_parcel *parcel, bergy_error *error) {
    if (!parcel) {
        return BERGY_OK;
    }
    if (writer->sorting) {
        return bg_sorting_add(writer->sorting, parcel, error);
    }
    return writer->fan_out ? bg_fan_out_add(writer->fan_out, parcel, error)
                           : bg_file_set_add(writer->files, &writer->whole_table, parcel, error);
}

static bergy_status take_in(bg_writer *writer, bg_foreign *batch, bergy_error *error) {
    for (size_t start = 0; start < (size_t)batch->array.length;) {
        const size_t before = start;
        bg_parcel *full = NULL;
        BG_TRY(bg_intake_add(&writer->intake, batch, &start, &full, error));
        BG_TRY(send(writer, full, error));
        if (bg_group_has_failed(&writer->group)) {
            return bg_group_wait(&writer->group, error);
        }

        writer->row_count += (int64_t)(start - before);
        BG_TRY(bg_monitor_report(&writer->settings.request.monitor, writer->row_count, -1, error));
    }
    return BERGY_OK;
}

bergy_status bg_writer_push(bg_writer *writer, struct ArrowArray *batch, bergy_error *error) {
    bg_foreign *foreign = NULL;
    BG_TRY(bg_foreign_adopt(writer->plan.source, batch, &foreign, error));
    const bergy_status status = take_in(writer, foreign, error);
    bg_block_release(&foreign->block);
    return status;
}

static bergy_status close_destinations(bg_writer *writer, bergy_error *error) {
    if (writer->sorting) {
        return bg_sorting_finish(writer->sorting, error);
    }
    return writer->fan_out ? bg_fan_out_finish(writer->fan_out, writer->row_count, error)
                           : bg_file_set_close(writer->files, &writer->whole_table, error);
}

bergy_status bg_writer_finish(bg_writer *writer, bg_arena *arena, bg_written_files *written,
                              bergy_error *error) {
    BG_TRY(send(writer, bg_intake_take_rest(&writer->intake), error));
    BG_TRY(close_destinations(writer, error));
    BG_TRY(bg_file_set_finish(writer->files, written, error));
    for (size_t i = 0; i < written->count; i++) {
        written->files[i].sort_order_id = writer->settings.sort_order_id;
    }
    bg_arena_absorb(arena, &writer->results);
    return BERGY_OK;
}

void bg_writer_free(bg_writer *writer) {
    if (!writer) {
        return;
    }

    (void)bg_group_wait(&writer->group, NULL);
    bg_parcel *rest = bg_intake_take_rest(&writer->intake);
    if (rest) {
        bg_parcel_free(rest);
    }
    bg_file_set_free(writer->files);
    bg_fan_out_free(writer->fan_out);
    bg_sorting_free(writer->sorting);
    bg_arena_release(&writer->results);
    bg_arena_release(&writer->arena);
    bg_free(writer);
}

static bergy_status push_all(bg_writer *writer, struct ArrowArrayStream *rows, bergy_error *error) {
    for (;;) {
        struct ArrowArray batch;
        BG_TRY(bergy_stream_next(rows, &batch, error));
        if (!batch.release) {
            return BERGY_OK;
        }
        BG_TRY(bg_writer_push(writer, &batch, error));
    }
}

static bergy_status write_stream(const bg_write_request *request, const bg_arrow_field *source,
                                 struct ArrowArrayStream *rows, bg_arena *arena, bg_written_files *written,
                                 bergy_error *error) {
    bg_writer *writer = NULL;
    BG_TRY(bg_writer_create(request, source, &writer, error));

    bergy_status status = push_all(writer, rows, error);
    if (status == BERGY_OK) {
        status = bg_writer_finish(writer, arena, written, error);
    }
    bg_writer_free(writer);
    return status;
}

bergy_status bg_write_rows(const bg_write_request *request, struct ArrowArrayStream *rows, bg_arena *arena,
                           bg_written_files *written, bergy_error *error) {
    bg_arena scratch = {0};
    bg_arrow_field source;
    *written = (bg_written_files){0};

    bergy_status status = bg_stream_schema(rows, &scratch, &source, error);
    if (status == BERGY_OK) {
        status = write_stream(request, &source, rows, arena, written, error);
    }
    bg_arena_release(&scratch);
    return status;
}

static bergy_status write_plain_file(struct ArrowArrayStream *rows, const char *location, bg_arena *arena,
                                     bergy_error *error) {
    static const bg_partition_spec UNPARTITIONED = {0};
    bg_write_request request = {.storage = bg_storage_local(), .spec = &UNPARTITIONED, .only_file = location};
    if (!location) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a Parquet file needs a location");
    }

    bg_arrow_field source;
    bg_written_files written;
    BG_TRY(bg_stream_schema(rows, arena, &source, error));
    BG_TRY(bg_struct_from_arrow(&source, bg_kept_types(BG_NEWEST_FORMAT_VERSION), arena, &request.schema,
                                error));
    return write_stream(&request, &source, rows, arena, &written, error);
}

bergy_status bergy_io_write_parquet(struct ArrowArrayStream *rows, const char *location, bergy_error *error) {
    bg_arena arena = {0};
    const bergy_status status = write_plain_file(rows, location, &arena, error);
    bg_arena_release(&arena);
    bg_stream_release(rows);
    return status;
}
