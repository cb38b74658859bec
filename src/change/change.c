#include "change/change.h"

#include "base/resources.h"
#include "base/sized.h"
#include "change/constraint.h"
#include "change/job.h"
#include "column/stream.h"
#include "spec/table_properties.h"

#include <stdlib.h>

bergy_status bg_change_begin(bg_change *change, bergy_transaction *transaction,
                             const bergy_write_options *options, bergy_error *error) {
    *change = (bg_change){transaction, .savepoint = bg_transaction_save(transaction), .error = error};
    bg_sized_read(&change->options, sizeof change->options, options);
    change->snapshot.branch = change->options.branch ? change->options.branch : BG_MAIN_BRANCH;
    change->snapshot.moves_no_branch = change->options.moves_no_branch;
    change->snapshot.properties = change->options.snapshot_properties;

    BG_TRY(bg_resources_check(error));
    BG_TRY(bg_transaction_check_open(transaction, error));
    BG_TRY(bg_snapshot_check_branch(transaction->current, change->snapshot.branch, error));
    if (bergy_properties_get(&transaction->current->properties, BG_PROPERTY_ENCRYPTION_KEY)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the table is encrypted, which is not supported");
    }
    return BERGY_OK;
}

static bergy_status explain_missing_file(const bg_change *change) {
    bergy_metadata *newest = bg_snapshot_find_after_expiry(change->transaction, change->snapshot.branch);
    const bool has_expired = newest;
    bergy_metadata_free(newest);
    return has_expired
               ? BG_FAIL(change->error, BERGY_COMMIT_CONFLICT,
                         "the snapshot that it reads has expired; refresh the table and run the change again")
               : BERGY_NO_SUCH_FILE;
}

bergy_status bg_change_end(bg_change *change, bergy_status status, const char *verb,
                           bergy_write_result *result) {
    status = status == BERGY_NO_SUCH_FILE ? explain_missing_file(change) : status;
    bg_arena_release(&change->arena);
    if (status == BERGY_OK) {
        bg_sized_write(result, &change->result, sizeof change->result);
    } else {
        bg_error_add_context(change->error, "cannot %s %s", verb, change->transaction->table->name);
    }
    return bg_transaction_keep_if_done(change->transaction, &change->savepoint, status);
}

bg_write_request bg_change_write_request(const bg_change *change) {
    const bergy_metadata *table = change->transaction->current;
    return (bg_write_request){
        .storage = change->transaction->table->storage,
        .table_location = table->location,
        .schema = table->schema->root.type,
        .spec = table->spec,
        .properties = &table->properties,
        .identifier_field_ids = table->schema->identifier_field_ids,
        .identifier_field_count = table->schema->identifier_field_count,
        .sort_order = table->sort_order,
        .monitor = change->options.monitor,
    };
}

bergy_status bg_change_add_files(bg_change *change, bg_written_files files) {
    for (size_t i = 0; i < files.count; i++) {
        BG_TRY_ALLOC(bg_file_list_add(&change->snapshot.added, &files.files[i], &change->arena),
                     change->error);
        change->result.files_added++;
        change->result.bytes_added += files.files[i].file_size;
    }
    return BERGY_OK;
}

bergy_status bg_change_own_files(bg_change *change, bg_written_files files) {
    bergy_transaction *transaction = change->transaction;
    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < files.count; i++) {
        if (status == BERGY_OK) {
            status = bg_transaction_track(transaction, BG_FILE_STAGED, files.files[i].path, change->error);
        }
        if (status != BERGY_OK) {
            bg_storage_discard(transaction->table->storage, files.files[i].path);
        }
    }
    return status == BERGY_OK ? bg_change_add_files(change, files) : status;
}

static bergy_status own_inserted(bg_change *change, bg_written_files written) {
    for (size_t i = 0; i < written.count; i++) {
        change->result.rows_inserted += written.files[i].record_count;
    }
    BG_TRY(bg_change_own_files(change, written));
    return bg_constraint_check_files(change, written);
}

bergy_status bg_change_insert(bg_change *change, struct ArrowArrayStream *rows) {
    const bg_write_request request = bg_change_write_request(change);
    bg_written_files written;
    BG_TRY(bg_write_rows(&request, rows, &change->arena, &written, change->error));
    BG_TRY(own_inserted(change, written));
    if (!change->options.executor) {
        return BERGY_OK;
    }
    BG_TRY(bg_write_elsewhere(change, &written));
    return own_inserted(change, written);
}

static int compare_deleted(const void *a, const void *b) {
    const bergy_file *first = ((const bg_deleted_rows *)a)->file;
    const bergy_file *second = ((const bg_deleted_rows *)b)->file;
    const int order = bg_file_compare_partitions(first, second);
    return order ? order : strcmp(first->path, second->path);
}

static bergy_status write_position_deletes(bg_change *change, const bg_deleted_rows *deleted, size_t count) {
    bg_write_request request = bg_change_write_request(change);
    for (size_t start = 0, end = 0; start < count; start = end) {
        request.spec = deleted[start].file->spec;
        while (end < count && deleted[end].file->spec == request.spec) {
            end++;
        }
        bg_written_files written;
        BG_TRY(bg_write_position_deletes(&request, deleted + start, end - start, &change->arena, &written,
                                         change->error));
        BG_TRY(bg_change_own_files(change, written));
    }
    return BERGY_OK;
}

bergy_status bg_change_write_deletes(bg_change *change, bg_deleted_rows *deleted, size_t count) {
    qsort(deleted, count, sizeof *deleted, compare_deleted);
    if (change->transaction->current->format_version < 3 || count == 0) {
        return write_position_deletes(change, deleted, count);
    }
    const bg_write_request request = bg_change_write_request(change);
    bg_written_files written;
    BG_TRY(bg_write_deletion_vectors(&request, deleted, count, &change->arena, &written, change->error));
    return bg_change_own_files(change, written);
}

bergy_status bg_change_stage(bg_change *change) {
    change->result.has_snapshot = true;
    return bg_snapshot_stage(change->transaction, &change->snapshot, &change->result.snapshot_id,
                             change->error);
}

bergy_status bg_change_stage_unless_empty(bg_change *change) {
    if (change->snapshot.added.count + change->snapshot.removed.count > 0) {
        return bg_change_stage(change);
    }
    return bg_snapshot_stage_check(change->transaction, &change->snapshot, change->error);
}

bergy_status bg_push_column(bg_writer *writer, bergy_status made, bg_column *batch, bergy_error *error) {
    if (made != BERGY_OK) {
        bg_column_release(batch);
        return made;
    }
    struct ArrowArray array;
    BG_TRY(bg_column_export(batch, &array, error));
    return bg_writer_push(writer, &array, error);
}
