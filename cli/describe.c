/* describe and log: what a table's metadata says. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WIDEST_NAME 40

/* What `describe` works out beside the metadata. */
typedef struct details {
    bergy_names *partition_by;
    bergy_names *sort_by;
    char *catalog_credentials;
    char *storage_credentials;
} details;

/* Negative when the summary lacks it. */
static int64_t summary_count(const bergy_snapshot_info *snapshot, const char *key) {
    const char *text = bergy_properties_get(snapshot->summary, key);
    return text ? strtoll(text, NULL, 10) : -1;
}

static void print_line(const char *label, const char *text) {
    print("%-16s", label);
    print_escaped(stdout, text);
    print("\n");
}

static void print_terms(const char *label, const bergy_names *terms) {
    for (size_t i = 0; i < bergy_names_count(terms); i++) {
        print("%-*s", i ? 0 : (int)strlen("Partitioned by  "), i ? ", " : label);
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
    print("%*s  ", strlen(name) < name_width ? (int)(name_width - strlen(name)) : 0, "");
    print_escaped(stdout, type);
    print("%s%s", bergy_field_is_required(column) ? ", required" : "",
          bergy_field_doc(column) ? "  -- " : "");
    print_escaped(stdout, bergy_field_doc(column) ? bergy_field_doc(column) : "");
    print("\n");
}

static bergy_status show_columns(invocation *call) {
    const bergy_field *schema = bergy_metadata_schema(call->metadata);
    size_t width = 0;
    for (size_t i = 0; i < bergy_field_child_count(schema); i++) {
        const size_t own = strlen(bergy_field_name(bergy_field_child_at(schema, i)));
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
    print("%-16s%d\n", "Format version", bergy_metadata_format_version(metadata));
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    if (bergy_metadata_current_snapshot(metadata, &snapshot)) {
        print("%-16s%" PRId64 ", %s\n%-16s", "Snapshot", snapshot.snapshot_id,
              spell_time(snapshot.timestamp_ms).text, "Data");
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

    print("\nColumns\n");
    TRY(show_columns(call));
    const bergy_properties *properties = bergy_metadata_properties(metadata);
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        print("%s  ", i ? "" : "\nProperties\n");
        print_escaped(stdout, bergy_properties_key_at(properties, i));
        print(" = ");
        print_escaped(stdout, bergy_properties_value_at(properties, i));
        print("\n");
    }
    return BERGY_OK;
}

static void json_snapshot(const invocation *call, const char *key, const bergy_snapshot_info *snapshot) {
    json_open(key, '{');
    json_integer("snapshot_id", snapshot->snapshot_id);
    if (snapshot->has_parent) {
        json_integer("parent_snapshot_id", snapshot->parent_snapshot_id);
    } else {
        json_text("parent_snapshot_id", NULL);
    }
    json_integer("sequence_number", snapshot->sequence_number);
    json_integer("timestamp_ms", snapshot->timestamp_ms);
    json_text("operation", snapshot->operation);
    json_properties("summary", snapshot->summary);

    json_open("refs", '[');
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(call->metadata, i, &ref); i++) {
        if (ref.snapshot_id == snapshot->snapshot_id) {
            json_text(NULL, ref.name);
        }
    }
    json_close(']');
    json_close('}');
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
        json_snapshot(call, "current_snapshot", &snapshot);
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

static void print_snapshot(const invocation *call, const bergy_snapshot_info *snapshot) {
    const int64_t added = summary_count(snapshot, "added-records");
    const int64_t deleted = summary_count(snapshot, "deleted-records");
    print("%19" PRId64 "  %s  ", snapshot->snapshot_id, spell_time(snapshot->timestamp_ms).text);
    print_escaped(stdout, snapshot->operation ? snapshot->operation : "unknown");
    if (added > 0) {
        print("  +%s", spell_amount(added, "row").text);
    }
    if (deleted > 0) {
        print("  -%s", spell_amount(deleted, "row").text);
    }

    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(call->metadata, i, &ref); i++) {
        if (ref.snapshot_id == snapshot->snapshot_id) {
            print("  (%s", ref.is_tag ? "tag " : "");
            print_escaped(stdout, ref.name);
            print(")");
        }
    }
    print("\n");
}

static int compare_newest_first(const void *a, const void *b) {
    const bergy_snapshot_info *first = a;
    const bergy_snapshot_info *second = b;
    if (first->sequence_number != second->sequence_number) {
        return first->sequence_number < second->sequence_number ? 1 : -1;
    }
    return (first->timestamp_ms < second->timestamp_ms) - (first->timestamp_ms > second->timestamp_ms);
}

static bergy_status run_log(invocation *call) {
    bool has_limit;
    int64_t limit = INT64_MAX;
    TRY(option_number(call, &limit_option, &has_limit, &limit));
    TRY(open_table(call));

    size_t count = 0;
    while (bergy_metadata_snapshot_at(call->metadata, count, NULL)) {
        count++;
    }
    bergy_snapshot_info *snapshots = allocate(call, count * sizeof *snapshots);
    if (!snapshots) {
        return BERGY_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        snapshots[i].size = sizeof *snapshots;
        bergy_metadata_snapshot_at(call->metadata, i, &snapshots[i]);
    }
    qsort(snapshots, count, sizeof *snapshots, compare_newest_first);

    count = count < (size_t)limit ? count : (size_t)limit;
    if (!option(call, &json_option)) {
        for (size_t i = 0; i < count; i++) {
            print_snapshot(call, &snapshots[i]);
        }
        return BERGY_OK;
    }
    json_open(NULL, '[');
    for (size_t i = 0; i < count; i++) {
        json_snapshot(call, NULL, &snapshots[i]);
    }
    json_close(']');
    return BERGY_OK;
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

const command log_command = {
    "log",
    "TABLE",
    1,
    1,
    OPTIONS(&limit_option),
    "list a table's snapshots, the newest first",
    EXAMPLES("log shop.orders", "log shop.orders --limit 10"),
    run_log,
};
