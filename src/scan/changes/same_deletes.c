#include "scan/changes/same_deletes.h"

bg_new_keys bg_find_new_keys(const bg_snapshot *snapshot, const bg_plan *plan, const bg_type *columns) {
    bg_new_keys added = {columns, snapshot->sequence_number};
    for (size_t i = 0; i < plan->deletes.count; i++) {
        const bergy_file *file = &plan->deletes.files[i].file;
        if (file->content == BG_CONTENT_EQUALITY_DELETES &&
            (file->snapshot_id == snapshot->id) != (file->sequence_number == snapshot->sequence_number)) {
            added.sequence_number = BG_ABSENT;
        }
    }
    return added;
}

static bool is_below(const bg_type *type, bg_bytes upper, bg_bytes lower) {
    bg_value high;
    bg_value low;
    return upper.data && lower.data && bg_value_from_bytes(type, upper, &high) &&
           bg_value_from_bytes(type, lower, &low) && bg_value_compare(type, &high, &low) < 0;
}

/* Only the bounds of these types are sound from every writer, and in every format. */
static bool has_plain_bounds(const bg_type *type) {
    return type->id == BG_INT || type->id == BG_LONG || type->id == BG_DATE || type->id == BG_STRING;
}

static bool may_share_keys(const bg_type *columns, const bergy_file *data, const bergy_file *deletes) {
    for (size_t i = 0; i < deletes->equality_id_count; i++) {
        const int32_t id = deletes->equality_ids[i];
        const bergy_field *field = bg_type_field_toward(columns, id);
        const bg_column_metrics *rows = bg_file_metrics(data, id);
        const bg_column_metrics *keys = bg_file_metrics(deletes, id);
        if (field && has_plain_bounds(field->type) && rows && keys &&
            (rows->null_count == 0 || keys->null_count == 0) &&
            (is_below(field->type, rows->upper_bound, keys->lower_bound) ||
             is_below(field->type, keys->upper_bound, rows->lower_bound))) {
            return false;
        }
    }
    return true;
}

static bool are_same_files(bg_delete_run a, bg_delete_run b) {
    bool is_same = a.count == b.count;
    for (size_t i = 0; is_same && i < a.count; i++) {
        is_same = a.files[i].file.content_offset == b.files[i].file.content_offset &&
                  strcmp(a.files[i].file.path, b.files[i].file.path) == 0;
    }
    return is_same;
}

/* The new files end the run. The others applied before too, so equally many are the same ones. */
static bool gained_only_other_keys(const bg_new_keys *added, const bergy_file *data, bg_delete_run earlier,
                                   bg_delete_run later) {
    for (; later.count > 0 && later.files[later.count - 1].file.sequence_number == added->sequence_number;
         later.count--) {
        if (may_share_keys(added->columns, data, &later.files[later.count - 1].file)) {
            return false;
        }
    }
    return later.count == earlier.count;
}

bool bg_deletes_leave_same_rows(const bg_new_keys *added, const bg_scan_task *earlier,
                                const bg_scan_task *later) {
    const bool can_count =
        added->sequence_number >= 0 && earlier->file.sequence_number == later->file.sequence_number;
    bool is_same = true;
    for (size_t scope = 0; is_same && scope < BG_DELETE_SCOPE_COUNT; scope++) {
        const bg_delete_run before = earlier->deletes ? earlier->deletes[scope] : (bg_delete_run){0};
        const bg_delete_run after = later->deletes ? later->deletes[scope] : (bg_delete_run){0};
        is_same = can_count && scope >= BG_DELETES_PARTITION_EQUALITY
                      ? gained_only_other_keys(added, &later->file, before, after)
                      : are_same_files(before, after);
    }
    return is_same;
}
