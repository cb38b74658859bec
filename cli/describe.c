/* The describe command: what a table's metadata says. */
#include "snapshot.h"

#include <inttypes.h>

#define WIDEST_NAME 40

/* What `describe` works out beside the metadata. */
typedef struct details {
    bergy_names *partition_by;
    bergy_names *sort_by;
    char *catalog_credentials;
    char *storage_credentials;
} details;

static void print_label(const char *label) {
    print_styled(stdout, DIM, spell("%-16s", label).text);
}

static void print_line(const char *label, const char *text) {
    print_label(label);
    print_escaped(stdout, text);
    print("\n");
}

static void print_terms(const char *label, const bergy_names *terms) {
    for (size_t i = 0; i < bergy_names_count(terms); i++) {
        if (i == 0) {
            print_label(label);
        }
        print("%s", i ? ", " : "");
        print_escaped(stdout, bergy_names_at(terms, i));
    }
    print("%s", bergy_names_count(terms) ? "\n" : "");
}

static void show_column(const invocation *call, const bergy_field *column, const char *type,
                        size_t name_width) {
    const char *name = bergy_field_name(column);
    if (option(call, &json_option)) {
        json_open(NULL, '{');
        json_integer("id", bergy_field_id(column));
        json_text("name", name);
        json_text("type", type);
        json_raw("required", bergy_field_is_required(column) ? "true" : "false");
        json_text("doc", bergy_field_doc(column));
        json_close('}');
        return;
    }
    print("  ");
    print_escaped(stdout, name);
    print("%*s  ", (int)(name_width - SMALLER(text_width(name), name_width)), "");
    print_styled(stdout, CYAN, type);
    print("%s%s", bergy_field_is_required(column) ? ", required" : "",
          bergy_field_doc(column) ? "  -- " : "");
    print_escaped(stdout, bergy_field_doc(column) ? bergy_field_doc(column) : "");
    print("\n");
}

static bergy_status show_columns(invocation *call) {
    const bergy_field *schema = bergy_metadata_schema(call->metadata);
    size_t width = 0;
    for (size_t i = 0; i < bergy_field_child_count(schema); i++) {
        const size_t own = text_width(bergy_field_name(bergy_field_child_at(schema, i)));
        width = own > width && own <= WIDEST_NAME ? own : width;
    }
    for (size_t i = 0; i < bergy_field_child_count(schema); i++) {
        char *type;
        TRY(bergy_field_describe_type(bergy_field_child_at(schema, i), &type, &call->error));
        show_column(call, bergy_field_child_at(schema, i), type, width);
        bergy_text_free(type);
    }
    return BERGY_OK;
}

static void print_totals(const bergy_snapshot_info *snapshot) {
    const int64_t rows = summary_count(snapshot, "total-records");
    const int64_t files = summary_count(snapshot, "total-data-files");
    const int64_t size = summary_count(snapshot, "total-files-size");
    if (rows >= 0 && files >= 0 && size >= 0) {
        print("%s in %s, %s", spell_amount(rows, "row").text, spell_amount(files, "file").text,
              spell_size(size).text);
    }
}

static bergy_status print_table(invocation *call, const details *table) {
    const bergy_metadata *metadata = call->metadata;
    print_line("Table", bergy_table_name(call->table));
    print_line("Location", bergy_metadata_location(metadata));
    print_line("Metadata", bergy_metadata_file(metadata));
    print_line("Format version", spell_count(bergy_metadata_format_version(metadata)).text);
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    if (bergy_metadata_current_snapshot(metadata, &snapshot)) {
        print_label("Snapshot");
        print("%" PRId64 ", %s\n", snapshot.snapshot_id, spell_time(snapshot.timestamp_ms).text);
        print_label("Data");
        print_totals(&snapshot);
        print("\n");
    }
    print_terms("Partitioned by", table->partition_by);
    print_terms("Sorted by", table->sort_by);
    if (table->catalog_credentials) {
        print_line("Catalog access", table->catalog_credentials);
    }
    if (table->storage_credentials) {
        print_line("Storage access", table->storage_credentials);
    }

    print_heading(stdout, "Columns");
    TRY(show_columns(call));
    const bergy_properties *properties = bergy_metadata_properties(metadata);
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        if (i == 0) {
            print_heading(stdout, "Properties");
        }
        print("  ");
        print_escaped(stdout, bergy_properties_key_at(properties, i));
        print(" = ");
        print_escaped(stdout, bergy_properties_value_at(properties, i));
        print("\n");
    }
    return BERGY_OK;
}

static bergy_status json_table(invocation *call, const details *table) {
    const bergy_metadata *metadata = call->metadata;
    json_open(NULL, '{');
    json_text("table", bergy_table_name(call->table));
    json_text("uuid", bergy_metadata_uuid(metadata));
    json_text("location", bergy_metadata_location(metadata));
    json_text("metadata_location", bergy_metadata_file(metadata));
    json_integer("format_version", bergy_metadata_format_version(metadata));
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    if (bergy_metadata_current_snapshot(metadata, &snapshot)) {
        json_snapshot(metadata, "current_snapshot", &snapshot);
    } else {
        json_text("current_snapshot", NULL);
    }
    json_names("partition_by", table->partition_by);
    json_names("sort_by", table->sort_by);
    json_open("credentials", '{');
    json_text("catalog", table->catalog_credentials);
    json_text("storage", table->storage_credentials);
    json_close('}');

    json_open("columns", '[');
    TRY(show_columns(call));
    json_close(']');
    json_properties("properties", bergy_metadata_properties(metadata));
    json_close('}');
    return BERGY_OK;
}

static bergy_status find_details(invocation *call, details *table) {
    TRY(bergy_metadata_partition_terms(call->metadata, &table->partition_by, &call->error));
    TRY(bergy_metadata_sort_terms(call->metadata, &table->sort_by, &call->error));
    if (call->catalog) {
        TRY(bergy_catalog_describe_credentials(call->catalog, &table->catalog_credentials, &call->error));
    }
    return bergy_table_describe_credentials(call->table, &table->storage_credentials, &call->error);
}

static bergy_status run_describe(invocation *call) {
    TRY(open_table(call));
    details table = {0};
    bergy_status status = find_details(call, &table);
    if (status == BERGY_OK) {
        status = (option(call, &json_option) ? json_table : print_table)(call, &table);
    }
    bergy_text_free(table.storage_credentials);
    bergy_text_free(table.catalog_credentials);
    bergy_names_free(table.sort_by);
    bergy_names_free(table.partition_by);
    return status;
}

const command describe_command = {
    "describe",
    "TABLE",
    1,
    1,
    NO_OPTIONS,
    "show a table's columns, layout and properties",
    EXAMPLES("describe shop.orders", "describe warehouse/shop/orders --json"),
    run_describe,
};
