/* Verifying what table metadata refers to: the lists of its snapshots, and its statistics files. */
#include "base/pool.h"
#include "base/resources.h"
#include "base/sized.h"
#include "catalog/metadata_file.h"
#include "maintain/expired.h"
#include "maintain/verify/verification.h"
#include "scan/time_travel.h"
#include "spec/metadata_keys.h"
#include "spec/table_properties.h"

#include <inttypes.h>

#define KEY_FILE_SIZE "file-size-in-bytes"
#define LISTS_PER_BATCH 32

typedef struct list_check {
    bg_verification *state;
    const bg_snapshot *snapshot;
    const char *file;
    const bg_table_view *view;
    bg_arena arena;
    bg_manifest_list list;
    bg_causes causes;
} list_check;

static bool is_wanted(const bg_verification *state, int64_t snapshot_id) {
    return !state->options.has_snapshot_id || state->options.snapshot_id == snapshot_id;
}

static bergy_status find_view(bg_verification *state, const bg_snapshot *snapshot,
                              const bg_table_view **found) {
    for (*found = state->views; *found; *found = (*found)->next) {
        if ((*found)->schema_id == snapshot->schema_id) {
            return BERGY_OK;
        }
    }
    bg_table_view *view = BG_NEW(&state->arena, bg_table_view, 1);
    BG_TRY_ALLOC(view, &state->error);
    *view = (bg_table_view){snapshot->schema_id, bg_metadata_retain(state->table), .next = state->views};
    *found = state->views = view;

    const bergy_scan_options options = {sizeof options, .has_snapshot_id = true, .snapshot_id = snapshot->id};
    const bg_schema *schema;
    BG_TRY(bg_choose_snapshot(&view->table, &options, &snapshot, &schema, &state->error));
    view->columns = schema->root.type;
    return BERGY_OK;
}

static bergy_status read_list(void *context, size_t index, bergy_error *error) {
    list_check *check = (list_check *)context + index;
    bg_verification *state = check->state;
    bergy_error failure;
    BG_TRY(bg_verification_go_on(state, error));
    const bergy_status status = bg_manifest_list_read(state->storage, check->view->table, check->snapshot,
                                                      &check->arena, &check->list, &failure);
    if (status == BERGY_UNSUPPORTED) {
        return bg_error_copy(error, &failure); /* such as encryption, which is no damage */
    }
    check->list.count = status == BERGY_OK ? check->list.count : 0;
    return bg_causes_absorb(&check->causes, check->file, status, &failure, error);
}

static bergy_status verify_lists(bg_verification *state, list_check *checks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        BG_TRY(find_view(state, checks[i].snapshot, &checks[i].view));
    }
    BG_TRY(bg_parallel_requests(count, read_list, checks, &state->error));
    for (list_check *check = checks; check < checks + count; check++) {
        BG_TRY(bg_verification_tell(state, check->file, &check->causes));
        for (size_t i = 0; i < check->list.count; i++) {
            BG_TRY(bg_verify_manifest(state, &check->list.items[i], check->view));
        }
        state->report.snapshots++;
    }
    return BERGY_OK;
}

static bergy_status verify_snapshots(bg_verification *state) {
    const bergy_metadata *table = state->table;
    for (size_t next = 0; next < table->snapshot_count;) {
        list_check checks[LISTS_PER_BATCH];
        size_t count = 0;
        for (; next < table->snapshot_count && count < LISTS_PER_BATCH; next++) {
            const bg_snapshot *snapshot = &table->snapshots[next];
            checks[count] = (list_check){state, snapshot,
                                         snapshot->manifest_list ? snapshot->manifest_list : table->file};
            count += is_wanted(state, snapshot->id);
        }
        const bergy_status status = verify_lists(state, checks, count);
        for (size_t i = 0; i < count; i++) {
            bg_buffer_release(&checks[i].causes);
            bg_arena_release(&checks[i].arena);
        }
        BG_TRY(status);
    }
    return bg_verify_manifest_batch(state);
}

static bergy_status verify_statistics_file(bg_verification *state, const bg_json *described) {
    const char *file = bg_json_string(bg_json_member(described, KEY_STATISTICS_PATH));
    int64_t snapshot_id = 0;
    int64_t size = BG_SIZE_UNKNOWN;
    (void)bg_json_get_int64(described, KEY_SNAPSHOT_ID, BG_OPTIONAL, &snapshot_id, NULL);
    (void)bg_json_get_int64(described, KEY_FILE_SIZE, BG_OPTIONAL, &size, NULL);
    if (!file || !is_wanted(state, snapshot_id)) {
        return BERGY_OK;
    }

    state->report.statistics_files++;
    return bg_verify_file(state, &(bergy_file){.path = file, .file_size = size}, NULL);
}

