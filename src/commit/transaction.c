#include "commit/transaction.h"

#include "base/clock.h"
#include "base/sized.h"
#include "catalog/metadata_file.h"
#include "commit/settings.h"
#include "spec/metadata_update.h"
#include "storage/location.h"

bergy_status bergy_transaction_begin(bergy_table *table, bergy_transaction **transaction,
                                     bergy_error *error) {
    *transaction = NULL;
    BG_TRY(bg_table_check_writable(table, error));
    bergy_transaction *begun = bg_calloc(1, sizeof *begun);
    BG_TRY_ALLOC(begun, error);
    begun->table = bg_table_retain(table);
    bergy_table_metadata(table, &begun->base);
    begun->current = bg_metadata_retain(begun->base);

    *transaction = begun;
    return BERGY_OK;
}

/* The commit checks the name again. This spares the work of writing to a table that cannot be made. */
static bergy_status check_name(bg_session *session, const bg_name *name, bool makes_namespace,
                               bergy_error *error) {
    const bg_catalog_kind *kind = session->catalog->kind;
    if (!makes_namespace || name->level_count == 0) {
        bergy_properties unused = {0};
        BG_TRY(kind->load_namespace(session, name, &unused, &session->arena, error));
    }
    const char *file;
    const bergy_status status = kind->read_pointer(session, name, &file, error);
    if (status == BERGY_OK) {
        return BG_FAIL(error, BERGY_TABLE_EXISTS, "Table %s already exists", name->text);
    }
    return status == BERGY_NO_SUCH_TABLE ? BERGY_OK : status;
}

/* What is asked of a new table. */
typedef struct new_table {
    bergy_table_definition definition;
    const bg_arrow_field *rows;
    bool makes_namespace;
    bg_name name;
} new_table;

static bergy_status draft_table(bg_session *session, const new_table *wanted, bergy_table **table,
                                bergy_error *error) {
    const char *location;
    bergy_metadata *draft;
    BG_TRY(bg_catalog_find_location(session, &wanted->name, wanted->definition.location, &location, error));
    BG_TRY(check_name(session, &wanted->name, wanted->makes_namespace, error));
    BG_TRY(bg_metadata_define(&wanted->definition, wanted->rows, location, &draft, error));
    return bg_table_create(session->catalog, session->catalog->storage, wanted->name.text, draft, table,
                           error);
}

/* Files must have the service's ids and location, so the transaction stands on its answer. */
static bergy_status ask_for_table(bg_session *session, const new_table *wanted, bergy_table **table,
                                  bergy_error *error) {
    const char *location = "";
    bergy_metadata *draft;
    if (wanted->definition.location) {
        BG_TRY(
            bg_catalog_find_location(session, &wanted->name, wanted->definition.location, &location, error));
    }
    BG_TRY(bg_metadata_define(&wanted->definition, wanted->rows, location, &draft, error));

    bergy_status status;
    bg_served_table served;
    bg_creation creation = BG_CREATION_AT_ONCE;
    if (wanted->makes_namespace) {
        creation = wanted->rows ? BG_CREATION_STAGED_IF_IT_CAN : BG_CREATION_STAGED;
        BG_TRY_OR_DONE(bg_session_make_namespace(session, &wanted->name, error));
    }
    BG_TRY_OR_DONE(
        session->catalog->kind->service->create(session, &wanted->name, draft, creation, &served, error));
    status = bg_table_adopt(session->catalog, wanted->name.text, &served, table, error);
done:
    bergy_metadata_free(draft);
    return status;
}

bergy_status bg_transaction_begin_create(bergy_catalog *catalog, const char *name,
                                         const bergy_table_definition *definition, const bg_arrow_field *rows,
                                         bool makes_namespace, bergy_transaction **transaction,
                                         bergy_error *error) {
    new_table wanted = {.rows = rows, .makes_namespace = makes_namespace};
    bg_sized_read(&wanted.definition, sizeof wanted.definition, definition);
    *transaction = NULL;
    BG_TRY(bg_commit_check_properties(wanted.definition.properties, error));

    bg_session *session;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_READ, name, &session, &wanted.name, error));
    bergy_status status;
    bergy_table *table = NULL;
    BG_TRY_OR_DONE((catalog->kind->service ? ask_for_table : draft_table)(session, &wanted, &table, error));
    BG_TRY_OR_DONE(bergy_transaction_begin(table, transaction, error));
    (*transaction)->makes_namespace = makes_namespace;
done:
    bergy_table_free(table);
    return bg_session_end(session, status);
}

bergy_status bergy_transaction_begin_create(bergy_catalog *catalog, const char *name,
                                            const bergy_table_definition *definition,
                                            bergy_transaction **transaction, bergy_error *error) {
    return bg_transaction_begin_create(catalog, name, definition, NULL, true, transaction, error);
}

bergy_status bergy_catalog_create_table(bergy_catalog *catalog, const char *name,
                                        const bergy_table_definition *definition, bergy_table **table,
                                        bergy_error *error) {
    bergy_transaction *transaction;
    BG_TRY(bg_transaction_begin_create(catalog, name, definition, NULL, false, &transaction, error));
    const bergy_status status = bergy_transaction_commit(transaction, error);
    *table = status == BERGY_OK ? bg_table_retain(transaction->table) : NULL;
    bergy_transaction_free(transaction);
    return status;
}

void bergy_transaction_metadata(const bergy_transaction *transaction, bergy_metadata **metadata) {
    *metadata = bg_metadata_retain(transaction->current);
}

