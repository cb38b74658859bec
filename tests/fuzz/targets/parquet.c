/* Parquet and its Thrift. The input is a byte that chooses the deed, one that chooses rows, and then as
 * fuzz_take_data_file says. */
#include "change/adopt/adoption.h"
#include "format/parquet/read/page.h"
#include "fuzz/harness/data_file.h"
#include "fuzz/harness/rows.h"
#include "scan/files/read_parquet.h"
#include "spec/arrow_schema.h"
#include "spec/term.h"
#include "write/copy.h"

enum {
    READ_AS_TABLE,
    READ_AS_PLAIN_FILE,
    WRITE_AGAIN,
    COPY_PAGES,
    ADOPT,
    DEED_COUNT,
};

FUZZ_STAND_IN(bg_page_header_parse);

/* A checksum would keep every changed page from the decoders. */
size_t stand_in_bg_page_header_parse(bg_bytes bytes, bg_page_header *header) {
    const size_t size = real_bg_page_header_parse(bytes, header);
    header->has_checksum = false;
    return size;
}

static void read_as_plain_file(const bergy_file *file) {
    const bg_found_file found = {file->path, file->path, file->file_size};
    struct ArrowArrayStream rows;
    if (fuzz_accepts(bg_read_parquet(bg_storage_local(), &found, NULL, NULL, &rows, &fuzz_error))) {
        fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_JSON_LINES));
    }
}

static bg_write_request write_request_for(const fuzz_data_file *data) {
    static bg_property items[] = {{"write.parquet.compression-codec", "uncompressed"},
                                  {"write.parquet.page-row-limit", "8"}};
    static const bergy_properties PROPERTIES = {items, BG_COUNT_OF(items)};
    return (bg_write_request){bg_storage_local(), "/fuzz/table", data->schema, data->file.spec, &PROPERTIES};
}

static void check_written(fuzz_data_file data, bg_written_files written, bg_bytes expected) {
    if (written.count == 1) {
        data.file = written.files[0];
        const fuzz_rows rows = fuzz_check_filtering(&data, true);
        FUZZ_REQUIRE(rows.is_whole && bg_bytes_equal(rows.all, expected));
    }
}

/* The new file's statistics are honest, however odd its values are. */
static void write_again(const fuzz_data_file *data, bg_bytes digests) {
    const bg_write_request request = write_request_for(data);
    struct ArrowArrayStream rows;
    bg_written_files written;
    fuzz_stream_rows(data, &rows);
    const bergy_status status = bg_write_rows(&request, &rows, fuzz_arena(), &written, &fuzz_error);
    bg_stream_release(&rows);
    if (fuzz_accepts(status)) {
        FUZZ_REQUIRE(written.count > 0 || digests.size == 0);
        check_written(*data, written, digests);
    }
}

static size_t count_leaves(const bg_type *type) {
    size_t count = type->id == BG_VARIANT ? BG_VARIANT_PART_COUNT : !bg_type_is_nested(type);
    for (size_t i = 0; i < type->field_count; i++) {
        count += count_leaves(type->fields[i].type);
    }
    return count;
}

/* Reading compares only the totals of neighbouring leaves. Where damage has moved an element from one row to
 * another in one of them, the file is read, but no part of it is sound. */
static bool has_neighbouring_leaves(const bg_type *schema) {
    return count_leaves(schema) > schema->field_count;
}