static bergy_status verify_statistics(bg_verification *state) {
    static const char *const keys[] = {KEY_STATISTICS, KEY_PARTITION_STATISTICS};
    const char *members = state->table->other_members;
    const char *text = bg_arena_format(&state->arena, "{%s}", members ? members : "");
    const bg_json *root;
    BG_TRY_ALLOC(text, &state->error);
    BG_TRY(bg_json_parse(bg_bytes_of_text(text), &state->arena, &root, &state->error));
    for (size_t i = 0; i < BG_COUNT_OF(keys); i++) {
        const bg_json *list = bg_json_member(root, keys[i]);
        for (const bg_json *item = list ? list->first : NULL; item; item = item->next) {
            BG_TRY(verify_statistics_file(state, item));
        }
    }
    return BERGY_OK;
}

/* The handle may have read the file long ago. */
static bergy_status reread_metadata(bg_verification *state, bergy_error *error) {
    const char *json = bergy_properties_get(&state->table->properties, BG_PROPERTY_NAME_MAPPING);
    const bg_name_mapping *mapping = NULL;
    BG_TRY(json ? bg_name_mapping_parse(json, &state->arena, &mapping, error) : BERGY_OK);
    state->name_mapping = mapping;

    bergy_metadata *stored;
    BG_TRY(bg_metadata_file_read(state->storage, state->table->file, &stored, error));
    bergy_metadata_free(stored);
    return BERGY_OK;
}

static bergy_status verify_metadata(bg_verification *state) {
    bg_causes causes = {0};
    bergy_error failure;
    const bergy_status status = reread_metadata(state, &failure);
    BG_TRY(bg_causes_absorb(&causes, state->table->file, status, &failure, &state->error));
    return bg_verification_tell(state, state->table->file, &causes);
}

static bergy_status verify_newest(bg_verification *state, bergy_table *table) {
    bg_causes causes = {0};
    bergy_error failure;
    BG_TRY(bg_resources_check(&state->error));
    const bergy_status status = bergy_table_refresh(table, &failure);
    if (status != BERGY_OK && status != BERGY_CORRUPT && status != BERGY_NO_SUCH_FILE) {
        return bg_error_copy(&state->error, &failure);
    }
    if (status != BERGY_OK) {
        BG_ADD_CAUSE(&causes, "%s", failure.message);
    }
    BG_TRY(bg_verification_tell(state, table->name, &causes));

    bergy_table_metadata(table, &state->table);
    if (state->options.has_snapshot_id &&
        !bg_metadata_find_snapshot(state->table, state->options.snapshot_id)) {
        return BG_FAIL(&state->error, BERGY_INVALID_ARGUMENT, "it has no snapshot %" PRId64,
                       state->options.snapshot_id);
    }
    BG_TRY(verify_metadata(state));
    BG_TRY(verify_snapshots(state));
    BG_TRY(verify_statistics(state));
    return bg_verify_batch(state);
}

static void release(bg_verification *state) {
    bg_release_manifest_batch(state);
    for (size_t i = 0; i < state->batch_count; i++) {
        bg_buffer_release(&state->batch[i].causes);
    }
    for (const bg_table_view *view = state->views; view; view = view->next) {
        bergy_metadata_free(view->table);
    }
    bg_arena_release(&state->batch_arena);
    bg_arena_release(&state->problems.arena);
    bg_arena_release(&state->arena);
    bg_free(state->seen);
    bergy_metadata_free(state->table);
}

bergy_status bergy_table_verify(bergy_table *table, const bergy_verify_options *options,
                                bergy_verify_report *report, bergy_error *error) {
    bg_verification state = {0};
    bergy_status status;
    int starts = 0;
    do {
        release(&state);
        state = (bg_verification){.storage = table->storage, .caller = pthread_self()};
        bg_sized_read(&state.options, sizeof state.options, options);
        status = verify_newest(&state, table);
    } while (status == BERGY_OK && state.report.problem_count > 0 && ++starts < BG_MOST_STARTS &&
             bg_table_has_lost_snapshots(table, state.table));

    for (size_t i = 0; state.options.on_problem && i + 1 < state.problems.count; i += 2) {
        state.options.on_problem(state.options.context, state.problems.items[i], state.problems.items[i + 1]);
    }
    release(&state);
    state.report.rows_decoded = state.rows_decoded;
    bg_sized_write(report, &state.report, sizeof state.report);

    const int64_t count = state.report.problem_count;
    if (status != BERGY_OK) {
        return BG_FAIL(error, status, "cannot verify %s: %s", table->name, state.error.message);
    }
    return count > 0 ? BG_FAIL(error, BERGY_CHECK_FAILED, "%s has %" PRId64 " problem%s", table->name, count,
                               count > 1 ? "s" : "")
                     : BERGY_OK;
}
