/* Copying rows gives what reading and writing them would. The Python tests have other engines read the files.
 */
#include "write/copy.h"

#include <stdio.h>

#include "column/mask.h"
#include "column/take.h"
#include "format/parquet/read/file.h"
#include "format/parquet/read/page.h"
#include "spec/metadata_columns.h"
#include "support/batches.h"
#include "support/crafted_parquet.h"
#include "support/reading.h"
#include "support/test.h"

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define USUAL ((const char *const[]){NULL})
#define SMALL_PAGES "page-row-limit", "50", "row-group-limit", "300"
#define ID_AND_NAME                                                                                          \
    "{'id':1,'name':'id','required':true,'type':'long'},{'id':2,'name':'name','required':false,'type':'"     \
    "string'}"
#define LINEAGE                                                                                              \
    ",{'id':3,'name':'_row_id','required':false,'type':'long'},{'id':4,'name':'_last_updated_sequence_"      \
    "number','required':false,'type':'long'}"

static const bg_partition_spec UNPARTITIONED = {0};

/* `settings` are keys after "write.parquet.", each followed by its value. */
static bg_write_request request_for(const bg_type *schema, const char *const *settings) {
    bergy_properties *properties = BG_NEW(test_arena(), bergy_properties, 1);
    assert_true(bg_properties_set(properties, test_arena(), "write.metadata.metrics.default", "full"));
    for (; *settings; settings += 2) {
        const char *key = bg_arena_format(test_arena(), "write.parquet.%s", settings[0]);
        assert_true(bg_properties_set(properties, test_arena(), key, settings[1]));
    }
    return (bg_write_request){bg_storage_local(), test_folder(), schema, &UNPARTITIONED, properties};
}

static bergy_file *write_kept(const bg_write_request *request, const bg_column *rows, const uint64_t *kept) {
    uint32_t *positions = BG_NEW(test_arena(), uint32_t, rows->length);
    size_t count = 0;
    for (size_t row = 0; row < rows->length; row++) {
        positions[count] = (uint32_t)row;
        count += !kept || bg_mask_has(kept, row);
    }
    bg_column taken = {0};
    assert_ok(bg_column_take(rows, positions, count, &taken, &test_error));
    bergy_file *file = test_write_rows(request, &taken);
    bg_column_release(&taken);
    return file;
}

static bergy_file *write_random(const bg_write_request *request, size_t count, size_t variety) {
    uint64_t seed = count;
    bg_column rows = test_random_column(test_arrow_schema(request->schema), count, variety, &seed);
    bergy_file *file = test_write_rows(request, &rows);
    bg_column_release(&rows);
    return file;
}

/* NULL when it declines. */
static bergy_file *copy_kept(const bg_write_request *request, const bergy_file *file, const uint64_t *kept) {
    bg_written_files written;
    assert_ok(bg_copy_rows(request, &(bg_copy_source){file, kept}, 1, test_arena(), &written, &test_error));
    return written.count ? written.files : NULL;
}

static const char *text_of(const bergy_file *file, const bg_type *schema, const char *filter) {
    assert_non_null(file);
    return test_read_text(test_reading_of(file->path, schema, filter));
}

static bg_bytes bytes_of(const bergy_file *file) {
    bg_buffer content = {0};
    assert_ok(bg_storage_read_file(bg_storage_local(), file->path, BG_SIZE_UNKNOWN, &content, &test_error));
    const size_t size = content.size;
    return bg_bytes_of(bg_buffer_move_to_arena(&content, test_arena()), size);
}

static size_t count_files(const bg_write_request *request) {
    bergy_names names = {0};
    const char *folder = bg_arena_format(test_arena(), "%s/data", request->table_location);
    assert_ok(request->storage->list(request->storage, folder, &names, &test_error));
    const size_t count = bergy_names_count(&names);
    bg_arena_release(&names.arena);
    return count;
}

/* Drops runs of `run` rows, each with a chance of one in `rarity`. The first row stays. */
static uint64_t *random_mask(size_t count, size_t run, size_t rarity, uint64_t seed) {
    uint64_t *kept = BG_NEW(test_arena(), uint64_t, bg_mask_words(count));
    bool is_kept = true;
    for (size_t row = 0; row < count; row++) {
        is_kept = row % run ? is_kept : test_random(&seed) % rarity != 0;
        bg_mask_push(kept, row, is_kept || row == 0);
    }
    return kept;
}