/* Of each eight rows, it keeps those that `pattern` has a bit for. */
static void copy_pages(fuzz_data_file data, bg_bytes digests, uint8_t pattern) {
    const size_t row_count = digests.size / sizeof(uint64_t);
    uint64_t *mask = BG_NEW(fuzz_arena(), uint64_t, row_count / 64 + 1);
    FUZZ_REQUIRE(mask);
    bg_buffer kept = {0};
    for (size_t row = 0; row < row_count; row++) {
        if (bg_bit(&pattern, row % 8)) {
            bg_set_bit((uint8_t *)mask, row);
            bg_buffer_append(&kept, digests.data + row * sizeof(uint64_t), sizeof(uint64_t));
        }
    }
    const bg_bytes expected = fuzz_keep(&kept);

    const bg_write_request request = write_request_for(&data);
    bg_written_files written;
    data.file.record_count = (int64_t)row_count;
    if (fuzz_accepts(bg_copy_rows(&request, &(bg_copy_source){&data.file, mask}, 1, fuzz_arena(), &written,
                                  &fuzz_error))) {
        /* A chunk that is copied whole keeps its statistics, lies included. */
        data.filter = bg_expr_constant(true);
        if (pattern == UINT8_MAX || !has_neighbouring_leaves(data.schema)) {
            check_written(data, written, expected);
        }
    }
}

/* As add_files does, into a table that `pattern` partitions by one of the columns, or by none. */
static void adopt(fuzz_data_file data, uint8_t pattern) {
    static const char *const TRANSFORMS[] = {NULL, "identity", "bucket[2]", "truncate[9]", "day", "year"};
    const char *transform = TRANSFORMS[pattern % BG_COUNT_OF(TRANSFORMS)];
    bg_partition_field field = {.field_id = BG_FIRST_PARTITION_FIELD_ID, .name = "part"};
    const bg_partition_spec spec = {0, &field, transform && data.schema->field_count > 0};
    if (spec.field_count > 0) {
        const bergy_field *column =
            &data.schema->fields[pattern / BG_COUNT_OF(TRANSFORMS) % data.schema->field_count];
        FUZZ_REQUIRE_OK(bg_transform_parse(transform, fuzz_arena(), &field.transform, &fuzz_error));
        if (!fuzz_accepts(bg_term_check(data.schema, column, &field.transform, &fuzz_error))) {
            return;
        }
        field.source_id = column->id;
        bg_partition_field_bind(&field, column->type);
    }

    bg_write_request request = write_request_for(&data);
    request.spec = &spec;
    bg_adopter adopter = {&(bergy_metadata){0}, .name_mapping = data.name_mapping};
    bergy_file file = {.path = data.file.path};
    const fuzz_rows rows = fuzz_read_rows(&data, false);
    if ((rows.is_whole || spec.field_count == 0) &&
        fuzz_accepts(
            bg_write_settings_init_columns(&adopter.settings, &request, fuzz_arena(), &fuzz_error)) &&
        fuzz_accepts(bg_struct_to_arrow(data.schema, fuzz_arena(), &adopter.output, &fuzz_error)) &&
        fuzz_accepts(bg_adopt_file(&adopter, fuzz_arena(), &file, &fuzz_error))) {
        FUZZ_REQUIRE(!rows.is_whole || (size_t)file.record_count == rows.all.size / sizeof(uint64_t));
        bg_buffer path = {0};
        bg_partition_append_path(&path, &spec, file.partition);
        fuzz_touch(fuzz_keep(&path));
        for (size_t i = 0; i < file.metric_count; i++) {
            fuzz_touch(file.metrics[i].lower_bound);
            fuzz_touch(file.metrics[i].upper_bound);
        }
    }
}

void fuzz_parquet(bg_bytes input) {
    const unsigned deed = fuzz_take_byte(&input) % DEED_COUNT;
    const uint8_t pattern = fuzz_take_byte(&input);
    fuzz_data_file data;
    if (!fuzz_take_data_file(&input, BG_FORMAT_PARQUET, &data)) {
        return;
    }
    if (deed == READ_AS_PLAIN_FILE) {
        read_as_plain_file(&data.file);
        return;
    }
    if (deed == ADOPT) {
        adopt(data, pattern);
        return;
    }
    if (deed == READ_AS_TABLE) {
        fuzz_check_filtering(&data, false);
        return;
    }

    const fuzz_rows rows = fuzz_read_rows(&data, false);
    if (rows.is_whole && deed == WRITE_AGAIN) {
        write_again(&data, rows.all);
    } else if (rows.is_whole) {
        copy_pages(data, rows.all, pattern);
    }
}
