#include "base/resources.h"
#include "base/sized.h"
#include "commit/snapshot.h"
#include "spec/arrow_schema.h"
#include "spec/table_properties.h"
#include "write/write.h"

static bergy_status write_files(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                bergy_monitor monitor, bg_arena *arena, bg_written_files *written,
                                bergy_error *error) {
    const bergy_metadata *table = transaction->current;
    const bg_write_request request = {
        .storage = transaction->table->storage,
        .table_location = table->location,
        .schema = table->schema->root.type,
        .spec = table->spec,
        .properties = &table->properties,
        .identifier_field_ids = table->schema->identifier_field_ids,
        .identifier_field_count = table->schema->identifier_field_count,
        .monitor = monitor,
    };
    BG_TRY(bg_write_rows(&request, rows, arena, written, error));

    bergy_status status = BERGY_OK;
    for (size_t i = 0; i < written->count; i++) {
        if (status == BERGY_OK) {
            status = bg_transaction_track(transaction, BG_FILE_STAGED, written->files[i].path, error);
        }
        if (status != BERGY_OK) {
            bg_storage_discard(request.storage, written->files[i].path);
        }
    }
    return status;
}

static bergy_status append(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                           const bergy_write_options *options, bg_arena *arena, bergy_write_result *result,
                           bergy_error *error) {
    const char *branch = options->branch ? options->branch : BG_MAIN_BRANCH;
    BG_TRY(bg_resources_check(error));
    BG_TRY(bg_transaction_check_open(transaction, error));
    BG_TRY(bg_snapshot_check_branch(transaction->current, branch, error));
    BG_TRY(bg_partition_spec_check_writable(transaction->current->spec, error));
    if (bergy_properties_get(&transaction->current->properties, BG_PROPERTY_ENCRYPTION_KEY)) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "the table is encrypted, which is not supported");
    }

    bg_written_files written;
    BG_TRY(write_files(transaction, rows, options->monitor, arena, &written, error));
    result->files_added = (int64_t)written.count;
    for (size_t i = 0; i < written.count; i++) {
        result->rows_inserted += written.files[i].record_count;
        result->bytes_added += written.files[i].file_size;
    }

    const bg_snapshot_request request = {BG_OPERATION_APPEND, branch, options->snapshot_properties,
                                         written.files, written.count};
    return bg_snapshot_stage(transaction, &request, &result->snapshot_id, error);
}

bergy_status bergy_transaction_append(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                      const bergy_write_options *options, bergy_write_result *result,
                                      bergy_error *error) {
    bergy_write_options full_options;
    bg_sized_read(&full_options, sizeof full_options, options);
    const size_t files_before = transaction->files[BG_FILE_STAGED].count;

    bg_arena arena = {0};
    bergy_write_result full_result = {0};
    const bergy_status status = append(transaction, rows, &full_options, &arena, &full_result, error);
    bg_arena_release(&arena);
    bg_stream_release(rows);
    if (status != BERGY_OK) {
        bg_transaction_discard(transaction, BG_FILE_STAGED, files_before);
        bg_error_add_context(error, "cannot append to %s", transaction->table->name);
        return status;
    }
    bg_sized_write(result, &full_result, sizeof full_result);
    return BERGY_OK;
}

/* `begun` is the status with which the transaction was begun. */
static bergy_status append_and_commit(bergy_status begun, bergy_transaction *transaction,
                                      struct ArrowArrayStream *rows, const bergy_write_options *options,
                                      bergy_write_result *result, bergy_error *error) {
    bergy_status status = begun;
    if (status == BERGY_OK) {
        status = bergy_transaction_append(transaction, rows, options, result, error);
    }
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, error);
    }
    bg_stream_release(rows);
    bergy_transaction_free(transaction);
    return status;
}

bergy_status bergy_table_append(bergy_table *table, struct ArrowArrayStream *rows,
                                const bergy_write_options *options, bergy_write_result *result,
                                bergy_error *error) {
    bergy_transaction *transaction;
    const bergy_status begun = bergy_transaction_begin(table, &transaction, error);
    return append_and_commit(begun, transaction, rows, options, result, error);
}

static bergy_status begin_existing(bergy_catalog *catalog, const char *name, bergy_transaction **transaction,
                                   bergy_error *error) {
    bergy_table *table;
    BG_TRY(bergy_catalog_load_table(catalog, name, &table, error));
    const bergy_status status = bergy_transaction_begin(table, transaction, error);
    bergy_table_free(table);
    return status;
}

static bergy_status begin_new(bergy_catalog *catalog, const char *name, struct ArrowArrayStream *rows,
                              const bergy_table_definition *definition, bergy_transaction **transaction,
                              bergy_error *error) {
    bg_arena arena = {0};
    bg_arrow_field fields;
    const bg_type *columns = NULL;
    bergy_status status;
    if (!definition || (!definition->schema_json && !definition->arrow_schema)) {
        BG_TRY_OR_DONE(bg_stream_schema(rows, &arena, &fields, error));
        BG_TRY_OR_DONE(bg_struct_from_arrow(&fields, &arena, &columns, error));
    }
    BG_TRY_OR_DONE(bg_transaction_begin_create(catalog, name, definition, columns, true, transaction, error));
    (*transaction)->joins_twin = true;
done:
    bg_arena_release(&arena);
    return status;
}

bergy_status bergy_catalog_write(bergy_catalog *catalog, const char *name, struct ArrowArrayStream *rows,
                                 const bergy_table_definition *definition, const bergy_write_options *options,
                                 bergy_write_result *result, bergy_error *error) {
    bergy_transaction *transaction = NULL;
    bergy_status begun = begin_existing(catalog, name, &transaction, error);
    if (begun == BERGY_NO_SUCH_TABLE) {
        begun = begin_new(catalog, name, rows, definition, &transaction, error);
    }
    if (begun == BERGY_TABLE_EXISTS) {
        begun = begin_existing(catalog, name, &transaction, error);
    }
    return append_and_commit(begun, transaction, rows, options, result, error);
}