static void assert_same_metrics(const bergy_file *found, const bergy_file *wanted) {
    assert_int_equal(found->record_count, wanted->record_count);
    assert_int_equal(found->file_size, bytes_of(found).size);
    assert_int_equal(found->metric_count, wanted->metric_count);
    for (size_t i = 0; i < found->metric_count; i++) {
        const bg_column_metrics *a = &found->metrics[i];
        const bg_column_metrics *b = &wanted->metrics[i];
        assert_int_equal(a->field_id, b->field_id);
        assert_int_equal(a->value_count, b->value_count);
        assert_int_equal(a->null_count, b->null_count);
        assert_int_equal(a->nan_count, b->nan_count);
        assert_true(!a->lower_bound.data == !b->lower_bound.data &&
                    bg_bytes_equal(a->lower_bound, b->lower_bound));
        assert_true(!a->upper_bound.data == !b->upper_bound.data &&
                    bg_bytes_equal(a->upper_bound, b->upper_bound));
    }
}

static void check_copy(const bg_column *rows, const bergy_file *source, const bg_write_request *request,
                       const uint64_t *kept) {
    const bergy_file *wanted = write_kept(request, rows, kept);
    const bergy_file *copied = copy_kept(request, source, kept);
    const long long first_id = ((const int64_t *)rows->children[0].values)[0];
    const char *const filters[] = {NULL, bg_arena_format(test_arena(), "id = %lld", first_id),
                                   "score > 0 and name is not null"};
    for (size_t i = 0; i < BG_COUNT_OF(filters); i++) {
        assert_string_equal(text_of(copied, request->schema, filters[i]),
                            text_of(wanted, request->schema, filters[i]));
    }
    assert_same_metrics(copied, wanted);
}

static void a_copy_has_the_rows_and_metrics_of_a_new_write(void **state) {
    (void)state;
    const char *const *const forms[] = {
        SETTINGS(SMALL_PAGES),
        SETTINGS(SMALL_PAGES, "page-version", "v2", "bloom-filter-enabled.column.id", "true"),
        SETTINGS("page-row-limit", "50", "dict-size-bytes", "400", "compression-codec", "snappy"),
    };
    const size_t count = 700;
    const uint64_t *const masks[] = {NULL, random_mask(count, 1, 200, 1), random_mask(count, 1, 2, 2),
                                     random_mask(count, 150, 2, 3), random_mask(count, 1, 1, 4)};
    const bg_type *schema = test_mixed_schema();
    for (size_t variety = 3; variety < 5000; variety *= 30) {
        uint64_t seed = variety;
        bg_column rows = test_random_column(test_arrow_schema(schema), count, variety, &seed);
        for (size_t form = 0; form < BG_COUNT_OF(forms); form++) {
            const bg_write_request same = request_for(schema, forms[form]);
            const bg_write_request other = request_for(schema, forms[(form + 1) % BG_COUNT_OF(forms)]);
            const bergy_file *source = test_write_rows(&same, &rows);
            for (size_t i = 0; i < BG_COUNT_OF(masks); i++) {
                check_copy(&rows, source, &same, masks[i]);
            }
            check_copy(&rows, source, &other, masks[form]);
        }
        bg_column_release(&rows);
    }
}

static void a_copy_of_all_rows_is_the_same_file(void **state) {
    (void)state;
    const bg_write_request request =
        request_for(test_mixed_schema(), SETTINGS(SMALL_PAGES, "bloom-filter-enabled.column.id", "true"));
    bergy_file *source = write_random(&request, 1000, 40);
    source->sort_order_id = 7;
    const bergy_file *copied = copy_kept(&request, source, NULL);
    assert_true(bg_bytes_equal(bytes_of(copied), bytes_of(source)));
    assert_int_equal(copied->split_count, 4);
    assert_memory_equal(copied->split_offsets, source->split_offsets, 4 * sizeof(int64_t));
    assert_int_equal(copied->sort_order_id, 7);
    assert_int_equal(copied->first_row_id, BG_ABSENT);
}

static void sources_follow_one_another(void **state) {
    (void)state;
    const bg_write_request request = request_for(test_mixed_schema(), SETTINGS(SMALL_PAGES));
    bergy_file *first = write_random(&request, 400, 9);
    first->sort_order_id = 7;
    const bg_copy_source sources[] = {{first}, {write_random(&request, 90, 50), random_mask(90, 1, 3, 1)}};
    bg_written_files written;
    assert_ok(bg_copy_rows(&request, sources, 2, test_arena(), &written, &test_error));

    const bergy_file *second = copy_kept(&request, sources[1].file, sources[1].kept);
    assert_string_equal(text_of(written.files, request.schema, NULL),
                        bg_arena_format(test_arena(), "%s %s", text_of(first, request.schema, NULL),
                                        text_of(second, request.schema, NULL)));
    assert_int_equal(written.files->sort_order_id, 0);

    bg_copy_survey survey;
    assert_ok(bg_copy_survey_file(&request, written.files, &survey, &test_error));
    assert_true(survey.can_copy);
    assert_int_equal(survey.row_group_count, 3);
    assert_int_equal(survey.smallest_group_size,
                     written.files->split_offsets[2] - written.files->split_offsets[1]);
}

