/* Tasks and their results, as they go between machines. The input is a byte that chooses the kind, the
 * content of every file that a task names, and the task without its checksum. */
#include "base/crc32.h"
#include "change/job.h"
#include "fuzz/harness/files.h"
#include "fuzz/harness/rows.h"
#include "scan/files/read_parquet.h"
#include "scan/shipping/files.h"

#include <stdio.h>

#define DATA_FILE "/fuzz/data"
#define METADATA_FILE "/fuzz/v1.metadata.json"

static void run_scan(bergy_bytes task) {
    bergy_scan *scan;
    struct ArrowArrayStream rows;
    if (fuzz_accepts(bergy_task_open_scan(task, NULL, &scan, &fuzz_error))) {
        if (fuzz_accepts(bergy_scan_read(scan, &rows, &fuzz_error))) {
            fuzz_accepts(fuzz_print_stream(&rows, BERGY_TEXT_JSON_LINES));
        }
        bergy_scan_free(scan);
    }
}

/* Here the file is the table's metadata. The job takes its tag from the result. */
static void accept_result(bergy_bytes result) {
    bergy_table *table;
    bg_unpacker from;
    if (!fuzz_accepts(
            bg_envelope_open(result, BG_ENVELOPE_WRITTEN_FILES, fuzz_arena(), &from, &fuzz_error)) ||
        !fuzz_accepts(bergy_table_open(METADATA_FILE, NULL, &table, &fuzz_error))) {
        return;
    }
    bergy_transaction transaction = {.table = table, .current = table->metadata};
    bg_change change = {&transaction, .error = &fuzz_error};
    bergy_job job;
    FUZZ_REQUIRE_OK(bg_job_init(&job, &change, 1));
    (void)snprintf(job.tag, sizeof job.tag, "%s", bg_unpack_text(&from));
    if (fuzz_accepts(bergy_job_accept(&job, result, &fuzz_error))) {
        bg_buffer again = {0};
        bg_pack_files(&again, job.written[0]);
        fuzz_touch(fuzz_keep(&again));
    }
    bg_job_release(&job);
    bg_arena_release(&change.arena);
    bergy_table_free(table);
}

static void run_write(bergy_bytes task) {
    const bg_found_file found = {DATA_FILE, DATA_FILE, BG_SIZE_UNKNOWN};
    struct ArrowArrayStream rows;
    bergy_bytes result = {0};
    if (fuzz_accepts(bg_read_parquet(bg_storage_local(), &found, NULL, NULL, &rows, &fuzz_error))) {
        fuzz_accepts(bergy_task_write(task, &rows, NULL, &result, &fuzz_error));
    }
    bergy_bytes_free(&result);
}

static void run_rewrite(bergy_bytes task) {
    bergy_bytes result = {0};
    fuzz_accepts(bergy_task_rewrite(task, NULL, &result, &fuzz_error));
    bergy_bytes_free(&result);
}

void fuzz_tasks(bg_bytes input) {
    static void (*const RUNNERS[BG_ENVELOPE_KIND_COUNT])(bergy_bytes) = {run_scan, run_write, run_rewrite,
                                                                         accept_result};
    const size_t kind = fuzz_take_byte(&input) % BG_ENVELOPE_KIND_COUNT;
    fuzz_put_file("", fuzz_take_part(&input));

    const bg_bytes content = fuzz_take_rest(&input);
    bg_buffer sealed = {0};
    bg_buffer_append(&sealed, content.data, content.size);
    bg_buffer_append(&sealed, &(uint32_t){bg_crc32(0, content.data, content.size)}, sizeof(uint32_t));
    const bg_bytes task = fuzz_keep(&sealed);
    RUNNERS[kind]((bergy_bytes){task.data, task.size});
}
