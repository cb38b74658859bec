#include "maintain/compact/rewrite.h"

#include "base/sized.h"
#include "commit/file_order.h"
#include "maintain/expired.h"

static bergy_status check_option_keys(const bergy_properties *options, const char *const *keys,
                                      bergy_error *error) {
    for (size_t i = 0; i < bergy_properties_count(options); i++) {
        const char *const *known = keys;
        while (*known && strcmp(*known, options->items[i].key) != 0) {
            known++;
        }
        if (*known) {
            continue;
        }

        bg_buffer list = {0};
        for (known = keys; *known; known++) {
            bg_buffer_append_format(&list, "%s%s", known == keys ? "" : ", ", *known);
        }
        bg_error_set(error, BERGY_INVALID_ARGUMENT, "there is no option '%s'; it takes %.*s",
                     options->items[i].key, (int)list.size, list.data ? (const char *)list.data : "");
        bg_buffer_release(&list);
        return BERGY_INVALID_ARGUMENT;
    }
    return BERGY_OK;
}

static bergy_status begin_at_start(const bg_rewrite *rewrite, bergy_transaction **transaction) {
    bergy_table *pinned;
    BG_TRY(bg_table_create(rewrite->table->catalog, rewrite->table->storage, rewrite->table->name,
                           bg_metadata_retain(rewrite->start), &pinned, rewrite->error));
    const bergy_status status = bergy_transaction_begin(pinned, transaction, rewrite->error);
    bergy_table_free(pinned);
    return status;
}

static bergy_status begin_change(const bg_rewrite *rewrite, bergy_transaction *transaction,
                                 bg_change *change) {
    const bergy_rewrite_options *given = &rewrite->options;
    const bergy_write_options options = {sizeof options, given->branch,
                                         .snapshot_properties = given->snapshot_properties,
                                         .monitor = given->monitor, .ignore_case = given->ignore_case};
    return bg_change_begin(change, transaction, &options, rewrite->error);
}

static bergy_status run_on_start(bg_rewrite *rewrite, bergy_transaction *transaction,
                                 bergy_status (*body)(bg_rewrite *rewrite)) {
    BG_TRY(begin_change(rewrite, transaction, &rewrite->reading));
    const char *branch = rewrite->reading.snapshot.branch;
    rewrite->head = bg_metadata_head(rewrite->start, branch);
    if (!rewrite->head && strcmp(branch, BG_MAIN_BRANCH) != 0) {
        return BG_FAIL(rewrite->error, BERGY_INVALID_ARGUMENT, "it has no branch %s", branch);
    }
    BG_TRY(bg_target_init(&rewrite->target, &rewrite->reading, BG_COMMAND_DELETE));
    return body(rewrite);
}

bergy_status bg_rewrite_run(bergy_status (*body)(bg_rewrite *rewrite), const char *const *option_keys,
                            const char *subject, bergy_table *table, const bergy_rewrite_options *options,
                            bergy_maintenance_report *report, bergy_error *error) {
    bg_rewrite rewrite = {table, .target = {&rewrite.reading}, .error = error};
    bg_sized_read(&rewrite.options, sizeof rewrite.options, options);
    bergy_transaction *transaction = NULL;
    bergy_status status;
    BG_TRY_OR_DONE(check_option_keys(rewrite.options.options, option_keys, error));
    BG_TRY_OR_DONE(bergy_table_refresh(table, error));
    bergy_table_metadata(table, &rewrite.start);
    BG_TRY_OR_DONE(begin_at_start(&rewrite, &transaction));

    status = run_on_start(&rewrite, transaction, body);
    status = bg_table_excuse_expiry(table, rewrite.start, status, error);
    bg_target_release(&rewrite.target);
    (void)bg_change_end(&rewrite.reading, BERGY_OK, "", NULL);

done:
    bergy_transaction_free(transaction);
    bergy_metadata_free(rewrite.start);
    bg_sized_write(report, &rewrite.report, sizeof rewrite.report);
    BG_TRY_IN(status, error, "cannot rewrite the %s of %s", subject, table->name);
    return BERGY_OK;
}