static void columns_are_found_by_id_and_a_missing_one_is_null(void **state) {
    (void)state;
    const bg_write_request before = request_for(test_struct_of(ID_AND_NAME), SETTINGS(SMALL_PAGES));
    const bergy_file *source = write_random(&before, 5000, 20);
    const bg_write_request after =
        request_for(test_struct_of("{'id':5,'name':'id','required':false,'type':{'type':'list','element-id':"
                                   "6,'element':'int','element-required':true}},"
                                   "{'id':2,'name':'title','required':false,'type':'string'}"),
                    USUAL);
    assert_string_equal(text_of(copy_kept(&after, source, NULL), after.schema, NULL),
                        text_of(source, after.schema, NULL));
}

/* The bits of `required` are for a struct, a list in that, its element, and a field of that. */
static const bg_type *nested_schema(unsigned required) {
    const char *flags[4];
    for (size_t i = 0; i < BG_COUNT_OF(flags); i++) {
        flags[i] = required >> i & 1 ? "true" : "false";
    }
    return test_struct_of(bg_arena_format(
        test_arena(),
        "{'id':1,'name':'box','required':%s,'type':{'type':'struct','fields':["
        "{'id':2,'name':'list','required':%s,'type':{'type':'list','element-id':3,'element-required':%s,"
        "'element':{'type':'struct','fields':[{'id':4,'name':'x','required':%s,'type':'int'}]}}}]}}",
        flags[0], flags[1], flags[2], flags[3]));
}

static void a_required_field_may_become_optional_but_not_the_reverse(void **state) {
    (void)state;
    for (unsigned stored = 0; stored < 16; stored++) {
        const bg_write_request before = request_for(nested_schema(stored), USUAL);
        const bergy_file *source = write_random(&before, 200, 20);
        for (unsigned wanted = 0; wanted < 16; wanted++) {
            const bg_write_request after = request_for(nested_schema(wanted), USUAL);
            const bergy_file *copied = copy_kept(&after, source, NULL);
            if (wanted & ~stored) {
                assert_null(copied);
            } else {
                assert_string_equal(text_of(copied, after.schema, NULL),
                                    text_of(source, before.schema, NULL));
            }
        }
    }
}

static void what_cannot_be_copied_is_declined_and_leaves_nothing(void **state) {
    (void)state;
    const char *const narrow = "{'id':1,'name':'id','required':true,'type':'int'}";
    const bg_write_request before = request_for(test_struct_of(narrow), SETTINGS(SMALL_PAGES));
    bergy_file *source = write_random(&before, 1000, 20);
    const char *const others[] = {
        "{'id':1,'name':'id','required':true,'type':'long'}",
        "{'id':1,'name':'id','required':true,'type':'date'}",
        "{'id':2,'name':'id','required':true,'type':'int'}",
        "{'id':2,'name':'id','required':false,'type':'int','initial-default':4}",
    };
    for (size_t i = 0; i < BG_COUNT_OF(others); i++) {
        const bg_write_request after = request_for(test_struct_of(others[i]), USUAL);
        bg_copy_survey survey;
        assert_null(copy_kept(&after, source, NULL));
        assert_ok(bg_copy_survey_file(&after, source, &survey, &test_error));
        assert_false(survey.can_copy);
    }

    bergy_file miscounted = *source;
    miscounted.record_count--;
    bg_written_files written;
    assert_ok(bg_copy_rows(&before, (bg_copy_source[]){{source}, {&miscounted}}, 2, test_arena(), &written,
                           &test_error));
    assert_int_equal(written.count, 0);
    assert_null(copy_kept(&before, source, BG_NEW(test_arena(), uint64_t, bg_mask_words(1000))));
    assert_int_equal(count_files(&before), 1);
}

static const bg_type *lineage_schema(void) {
    const bg_type *schema = test_struct_of(ID_AND_NAME LINEAGE);
    bergy_field *fields = (bergy_field *)schema->fields;
    fields[2].id = BG_ID_ROW_ID;
    fields[3].id = BG_ID_LAST_UPDATED;
    return schema;
}

