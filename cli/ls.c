#include "command.h"
#include "print.h"

/* Prints the namespaces or the tables under a namespace, at every depth. */
static bergy_status walk(invocation *call, const char *parent, bool wants_tables) {
    bergy_names *tables = NULL;
    bergy_names *children = NULL;
    bergy_status status = bergy_catalog_list_tables(call->catalog, parent, &tables, &call->error);
    if (status == BERGY_OK) {
        status = bergy_catalog_list_namespaces(call->catalog, parent, &children, &call->error);
    }

    const bool is_json = option(call, &json_option);
    for (size_t i = 0; wants_tables && i < bergy_names_count(tables); i++) {
        if (is_json) {
            json_text(NULL, bergy_names_at(tables, i));
        } else {
            print_escaped(stdout, bergy_names_at(tables, i));
            print("\n");
        }
    }
    /* In text, a namespace shows through what it holds, and an empty one by itself. */
    if (status == BERGY_OK && !is_json && parent &&
        bergy_names_count(tables) + bergy_names_count(children) == 0) {
        print_escaped(stdout, parent);
        print(" (empty namespace)\n");
    }

    for (size_t i = 0; status == BERGY_OK && i < bergy_names_count(children); i++) {
        if (!wants_tables) {
            json_text(NULL, bergy_names_at(children, i));
        }
        status = walk(call, bergy_names_at(children, i), wants_tables);
    }
    bergy_names_free(children);
    bergy_names_free(tables);
    return status;
}

static bergy_status run_ls(invocation *call) {
    const char *parent = call->operands.count ? call->operands.items[0] : NULL;
    TRY(open_catalog(call));
    if (!option(call, &json_option)) {
        return walk(call, parent, true);
    }

    /* A missing namespace should fail before anything is printed. */
    bergy_names *children;
    TRY(bergy_catalog_list_namespaces(call->catalog, parent, &children, &call->error));
    bergy_names_free(children);

    json_open(NULL, '{');
    json_open("namespaces", '[');
    TRY(walk(call, parent, false));
    json_close(']');
    json_open("tables", '[');
    TRY(walk(call, parent, true));
    json_close(']');
    json_close('}');
    return BERGY_OK;
}

const command ls_command = {
    "ls",
    "[NAMESPACE]",
    0,
    1,
    NO_OPTIONS,
    "list namespaces and tables",
    EXAMPLES("ls shop", "ls --warehouse /srv/warehouse --json"),
    run_ls,
};