void bg_rewrite_count(bergy_maintenance_report *report, bg_file_list files, bool are_added) {
    int64_t *data = are_added ? &report->data_files_added : &report->data_files_removed;
    int64_t *deletes = are_added ? &report->delete_files_added : &report->delete_files_removed;
    int64_t *bytes = are_added ? &report->bytes_added : &report->bytes_removed;
    for (size_t i = 0; i < files.count; i++) {
        ++*(files.items[i].content == BG_CONTENT_DATA ? data : deletes);
        *bytes = bg_add_counts(*bytes, bg_file_stored_size(&files.items[i]));
    }
}

static bergy_status stage_change(const bg_rewrite *rewrite, bg_change *change) {
    bg_snapshot_request *snapshot = &change->snapshot;
    if (snapshot->added.count + snapshot->removed.count == 0 && !snapshot->regrouper) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < snapshot->added.count; i++) {
        snapshot->added.items[i].sequence_number = rewrite->head->sequence_number;
    }
    return bg_change_stage(change);
}

bergy_status bg_rewrite_commit(bg_rewrite *rewrite, bergy_status (*fill)(void *context, bg_change *change),
                               void *context) {
    bergy_transaction *transaction;
    BG_TRY(begin_at_start(rewrite, &transaction));

    bg_change change;
    bergy_status status = begin_change(rewrite, transaction, &change);
    change.snapshot.operation = BG_OPERATION_REPLACE;
    change.snapshot.keeps_sequence_numbers = true;
    change.snapshot.reliance = (bg_reliance){.has_read = true, .tolerates_equality_deletes = true};
    status = status == BERGY_OK ? fill(context, &change) : status;
    status = status == BERGY_OK ? stage_change(rewrite, &change) : status;

    bergy_maintenance_report report = rewrite->report;
    bg_rewrite_count(&report, change.snapshot.added, true);
    bg_rewrite_count(&report, change.snapshot.removed, false);
    (void)bg_change_end(&change, BERGY_OK, "", NULL);
    status = status == BERGY_OK ? bergy_transaction_commit(transaction, rewrite->error) : status;
    if (status == BERGY_OK) {
        rewrite->report = report;
        bg_table_advance(rewrite->table, transaction->current);
    }
    bergy_transaction_free(transaction);
    return status;
}

static bergy_status list_unneeded(bg_rewrite *rewrite, const bg_plan *plan, bg_file_list replaced,
                                  bg_file_list *dangling) {
    bg_arena *arena = &rewrite->reading.arena;
    bool *is_needed = BG_NEW(arena, bool, plan->deletes.count);
    BG_TRY_ALLOC(is_needed, rewrite->error);

    for (const bg_scan_task *task = plan->tasks; task < plan->tasks + plan->summary.files_planned; task++) {
        if (!task->deletes || bg_files_find_entry(replaced, &task->file) < replaced.count) {
            continue;
        }
        /* Runs share their ends, so each need only be followed until it meets another. */
        for (const bg_delete_run *run = task->deletes; run < task->deletes + BG_DELETE_SCOPE_COUNT; run++) {
            for (size_t i = 0; i < run->count && !is_needed[run->files[i].number]; i++) {
                is_needed[run->files[i].number] = true;
            }
        }
    }
    for (size_t i = 0; i < plan->deletes.count; i++) {
        BG_TRY_ALLOC(is_needed[i] || bg_file_list_add(dangling, &plan->deletes.files[i].file, arena),
                     rewrite->error);
    }
    return BERGY_OK;
}

bergy_status bg_rewrite_find_dangling(bg_rewrite *rewrite, bg_file_list replaced, bg_file_list *dangling) {
    bg_files_sort(replaced);
    if (!rewrite->options.filter) {
        return list_unneeded(rewrite, &rewrite->target.plan, replaced, dangling);
    }

    const bg_plan_request request = {rewrite->table->storage, rewrite->start, &rewrite->head,
                                     rewrite->head != NULL, .filter = {bg_expr_constant(true)}};
    bg_plan whole;
    BG_TRY(bg_plan_make(&request, &whole, rewrite->error));
    const bergy_status status = list_unneeded(rewrite, &whole, replaced, dangling);
    bg_arena_absorb(&rewrite->reading.arena, &whole.arena);
    return status;
}
