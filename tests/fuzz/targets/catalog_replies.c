/* What REST, Glue and Hive catalogs answer. The input is the catalog's properties, a letter for each call to
 * make, the content of every local file, and the replies. */
#include "fuzz/harness/files.h"
#include "fuzz/harness/fuzz.h"
#include "fuzz/harness/servers.h"

#define MOST_CALLS 4
#define NAMESPACE "db"
#define NAME "db.t"
#define COLUMNS "id long"
#define METADATA_FILE "/fuzz/t/metadata/v1.metadata.json"

static const bergy_properties *some_properties(void) {
    static bg_property items[] = {{"comment", "new"}};
    static const bergy_properties PROPERTIES = {items, BG_COUNT_OF(items)};
    return &PROPERTIES;
}

static bergy_status list(bergy_catalog *catalog, char letter, bergy_error *error) {
    bergy_names *names;
    const char *parent = letter == 'n' ? NULL : NAMESPACE;
    BG_TRY(letter == 'v' ? bergy_catalog_list_views(catalog, parent, &names, error)
                         : (parent ? bergy_catalog_list_tables
                                   : bergy_catalog_list_namespaces)(catalog, parent, &names, error));
    for (size_t i = 0; i < bergy_names_count(names); i++) {
        fuzz_touch_text(bergy_names_at(names, i));
    }
    bergy_names_free(names);
    return BERGY_OK;
}

static bergy_status load_namespace(bergy_catalog *catalog, bergy_error *error) {
    bergy_properties *properties;
    BG_TRY(bergy_catalog_load_namespace(catalog, NAMESPACE, &properties, error));
    fuzz_touch_properties(properties);
    bergy_properties_free(properties);
    return BERGY_OK;
}

static bergy_status load_view(bergy_catalog *catalog, bergy_error *error) {
    bergy_view *view;
    BG_TRY(bergy_catalog_load_view(catalog, NAME, &view, error));
    fuzz_touch_text(bergy_view_json(view));
    bergy_view_free(view);
    return BERGY_OK;
}

static bergy_status commit(bergy_table *table, bergy_error *error) {
    bergy_transaction *transaction;
    BG_TRY(bergy_transaction_begin(table, &transaction, error));
    bergy_status status = bergy_transaction_update_properties(transaction, some_properties(), NULL, 0, error);
    if (status == BERGY_OK) {
        status = bergy_transaction_commit(transaction, error);
    }
    bergy_transaction_free(transaction);
    return status;
}

/* With the credentials that the catalog lends, or its signature. */
static bergy_status reach_store(bergy_table *table, bergy_error *error) {
    bergy_storage *storage;
    BG_TRY(bergy_table_storage(table, &storage, error));
    const bergy_status status = bergy_storage_size(storage, "s3://bucket/t/file", &(int64_t){0}, error);
    bergy_storage_free(storage);
    return status;
}

static bergy_status use_table(bergy_catalog *catalog, char letter, bergy_error *error) {
    const bergy_table_definition definition = {sizeof definition, .schema_text = COLUMNS};
    bergy_table *table;
    BG_TRY(letter == 'C'   ? bergy_catalog_create_table(catalog, NAME, &definition, &table, error)
           : letter == 'R' ? bergy_catalog_register_table(catalog, NAME, METADATA_FILE, &table, error)
                           : bergy_catalog_load_table(catalog, NAME, &table, error));
    bergy_status status = BERGY_OK;
    if (letter == 'W' || letter == 'S') {
        status = letter == 'W' ? commit(table, error) : reach_store(table, error);
    }
    bergy_table_free(table);
    return status;
}

static bergy_status call(bergy_catalog *catalog, char letter, bergy_error *error) {
    switch (letter) {
    case 'n':
    case 't':
    case 'v':
        return list(catalog, letter, error);
    case 'c':
        return bergy_catalog_create_namespace(catalog, NAMESPACE, some_properties(), error);
    case 'l':
        return load_namespace(catalog, error);
    case 'w':
        return bergy_catalog_update_namespace(catalog, NAMESPACE, some_properties(), NULL, 0, error);
    case 'd':
        return bergy_catalog_drop_namespace(catalog, NAMESPACE, error);
    case 'V':
        return load_view(catalog, error);
    case 'M':
        return bergy_catalog_rename_table(catalog, NAME, NAME "2", error);
    case 'D':
        return bergy_catalog_drop_table(catalog, NAME, error);
    default:
        return use_table(catalog, letter, error);
    }
}

void fuzz_catalog_replies(bg_bytes input) {
    const bergy_properties properties = fuzz_take_properties(&input);
    const char *letters = fuzz_take_text(&input);
    fuzz_put_file("/metadata/", fuzz_take_part(&input));
    fuzz_put_replies(input);

    bergy_catalog *catalog;
    if (fuzz_accepts(bergy_catalog_open("fuzz", &properties, &catalog, &fuzz_error))) {
        for (size_t i = 0; i < MOST_CALLS && letters[i]; i++) {
            fuzz_accepts(call(catalog, letters[i], &fuzz_error));
        }
        bergy_catalog_free(catalog);
    }
}
