#include "change/change.h"
#include "spec/arrow_schema.h"

static bergy_status append(bg_change *change, struct ArrowArrayStream *rows) {
    const bg_write_request request = bg_change_write_request(change);
    bg_written_files written;
    BG_TRY(bg_write_rows(&request, rows, &change->arena, &written, change->error));
    BG_TRY(bg_change_own_files(change, written));
    for (size_t i = 0; i < written.count; i++) {
        change->result.rows_inserted += written.files[i].record_count;
    }
    return bg_change_stage(change);
}

bergy_status bergy_transaction_write(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                     const bergy_write_options *options, bergy_write_result *result,
                                     bergy_error *error) {
    bg_change change;
    bergy_status status = bg_change_begin(&change, transaction, options, error);
    if (status == BERGY_OK) {
        status = append(&change, rows);
    }
    bg_stream_release(rows);
    return bg_change_end(&change, status, "append to", result);
}

/* `begun` is the status with which the transaction was begun. */
static bergy_status write_and_commit(bergy_status begun, bergy_transaction *transaction,
                                     struct ArrowArrayStream *rows, const bergy_write_options *options,
                                     bergy_write_result *result, bergy_error *error) {
    bergy_status status = begun;
    if (status == BERGY_OK) {
        status = bergy_transaction_write(transaction, rows, options, result, error);
    }
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, error);
    }
    bg_stream_release(rows);
    bergy_transaction_free(transaction);
    return status;
}

bergy_status bergy_table_write(bergy_table *table, struct ArrowArrayStream *rows,
                               const bergy_write_options *options, bergy_write_result *result,
                               bergy_error *error) {
    bergy_transaction *transaction;
    const bergy_status begun = bergy_transaction_begin(table, &transaction, error);
    return write_and_commit(begun, transaction, rows, options, result, error);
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
    return write_and_commit(begun, transaction, rows, options, result, error);
}