static const char *lineage_text(const bergy_file *file, int64_t first_row_id, const bg_type *schema) {
    test_reading *reading = test_reading_of(file->path, schema, NULL);
    reading->task.file.first_row_id = first_row_id;
    reading->task.file.sequence_number = file->sequence_number;
    return test_read_text(reading);
}

/* The kept words of a text. */
static const char *kept_text(const char *text, const uint64_t *kept) {
    bg_buffer result = {0};
    for (size_t row = 0; *text; row++) {
        const size_t size = strcspn(text, " ");
        if (!kept || bg_mask_has(kept, row)) {
            bg_buffer_append_format(&result, "%s%.*s", result.size ? " " : "", (int)size, text);
        }
        text += size + (text[size] == ' ');
    }
    return bg_buffer_move_to_arena(&result, test_arena());
}

static bool has_offset_index(const bergy_file *described) {
    bg_input *input = NULL;
    bg_parquet_file file = {0};
    assert_ok(
        bg_storage_local()->open(bg_storage_local(), described->path, BG_SIZE_UNKNOWN, &input, &test_error));
    assert_ok(bg_parquet_file_open(&file, input, &(bg_read_counters){0}, &test_error));
    const bool has_one = file.footer.groups[0].chunks[0].offset_index.size > 0;
    bg_parquet_file_close(&file);
    return has_one;
}

/* Of a required list of ints: its repetition levels as the bits of a byte, no empty list, and its values. */
#define LIST_PAGE(repetitions, values)                                                                       \
    {{(const uint8_t *)"\2\0\0\0\3" repetitions "\2\0\0\0\3\xff" values, 11 + sizeof(values)},               \
     (sizeof(values) - 1) / 4}

static void a_row_may_span_pages_and_then_there_is_no_page_index(void **state) {
    (void)state;
    const crafted_file crafted = {
        {{"l", BG_REPETITION_REQUIRED, 1, BG_CONVERTED_LIST + 1},
         {"list", BG_REPETITION_REPEATED},
         {"element", BG_REPETITION_REQUIRED, 2}},
        BG_PARQUET_INT32,
        .row_count = 3,
        .pages = {LIST_PAGE("\2", "\1\0\0\0\2\0\0\0"), LIST_PAGE("\1", "\3\0\0\0\4\0\0\0\5\0\0\0"),
                  LIST_PAGE("\1", "\6\0\0\0")},
    };
    const bergy_file source = {
        .path = test_craft_parquet(&crafted), .record_count = 3, .file_size = BG_SIZE_UNKNOWN};
    const bg_write_request request =
        request_for(test_struct_of("{'id':1,'name':'l','required':true,'type':{'type':'list','element-id':2,'"
                                   "element':'int','element-required':true}}"),
                    SETTINGS("compression-codec", "none"));

    for (uint64_t kept = 1; kept < 8; kept++) {
        const bergy_file *copied = copy_kept(&request, &source, &kept);
        assert_string_equal(text_of(copied, request.schema, NULL),
                            kept_text("{[1,2,3]} {[4]} {[5,6]}", &kept));
        assert_int_equal(has_offset_index(copied), kept == 2);
    }
}

static void lineage_is_stored_as_a_scan_reads_it(void **state) {
    (void)state;
    const bg_write_request request = request_for(lineage_schema(), SETTINGS(SMALL_PAGES));
    const bg_write_request without =
        request_for(test_struct_of(ID_AND_NAME), SETTINGS("row-group-limit", "4500"));
    const bg_type lineage_alone = {BG_STRUCT, .fields = request.schema->fields + 2, .field_count = 2};
    const size_t count = 5000;
    bergy_file *sources[] = {write_random(&without, count, 50), write_random(&request, count, 1000), NULL};
    sources[2] = copy_kept(&request, sources[0], NULL);

    const int64_t first_row_ids[] = {5, INT32_MAX - 9000, INT64_C(1) << 40, BG_ABSENT, BG_ROW_IDS_PENDING};
    const uint64_t *const masks[] = {NULL, random_mask(count, 1, 9, 1)};
    for (size_t i = 0; i < BG_COUNT_OF(sources); i++) {
        for (size_t j = 0; j < BG_COUNT_OF(first_row_ids) * BG_COUNT_OF(masks); j++) {
            const uint64_t *kept = masks[j % BG_COUNT_OF(masks)];
            sources[i]->sequence_number = 12;
            sources[i]->first_row_id = first_row_ids[j / BG_COUNT_OF(masks)];
            assert_string_equal(
                lineage_text(copy_kept(&request, sources[i], kept), BG_ROW_IDS_PENDING, &lineage_alone),
                kept_text(lineage_text(sources[i], sources[i]->first_row_id, &lineage_alone), kept));
        }
    }
}

