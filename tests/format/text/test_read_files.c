#include <bergy/bergy.h>

#include "base/alloc.h"
#include "format/codec/codec.h"
#include "storage/storage.h"
#include "support/test.h"

#include <stdio.h>

static const char CSV[] =
    "Sales\nid;name;price;day;more\n1;\"a \"\"b\"\"\";1.234,5;15/01/2026;\"[1]\"\n2;\xE9;;NA;\n";
static const char JSON[] =
    "[{\"id\":3,\"name\":\"\\u00e9\\n\",\"at\":{\"x\":[1.5,null,{}],\"\":true}},\n{\"id\":-4e2}]";

static const char *put_file(const char *folder, const char *name, bg_bytes content) {
    const char *path = bg_arena_format(test_arena(), "%s/%s", folder, name);
    assert_ok(bg_storage_write_file(bg_storage_local(), path, content, &test_error));
    return path;
}

static bergy_status count_rows(const char *location, const bergy_read_options *options, int64_t *count) {
    struct ArrowArrayStream rows;
    struct ArrowArray batch;
    BG_TRY(bergy_io_read_files(&location, 1, options, &rows, &test_error));
    bergy_status status;
    for (*count = 0; (status = bergy_stream_next(&rows, &batch, &test_error)) == BERGY_OK && batch.release;) {
        *count += batch.length;
        batch.release(&batch);
    }
    rows.release(&rows);
    return status;
}

static void count_note(void *count, const char *note) {
    *(size_t *)count += note[0] != '\0';
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const char *folder = test_folder();
    bg_buffer packed = {0};
    assert_ok(bg_compress(BG_CODEC_GZIP, BG_DEFAULT_LEVEL, bg_bytes_of_text(JSON), &packed, &test_error));
    put_file(folder, "k=1/a.csv", bg_bytes_of_text(CSV));
    put_file(folder, "k=2/b.json.gz", bg_buffer_bytes(&packed));
    bg_buffer_release(&packed);

    size_t notes = 0;
    const bergy_read_options options = {sizeof options, .on_note = count_note, .note_context = &notes};
    for (int64_t allowed = 0;; allowed++) {
        int64_t count = 0;
        bg_alloc_fail_after(allowed);
        const bergy_status status = count_rows(folder, &options, &count);
        const bool met_no_failure = bg_alloc_fail_after(-1);
        assert_true(status == BERGY_OK ? count == 4 : status == BERGY_NO_MEMORY && !met_no_failure);
        if (met_no_failure) {
            break;
        }
    }
    assert_true(notes >= 2);
}

static void damaged_text_is_read_or_refused(void **state) {
    (void)state;
    static const char BYTES[] = "\"\\,;{}[]:\n\r 0-.e\xC3\xFF";
    const char *path = put_file(test_folder(), "in", bg_bytes_of_text(""));
    uint64_t seed = 1;
    size_t refused_count = 0;
    for (size_t i = 0; i < 2000; i++) {
        const char *sample = i % 2 ? CSV : JSON;
        char text[sizeof CSV + sizeof JSON];
        const size_t size = strlen(sample) - (i % 3 ? 0 : test_random(&seed) % strlen(sample));
        memcpy(text, sample, strlen(sample) + 1);
        for (size_t changes = i % 4; changes > 0; changes--) {
            text[test_random(&seed) % size] = BYTES[test_random(&seed) % sizeof BYTES];
        }
        FILE *file = fopen(path, "wb");
        assert_true(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);

        int64_t count;
        const bergy_status status = count_rows(path, NULL, &count);
        assert_true(status == BERGY_OK || status == BERGY_INVALID_DATA);
        refused_count += status != BERGY_OK;
    }
    assert_in_range(refused_count, 500, 1900);
}

typedef struct watcher {
    bergy_progress last;
    size_t report_count;
    size_t most_reports;
} watcher;

static bool watch(void *context, const bergy_progress *progress) {
    watcher *self = context;
    assert_in_range(progress->bytes_done, self->last.bytes_done, progress->bytes_total);
    self->last = *progress;
    return ++self->report_count < self->most_reports;
}

static void progress_climbs_to_the_size_of_the_files_and_can_cancel(void **state) {
    (void)state;
    bg_buffer text = {0};
    for (int row = 0; row <= 100000; row++) {
        bg_buffer_append_text(&text, "some text, which fills the file, to several chunks\n");
    }
    const char *path = put_file(test_folder(), "in.tsv", bg_buffer_bytes(&text));
    watcher seen = {.most_reports = SIZE_MAX};
    const bergy_read_options options = {sizeof options, .delimiter = '\t', .monitor = {watch, &seen}};
    int64_t count = 0;
    assert_ok(count_rows(path, &options, &count));
    assert_int_equal(seen.last.bytes_done, text.size);
    assert_int_equal(seen.last.bytes_total, text.size);
    assert_int_equal(seen.last.rows_done, 100000);
    assert_true(seen.report_count > 10);
    bg_buffer_release(&text);

    for (size_t most = seen.report_count; most > 0; most--) {
        seen = (watcher){.most_reports = most};
        assert_fails(count_rows(path, &options, &count), BERGY_CANCELLED, "cancelled");
        assert_int_equal(seen.report_count, most);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(damaged_text_is_read_or_refused),
        cmocka_unit_test(progress_climbs_to_the_size_of_the_files_and_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
