/* Writing rows in any mode, to a table or to a name that may have none yet. */
#include "base/sized.h"
#include "base/text.h"
#include "change/constraint.h"
#include "change/modes.h"
#include "commit/alter.h"
#include "spec/table_properties.h"

static const char *const VERBS[] = {
    [BERGY_WRITE_APPEND] = "append to",
    [BERGY_WRITE_OVERWRITE] = "overwrite",
    [BERGY_WRITE_OVERWRITE_PARTITIONS] = "overwrite partitions of",
    [BERGY_WRITE_UPSERT] = "upsert into",
};

/* NULL when the options agree. */
static const char *find_contradiction(const bergy_write_options *options) {
    const bool is_upsert = options->mode == BERGY_WRITE_UPSERT;
    if ((unsigned)options->mode > BERGY_WRITE_UPSERT ||
        (unsigned)options->schema_mode > BERGY_SCHEMA_OVERWRITE) {
        return "the mode or the schema mode is unknown";
    }
    if (options->filter && options->mode != BERGY_WRITE_OVERWRITE) {
        return "only the mode overwrite takes a filter";
    }
    if (!is_upsert && (options->key_column_count || options->skips_updates || options->skips_inserts ||
                       options->uses_equality_deletes)) {
        return "only the mode upsert takes key columns and their options";
    }
    if (is_upsert && options->schema_mode != BERGY_SCHEMA_KEEP) {
        return "an upsert never changes the schema, so it takes no schema mode";
    }
    if (is_upsert && options->executor) {
        return "an upsert must see all its rows, so it takes no executor";
    }
    if (options->schema_mode == BERGY_SCHEMA_OVERWRITE &&
        (options->mode != BERGY_WRITE_OVERWRITE || options->filter)) {
        return "the schema mode overwrite drops columns, so it needs the mode overwrite, with no filter";
    }
    return NULL;
}

static bergy_status evolve_schema(bg_change *change, struct ArrowArrayStream *rows) {
    bg_arrow_field incoming;
    BG_TRY(bg_stream_schema(rows, &change->arena, &incoming, change->error));
    return bg_transaction_merge_schema(change->transaction, &incoming,
                                       change->options.schema_mode == BERGY_SCHEMA_OVERWRITE, change->error);
}

static bergy_status write_in_mode(bg_target *target, struct ArrowArrayStream *rows) {
    bg_change *change = target->change;
    const bergy_write_mode mode = change->options.mode;
    const char *contradiction = find_contradiction(&change->options);
    if (contradiction) {
        return BG_FAIL(change->error, BERGY_INVALID_ARGUMENT, "%s", contradiction);
    }
    BG_TRY(change->options.schema_mode == BERGY_SCHEMA_KEEP ? BERGY_OK : evolve_schema(change, rows));
    BG_TRY(bg_constraint_bind(change));

    if (mode == BERGY_WRITE_APPEND) {
        BG_TRY(bg_change_insert(change, rows));
        return bg_change_stage(change);
    }
    BG_TRY(bg_target_init(target, change, mode == BERGY_WRITE_UPSERT ? BG_COMMAND_MERGE : BG_COMMAND_DELETE));
    if (mode == BERGY_WRITE_UPSERT) {
        return bg_upsert(target, rows);
    }
    return mode == BERGY_WRITE_OVERWRITE ? bg_overwrite(target, rows) : bg_overwrite_partitions(target, rows);
}

bergy_status bergy_transaction_write(bergy_transaction *transaction, struct ArrowArrayStream *rows,
                                     const bergy_write_options *options, bergy_write_result *result,
                                     bergy_error *error) {
    bg_change change;
    bg_target target = {&change};
    bergy_status status = bg_change_begin(&change, transaction, options, error);
    if (status == BERGY_OK) {
        status = write_in_mode(&target, rows);
    }
    bg_target_release(&target);
    bg_stream_release(rows);
    const size_t mode = (size_t)change.options.mode;
    return bg_change_end(&change, status, mode < BG_COUNT_OF(VERBS) ? VERBS[mode] : "write to", result);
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
    bergy_status status;
    BG_TRY_OR_DONE(bg_stream_schema(rows, &arena, &fields, error));
    BG_TRY_OR_DONE(bg_transaction_begin_create(catalog, name, definition, &fields, true, transaction, error));
    (*transaction)->joins_twin = true;
done:
    bg_arena_release(&arena);
    return status;
}

/* A new table has them already, unless another writer creates it first. */
static bergy_status set_properties(bergy_transaction *transaction, const bergy_table_definition *definition,
                                   bergy_error *error) {
    bergy_table_definition full;
    bg_sized_read(&full, sizeof full, definition);
    const bergy_metadata *table = transaction->current;
    bool changes = transaction->joins_twin;
    for (size_t i = 0; full.properties && i < full.properties->count; i++) {
        const bg_property *given = &full.properties->items[i];
        int64_t version = 0;
        const bool is_same_version = strcmp(given->key, BG_PROPERTY_FORMAT_VERSION) == 0 &&
                                     bg_parse_int64(bg_bytes_of_text(given->value), &version) &&
                                     version == table->format_version;
        changes |= !is_same_version &&
                   !bg_text_equal(given->value, bergy_properties_get(&table->properties, given->key));
    }
    return changes ? bergy_transaction_update_properties(transaction, full.properties, NULL, 0, error)
                   : BERGY_OK;
}

bergy_status bergy_transaction_begin_write(bergy_catalog *catalog, const char *name,
                                           struct ArrowArrayStream *rows,
                                           const bergy_table_definition *definition,
                                           bergy_transaction **transaction, bergy_error *error) {
    *transaction = NULL;
    bergy_status status = begin_existing(catalog, name, transaction, error);
    if (status == BERGY_NO_SUCH_TABLE) {
        status = begin_new(catalog, name, rows, definition, transaction, error);
    }
    if (status == BERGY_TABLE_EXISTS) {
        status = begin_existing(catalog, name, transaction, error);
    }
    if (status == BERGY_OK) {
        status = set_properties(*transaction, definition, error);
    }
    if (status != BERGY_OK) {
        bergy_transaction_free(*transaction);
        *transaction = NULL;
    }
    return status;
}

bergy_status bergy_catalog_write(bergy_catalog *catalog, const char *name, struct ArrowArrayStream *rows,
                                 const bergy_table_definition *definition, const bergy_write_options *options,
                                 bergy_write_result *result, bergy_error *error) {
    bergy_transaction *transaction;
    const bergy_status begun =
        bergy_transaction_begin_write(catalog, name, rows, definition, &transaction, error);
    return write_and_commit(begun, transaction, rows, options, result, error);
}
