/* Verifying what table metadata refers to: the lists of its snapshots, and its statistics files. */
#include "base/resources.h"
#include "base/sized.h"
#include "catalog/table.h"
#include "maintain/verify/verification.h"
#include "spec/metadata_keys.h"
#include "spec/table_properties.h"

#include <inttypes.h>

#define KEY_FILE_SIZE "file-size-in-bytes"

static bool is_wanted(const bg_verification *state, int64_t snapshot_id) {
    return !state->options.has_snapshot_id || state->options.snapshot_id == snapshot_id;
}

static bergy_status verify_snapshot(bg_verification *state, const bg_snapshot *snapshot, bg_arena *arena) {
    const char *file = snapshot->manifest_list ? snapshot->manifest_list : state->table->file;
    bg_manifest_list list = {0};
    bg_causes causes = {0};
    state->report.snapshots++;
    BG_TRY(bg_verification_go_on(state, &state->error));
    const bergy_status status =
        bg_manifest_list_read(state->storage, state->table, snapshot, arena, &list, &state->error);
    BG_TRY(bg_causes_absorb(&causes, file, status, &state->error));
    if (status != BERGY_OK) {
        return bg_verification_tell(state, file, &causes);
    }

    const bg_schema *schema = bg_metadata_find_schema(state->table, snapshot->schema_id);
    for (size_t i = 0; i < list.count; i++) {
        BG_TRY(bg_verify_manifest(state, &list.items[i], (schema ? schema : state->table->schema)->root.type));
    }
    return BERGY_OK;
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

    bg_causes causes = {0};
    state->report.statistics_files++;
    const bergy_status status = bg_verify_size(state->storage, file, size, &causes, &state->error);
    BG_TRY(bg_causes_absorb(&causes, file, status, &state->error));
    return bg_verification_tell(state, file, &causes);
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

static bergy_status read_name_mapping(bg_verification *state) {
    const char *json = bergy_properties_get(&state->table->properties, BG_PROPERTY_NAME_MAPPING);
    bg_causes causes = {0};
    const bergy_status status =
        json ? bg_name_mapping_parse(json, &state->arena, &state->name_mapping, &state->error) : BERGY_OK;
    state->name_mapping = status == BERGY_OK ? state->name_mapping : NULL;
    BG_TRY(bg_causes_absorb(&causes, state->table->file, status, &state->error));
    return bg_verification_tell(state, state->table->file, &causes);
}

static bergy_status verify_version(bg_verification *state) {
    const bergy_metadata *table = state->table;
    if (state->options.has_snapshot_id && !bg_metadata_find_snapshot(table, state->options.snapshot_id)) {
        return BG_FAIL(&state->error, BERGY_INVALID_ARGUMENT, "it has no snapshot %" PRId64,
                       state->options.snapshot_id);
    }
    BG_TRY(read_name_mapping(state));
    for (const bg_snapshot *snapshot = table->snapshots; snapshot < table->snapshots + table->snapshot_count;
         snapshot++) {
        bg_arena scratch = {0};
        const bergy_status status =
            is_wanted(state, snapshot->id) ? verify_snapshot(state, snapshot, &scratch) : BERGY_OK;
        bg_arena_release(&scratch);
        BG_TRY(status);
    }
    BG_TRY(bg_verify_batch(state));
    return verify_statistics(state);
}

static bergy_status verify_newest(bg_verification *state, bergy_table *table) {
    bg_causes causes = {0};
    BG_TRY(bg_resources_check(&state->error));
    const bergy_status status = bergy_table_refresh(table, &state->error);
    BG_TRY(status == BERGY_CORRUPT ? bg_causes_absorb(&causes, table->name, status, &state->error) : status);
    BG_TRY(bg_verification_tell(state, table->name, &causes));
    bergy_table_metadata(table, &state->table);
    return verify_version(state);
}

bergy_status bergy_table_verify(bergy_table *table, const bergy_verify_options *options,
                                bergy_verify_report *report, bergy_error *error) {
    bg_verification state = {.storage = table->storage, .caller = pthread_self()};
    bg_sized_read(&state.options, sizeof state.options, options);
    const bergy_status status = verify_newest(&state, table);

    for (size_t i = 0; i < state.batch_count; i++) {
        bg_buffer_release(&state.batch[i].causes);
    }
    bg_arena_release(&state.batch_arena);
    bg_arena_release(&state.arena);
    bg_free(state.seen);
    bergy_metadata_free(state.table);
    state.report.rows_decoded = state.rows_decoded;
    bg_sized_write(report, &state.report, sizeof state.report);

    const int64_t count = state.report.problem_count;
    if (status != BERGY_OK) {
        return BG_FAIL(error, status, "cannot verify %s: %s", table->name, state.error.message);
    }
    return count > 0
               ? BG_FAIL(error, BERGY_CORRUPT, "%s has %" PRId64 " problem%s", table->name, count, count > 1 ? "s" : "")
               : BERGY_OK;
}