static size_t integer_field_size(const uint8_t *field) {
    size_t size = 2;
    while (field[size - 1] > INT8_MAX) {
        size++;
    }
    return size;
}

/* Turns each checksum into bytes, which readers pass over, so that damage reaches the decoders. */
static void hide_checksums(const bergy_file *file, bg_bytes whole) {
    for (size_t group = 0; group < file->split_count; group++) {
        uint8_t *at = (uint8_t *)whole.data + file->split_offsets[group];
        bg_page_header header;
        for (size_t size;
             (size = bg_page_header_parse(bg_bytes_of(at, (size_t)(whole.data + whole.size - at)), &header));
             at += size + (size_t)header.stored_size) {
            uint8_t *field = at;
            for (int id = 1; id < BG_PQ_PAGE_CRC; id++) {
                field += integer_field_size(field);
            }
            field[1] = (uint8_t)(integer_field_size(field) - 2);
            field[0] += BG_THRIFT_BINARY - BG_THRIFT_I32;
            assert_true(bg_page_header_parse(bg_bytes_of(at, size), &header) && !header.has_checksum);
        }
    }
}

static void a_damaged_source_gives_an_error_or_a_file(void **state) {
    (void)state;
    const bg_write_request request = request_for(
        test_mixed_schema(), SETTINGS("page-row-limit", "9", "row-group-limit", "20", "compression-codec",
                                      "none", "bloom-filter-enabled.column.id", "true"));
    bergy_file damaged = *write_random(&request, 40, 6);
    const bg_bytes whole = bytes_of(&damaged);
    hide_checksums(&damaged, whole);
    uint64_t kept = bg_low_bits(40) - 2;
    uint64_t seed = 1;
    size_t refused = 0;

    for (size_t round = 0; round < 400; round++) {
        uint8_t *bytes = bg_arena_copy(test_arena(), whole.data, whole.size);
        bytes[test_random(&seed) % whole.size] ^= (uint8_t)(1U << test_random(&seed) % 8);
        FILE *file = fopen(damaged.path, "wb");
        assert_true(file && fwrite(bytes, whole.size, 1, file) == 1 && fclose(file) == 0);

        bg_written_files written;
        const bergy_status status = bg_copy_rows(&request, &(bg_copy_source){&damaged, &kept}, 1,
                                                 test_arena(), &written, &test_error);
        assert_true(status == BERGY_OK ||
                    (status == BERGY_CORRUPT && strstr(test_error.message, damaged.path)));
        refused += status != BERGY_OK;
        assert_int_equal(count_files(&request), 1 + written.count);
        if (written.count) {
            bg_storage_discard(request.storage, written.files->path);
        }
    }
    assert_true(refused > 0);
}

typedef struct attempt {
    bg_write_request request;
    bg_copy_source source;
} attempt;

static bergy_status try_to_copy(void *context) {
    const attempt *own = context;
    bg_arena arena = {0};
    bg_written_files written;
    const bergy_status status = bg_copy_rows(&own->request, &own->source, 1, &arena, &written, &test_error);
    assert_int_equal(written.count, status == BERGY_OK);
    if (written.count) {
        assert_int_equal(remove(written.files->path), 0);
    }
    bg_arena_release(&arena);
    return status;
}

static void a_failed_allocation_leaves_nothing(void **state) {
    (void)state;
    attempt own = {request_for(lineage_schema(),
                               SETTINGS("row-group-limit", "30", "bloom-filter-enabled.column.id", "true"))};
    own.source = (bg_copy_source){write_random(&own.request, 60, 4), &(uint64_t){bg_low_bits(33)}};
    test_each_allocation_failure(try_to_copy, &own);
    assert_int_equal(count_files(&own.request), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_has_the_rows_and_metrics_of_a_new_write),
        cmocka_unit_test(a_copy_of_all_rows_is_the_same_file),
        cmocka_unit_test(sources_follow_one_another),
        cmocka_unit_test(columns_are_found_by_id_and_a_missing_one_is_null),
        cmocka_unit_test(a_required_field_may_become_optional_but_not_the_reverse),
        cmocka_unit_test(what_cannot_be_copied_is_declined_and_leaves_nothing),
        cmocka_unit_test(a_row_may_span_pages_and_then_there_is_no_page_index),
        cmocka_unit_test(lineage_is_stored_as_a_scan_reads_it),
        cmocka_unit_test(a_damaged_source_gives_an_error_or_a_file),
        cmocka_unit_test(a_failed_allocation_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