bergy_status bg_transaction_track(bergy_transaction *transaction, bg_file_lifetime lifetime, const char *file,
                                  bergy_error *error) {
    BG_TRY_ALLOC(file && bg_names_add(&transaction->files[lifetime], bg_bytes_of_text(file)), error);
    return BERGY_OK;
}

void bg_transaction_discard(bergy_transaction *transaction, bg_file_lifetime lifetime, size_t keep) {
    bergy_names *files = &transaction->files[lifetime];
    if (files->count > keep) {
        bg_storage_discard_all(transaction->table->storage, files->items + keep, files->count - keep);
        files->count = keep;
    }
}

bergy_status bg_transaction_name_file(bergy_transaction *transaction, const bergy_metadata *table,
                                      bg_file_lifetime lifetime, const char *prefix, const char *suffix,
                                      const char **file, bergy_error *error) {
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    const char *folder = bg_metadata_folder(table, &transaction->arena);
    *file = folder && prefix
                ? bg_arena_format(&transaction->arena, "%s/%s%s%s.avro", folder, prefix, uuid, suffix)
                : NULL;
    return bg_transaction_track(transaction, lifetime, *file, error);
}

void bergy_transaction_free(bergy_transaction *transaction) {
    if (!transaction) {
        return;
    }
    if (transaction->outcome == BG_OUTCOME_OPEN || transaction->outcome == BG_OUTCOME_FAILED) {
        bg_transaction_discard(transaction, BG_FILE_ATTEMPT, 0);
        bg_transaction_discard(transaction, BG_FILE_STAGED, 0);
    }
    for (size_t lifetime = 0; lifetime < BG_FILE_LIFETIME_COUNT; lifetime++) {
        bg_arena_release(&transaction->files[lifetime].arena);
    }
    bergy_metadata_free(transaction->current);
    bergy_metadata_free(transaction->base);
    bergy_table_free(transaction->table);
    bg_arena_release(&transaction->arena);
    bg_free(transaction);
}

bergy_status bg_transaction_check_open(const bergy_transaction *transaction, bergy_error *error) {
    if (transaction->outcome != BG_OUTCOME_OPEN) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the transaction has ended; begin another");
    }
    return BERGY_OK;
}

static bergy_status apply(bergy_transaction *transaction, bg_operation *operation, bergy_error *error) {
    const size_t attempt_files = transaction->files[BG_FILE_ATTEMPT].count;
    const size_t superseded_files = transaction->files[BG_FILE_SUPERSEDED].count;
    bergy_metadata *draft;
    BG_TRY(bg_metadata_draft(transaction->current, &draft, error));

    const bergy_status status = operation->apply(operation, transaction, draft, error);
    if (status != BERGY_OK) {
        bg_transaction_discard(transaction, BG_FILE_ATTEMPT, attempt_files);
        transaction->files[BG_FILE_SUPERSEDED].count = superseded_files;
        bergy_metadata_free(draft);
        return status;
    }
    bergy_metadata_free(transaction->current);
    transaction->current = draft;
    return BERGY_OK;
}

bergy_status bg_transaction_stage(bergy_transaction *transaction, bg_operation *operation,
                                  bergy_error *error) {
    BG_TRY(bg_transaction_check_open(transaction, error));
    BG_TRY(apply(transaction, operation, error));
    bg_operation **last = &transaction->operations;
    while (*last) {
        last = &(*last)->next;
    }
    *last = operation;
    return BERGY_OK;
}

bg_savepoint bg_transaction_save(bergy_transaction *transaction) {
    bg_savepoint point = {bg_metadata_retain(transaction->base), bg_metadata_retain(transaction->current),
                          &transaction->operations};
    while (*point.end_of_operations) {
        point.end_of_operations = &(*point.end_of_operations)->next;
    }
    for (size_t lifetime = 0; lifetime < BG_FILE_LIFETIME_COUNT; lifetime++) {
        point.file_counts[lifetime] = transaction->files[lifetime].count;
    }
    return point;
}

bergy_status bg_transaction_keep_if_done(bergy_transaction *transaction, const bg_savepoint *point,
                                         bergy_status status) {
    if (status == BERGY_OK) {
        bergy_metadata_free(point->base);
        bergy_metadata_free(point->current);
        return status;
    }
    bg_transaction_discard(transaction, BG_FILE_STAGED, point->file_counts[BG_FILE_STAGED]);
    bg_transaction_discard(transaction, BG_FILE_ATTEMPT, point->file_counts[BG_FILE_ATTEMPT]);
    transaction->files[BG_FILE_SUPERSEDED].count = point->file_counts[BG_FILE_SUPERSEDED];
    *point->end_of_operations = NULL;
    bergy_metadata_free(transaction->current);
    bergy_metadata_free(transaction->base);
    transaction->current = point->current;
    transaction->base = point->base;
    return status;
}

bergy_status bg_transaction_rebase(bergy_transaction *transaction, bergy_metadata *base, bergy_error *error) {
    bg_transaction_discard(transaction, BG_FILE_ATTEMPT, 0);
    transaction->files[BG_FILE_SUPERSEDED].count = 0;
    bergy_metadata_free(transaction->current);
    bergy_metadata_free(transaction->base);
    transaction->base = bg_metadata_retain(base);
    transaction->current = bg_metadata_retain(base);

    for (bg_operation *operation = transaction->operations; operation; operation = operation->next) {
        BG_TRY(apply(transaction, operation, error));
    }
    return BERGY_OK;
}
