/* The commands that give, change and take a table's name: create, rename, register and drop. */
#include "command.h"
#include "print.h"

static const option_spec location_option = {"location", "DIR",
                                            "the table's folder (default: in the warehouse)"};
static const option_spec purge_option = {"purge", NULL, "delete the table's files too"};

static void report_table(const invocation *call, const char *verb, const char *name,
                         const bergy_metadata *metadata) {
    if (!option(call, &json_option)) {
        print("%s %s\n", verb, ESCAPED(name));
        return;
    }
    json_open(NULL, '{');
    json_text("table", name);
    json_text("metadata_location", bergy_metadata_file(metadata));
    json_close('}');
}

bergy_status commit_and_report(invocation *call, const char *verb) {
    TRY(bergy_transaction_commit(call->transaction, &call->error));
    bergy_metadata_free(call->metadata);
    bergy_transaction_metadata(call->transaction, &call->metadata);
    report_table(call, verb, call->operands.items[0], call->metadata);
    return BERGY_OK;
}

static bergy_status run_create(invocation *call) {
    const char *name = call->operands.items[0];
    bergy_table_definition definition;
    word_list key;
    TRY(read_definition(call, &definition));
    TRY(option_list(call, &identifier_option, &key));
    definition.schema_text = call->operands.items[1];
    definition.location = option(call, &location_option);
    const bergy_schema_change identify = {sizeof identify, BERGY_COLUMN_SET_IDENTIFIERS, .columns = key.items,
                                          .column_count = key.count};

    TRY(open_catalog(call));
    TRY(bergy_transaction_begin_create(call->catalog, name, &definition, &call->transaction, &call->error));
    TRY(bergy_transaction_update_schema(call->transaction, &identify, 1, &call->error));
    return commit_and_report(call, "Created");
}

/* Another process may make it first. */
static bergy_status make_namespace_of(invocation *call, const char *table) {
    bergy_names *names;
    TRY(bergy_names_split(table, &names, &call->error));
    const size_t count = bergy_names_count(names) - 1;
    const char **levels = allocate(call, count * sizeof *levels);
    for (size_t i = 0; levels && i < count; i++) {
        levels[i] = bergy_names_at(names, i);
    }

    char *name = NULL;
    bergy_status status = levels ? BERGY_NO_SUCH_NAMESPACE : BERGY_NO_MEMORY;
    if (levels && count > 0) {
        status = bergy_names_join(levels, count, &name, &call->error);
    }
    if (status == BERGY_OK) {
        status = bergy_catalog_create_namespace(call->catalog, name, NULL, &call->error);
    }
    bergy_text_free(name);
    bergy_names_free(names);
    return status == BERGY_NAMESPACE_EXISTS ? BERGY_OK : status;
}

/* The namespace is made only once all else is known to be right. */
static bergy_status give_name(invocation *call, const char *verb, const char *name,
                              bergy_status (*attempt)(invocation *call)) {
    TRY(open_catalog(call));
    bergy_status status = attempt(call);
    if (status == BERGY_NO_SUCH_NAMESPACE) {
        TRY(make_namespace_of(call, name));
        status = attempt(call);
    }
    TRY(status);
    bergy_table_metadata(call->table, &call->metadata);
    report_table(call, verb, name, call->metadata);
    return BERGY_OK;
}

static bergy_status try_rename(invocation *call) {
    TRY(bergy_catalog_rename_table(call->catalog, call->operands.items[0], call->operands.items[1],
                                   &call->error));
    return bergy_catalog_load_table(call->catalog, call->operands.items[1], &call->table, &call->error);
}

static bergy_status try_register(invocation *call) {
    return bergy_catalog_register_table(call->catalog, call->operands.items[0], call->operands.items[1],
                                        &call->table, &call->error);
}

static bergy_status run_rename(invocation *call) {
    return give_name(call, "Renamed to", call->operands.items[1], try_rename);
}

static bergy_status run_register(invocation *call) {
    return give_name(call, "Registered", call->operands.items[0], try_register);
}

/* A table that cannot be loaded can still be dropped. */
static bergy_status confirm_drop(invocation *call, const char *name, bool purges) {
    if (!option(call, &yes_option) &&
        bergy_catalog_load_table(call->catalog, name, &call->table, &call->error) == BERGY_NO_SUCH_TABLE) {
        return BERGY_NO_SUCH_TABLE;
    }
    return confirm(call, "drop the table %s, %s", name,
                   purges ? "and delete its files for good" : "and keep its files");
}

static bergy_status run_drop(invocation *call) {
    const char *name = call->operands.items[0];
    const bool purges = option(call, &purge_option);
    TRY(open_catalog(call));
    TRY(confirm_drop(call, name, purges));
    TRY((purges ? bergy_catalog_purge_table : bergy_catalog_drop_table)(call->catalog, name, &call->error));
    if (!option(call, &json_option)) {
        print("Dropped %s%s\n", ESCAPED(name), purges ? ", and purged its files" : "; its files are kept");
        return BERGY_OK;
    }
    json_open(NULL, '{');
    json_text("table", name);
    json_raw("purged", purges ? "true" : "false");
    json_close('}');
    return BERGY_OK;
}

const command create_command = {
    "create",
    "TABLE COLUMNS",
    2,
    2,
    OPTIONS(&identifier_option, DEFINITION_OPTIONS, &location_option),
    "create an empty table",
    EXAMPLES("create shop.orders 'id long not null, ts timestamptz' --key id --partition-by 'day(ts)'"),
    run_create,
};

const command rename_command = {
    "rename",
    "TABLE NEW_NAME",
    2,
    2,
    NO_OPTIONS,
    "rename a table; its files stay where they are",
    EXAMPLES("rename shop.orders shop.sales"),
    run_rename,
};

const command register_command = {
    "register",
    "TABLE METADATA_FILE",
    2,
    2,
    NO_OPTIONS,
    "give a name to the table that a metadata file describes",
    EXAMPLES("register shop.orders orders/metadata/v3.metadata.json"),
    run_register,
};

const command drop_command = {
    "drop",
    "TABLE",
    1,
    1,
    OPTIONS(&purge_option),
    "remove a table from the catalog",
    EXAMPLES("drop shop.orders", "drop shop.orders --purge --yes"),
    run_drop,
};
