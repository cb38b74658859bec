/* A table's record in the metastore, with the parameters that Java's catalog keeps there. */
#include "base/clock.h"
#include "catalog/hive/session.h"
#include "spec/table_properties.h"

#include <inttypes.h>

#define OWNER "hive.metastore.table.owner"
#define SERVES_HIVE "engine.hive.enabled"
#define PURGES "external.table.purge"
#define ICEBERG_CLASS "org.apache.iceberg.mr.hive.HiveIceberg"

typedef struct parameter_writer {
    bergy_properties parameters;
    bg_rpc_memory *memory;
    size_t longest;
} parameter_writer;

/* A value that is NULL or too long removes the key. */
static void put(parameter_writer *out, const char *key, const char *value) {
    if (value && strlen(value) <= out->longest) {
        out->memory->failed |= !bg_properties_set(&out->parameters, out->memory->arena, key, value);
    } else {
        bg_properties_remove(&out->parameters, key);
    }
}

/* Takes the buffer. An empty one removes the key. */
static void put_buffer(parameter_writer *out, const char *key, bg_buffer *value) {
    const char *text = bg_buffer_move_to_arena(value, out->memory->arena);
    out->memory->failed |= !text;
    put(out, key, text && *text ? text : NULL);
    *value = (bg_buffer){0};
}

static void put_number(parameter_writer *out, const char *key, const int64_t *number) {
    bg_buffer text = {0};
    if (number) {
        bg_buffer_append_format(&text, "%" PRId64, *number);
    }
    put_buffer(out, key, &text);
}

static void put_snapshot(parameter_writer *out, const bergy_metadata *metadata) {
    const bg_snapshot *head = bg_metadata_head(metadata, BG_MAIN_BRANCH);
    const bergy_properties *summary = head ? &head->summary : NULL;
    put_number(out, "snapshot-count", &(int64_t){(int64_t)metadata->snapshot_count});
    put_number(out, "current-snapshot-id", head ? &head->id : NULL);
    put_number(out, "current-snapshot-timestamp-ms", head ? &head->timestamp_ms : NULL);
    put(out, "numFiles", bergy_properties_get(summary, BG_SUMMARY_TOTAL_FILES));
    put(out, "numRows", bergy_properties_get(summary, "total-records"));
    put(out, "totalSize", bergy_properties_get(summary, "total-files-size"));

    bg_buffer json = {0};
    if (summary) {
        bg_json_open(&json, NULL, '{');
        for (size_t i = 0; i < summary->count; i++) {
            bg_json_put_text(&json, summary->items[i].key, summary->items[i].value);
        }
        bg_json_close(&json, '}');
    }
    put_buffer(out, "current-snapshot-summary", &json);
}

static void put_layout(parameter_writer *out, const bergy_metadata *metadata) {
    bg_buffer json = {0};
    bg_schema_put_json(&json, NULL, metadata->schema);
    put_buffer(out, "current-schema", &json);
    if (metadata->spec->field_count > 0) {
        bg_partition_spec_put_json(&json, metadata->spec);
    }
    put_buffer(out, "default-partition-spec", &json);
    if (metadata->sort_order->field_count > 0) {
        bg_sort_order_put_json(&json, metadata->sort_order);
    }
    put_buffer(out, "default-sort-order", &json);
}

static void update_parameters(parameter_writer *out, const bg_pointer_swap *swap) {
    const bergy_metadata *metadata = swap->metadata;
    out->memory->failed |= !bg_entry_update(&out->parameters, swap, out->longest, out->memory->arena);
    put_snapshot(out, metadata);
    put_layout(out, metadata);

    out->longest = SIZE_MAX;
    const char *collects = bergy_properties_get(&metadata->properties, BG_PROPERTY_GC_ENABLED);
    if (collects || (swap->base && bergy_properties_get(&swap->base->properties, BG_PROPERTY_GC_ENABLED))) {
        put(out, PURGES, collects);
    }
    put(out, BG_PROPERTY_GC_ENABLED, NULL);
    put(out, OWNER, NULL);
    put(out, "uuid", metadata->uuid);
    /* Else the metastore would own the folder, and move or delete it. */
    put(out, "EXTERNAL", "TRUE");
    /* Else it would list the folder, and count every file as data. */
    put(out, "DO_NOT_UPDATE_STATS", "true");
    put(out, "COLUMN_STATS_ACCURATE", NULL);
}

static const bg_rpc_value *find_column(const bg_rpc_value *columns, const char *name) {
    for (; columns; columns = columns->next) {
        const char *other = bg_rpc_text(columns, COLUMN_NAME);
        if (other && strcasecmp(other, name) == 0) {
            break;
        }
    }
    return columns;
}

/* Hive 3 brought the zoned timestamp, and this call too. */
static bool knows_zones(bg_hive_session *session) {
    static const bg_hive_method method = {"get_metastore_db_uuid", true};
    return !session->hive->is_hive2 &&
           bg_hive_call(&session->client, &method, bg_hive_arguments(&session->client), NULL, NULL) ==
               BERGY_OK;
}

/* Engines spell a zoned timestamp in two ways, and a metastore may refuse a change from one to the other. */
static const char *choose_type(bg_hive_session *session, const bg_type *type, const char *old_type) {
    bg_arena *arena = &session->session.arena;
    const char *name = bg_hive_type_name(type, BG_HIVE_ZONED_TIMESTAMP, arena);
    if (name && strstr(name, BG_HIVE_ZONED_TIMESTAMP) &&
        !(old_type ? strstr(old_type, BG_HIVE_ZONED_TIMESTAMP) != NULL : knows_zones(session))) {
        return bg_hive_type_name(type, BG_HIVE_TIMESTAMP, arena);
    }
    return name;
}

static void update_columns(bg_hive_session *session, bg_rpc_value *storage, const bg_type *schema) {
    bg_rpc_memory *memory = &session->client.memory;
    const bg_rpc_value *old_columns = bg_rpc_items(storage, STORAGE_COLUMNS, BG_RPC_STRUCT);
    bg_rpc_value *columns = bg_rpc_set_list(storage, STORAGE_COLUMNS, BG_RPC_STRUCT);
    for (size_t i = 0; i < schema->field_count; i++) {
        const bergy_field *field = &schema->fields[i];
        const bg_rpc_value *old = find_column(old_columns, field->name);
        const char *type = choose_type(session, field->type, bg_rpc_text(old, COLUMN_TYPE));
        const char *comment =
            field->doc ? bg_entry_comment(field->doc, memory->arena) : bg_rpc_text(old, COLUMN_COMMENT);
        memory->failed |= !type || (field->doc && !comment);

        bg_rpc_value *column = bg_rpc_set_struct(columns, 0, NULL);
        bg_rpc_set_text(column, COLUMN_NAME, field->name);
        bg_rpc_set_text(column, COLUMN_TYPE, type);
        bg_rpc_set_text(column, COLUMN_COMMENT, comment);
    }
}

static bg_rpc_value *require_struct(bg_rpc_value *parent, int id) {
    bg_rpc_value *found = bg_rpc_find(parent, id, BG_RPC_STRUCT);
    return found ? found : bg_rpc_set_struct(parent, id, NULL);
}

static void set_formats(bg_rpc_value *storage, bool serves_hive) {
    bg_rpc_set_text(storage, STORAGE_INPUT_FORMAT,
                    serves_hive ? ICEBERG_CLASS "InputFormat" : "org.apache.hadoop.mapred.FileInputFormat");
    bg_rpc_set_text(storage, STORAGE_OUTPUT_FORMAT,
                    serves_hive ? ICEBERG_CLASS "OutputFormat" : "org.apache.hadoop.mapred.FileOutputFormat");
    bg_rpc_set_text(require_struct(storage, STORAGE_SERDE), SERDE_LIBRARY,
                    serves_hive ? ICEBERG_CLASS "SerDe"
                                : "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
}

bg_rpc_value *bg_hive_record_create(bg_hive_session *session, const bg_pointer_swap *swap) {
    const char *owner = bergy_properties_get(&swap->metadata->properties, OWNER);
    owner = owner ? owner : bergy_properties_get(&swap->metadata->properties, "owner");
    const int64_t now = bg_clock_now_ms() / 1000;
    bg_rpc_value *record = bg_rpc_new_struct(&session->client.memory);
    bg_rpc_set_text(record, TABLE_NAME, swap->name->table);
    bg_rpc_set_text(record, TABLE_DATABASE, swap->name->levels[0]);
    bg_rpc_set_text(record, TABLE_OWNER, owner ? owner : session->hive->server.user);
    bg_rpc_set_number(record, TABLE_CREATE_TIME, BG_RPC_I32, now);
    bg_rpc_set_number(record, TABLE_ACCESS_TIME, BG_RPC_I32, now);
    bg_rpc_set_number(record, TABLE_RETENTION, BG_RPC_I32, INT32_MAX);
    bg_rpc_set_list(record, TABLE_PARTITION_KEYS, BG_RPC_STRUCT);
    bg_rpc_set_text(record, TABLE_TYPE, BG_ENTRY_EXTERNAL_TABLE);

    bg_rpc_value *storage = require_struct(record, TABLE_STORAGE);
    set_formats(storage, false);
    bg_rpc_set_map(require_struct(storage, STORAGE_SERDE), SERDE_PARAMETERS, NULL);
    return record;
}

bergy_status bg_hive_record_update(bg_hive_session *session, bg_rpc_value *record,
                                   const bg_pointer_swap *swap, bergy_error *error) {
    bg_rpc_memory *memory = &session->client.memory;
    const bergy_metadata *metadata = swap->metadata;
    parameter_writer out = {.memory = memory, .longest = (size_t)session->hive->longest_parameter};
    BG_TRY_ALLOC(bg_rpc_get_map(record, TABLE_PARAMETERS, &out.parameters, memory->arena), error);
    update_parameters(&out, swap);

    bg_rpc_value *storage = require_struct(record, TABLE_STORAGE);
    bg_rpc_set_text(storage, STORAGE_LOCATION, metadata->location);
    update_columns(session, storage, metadata->schema->root.type);
    if (bergy_properties_get(&metadata->properties, SERVES_HIVE)) {
        bool serves_hive = false;
        BG_TRY(bg_properties_get_bool(&metadata->properties, SERVES_HIVE, &serves_hive, error));
        set_formats(storage, serves_hive);
        put(&out, "storage_handler", serves_hive ? ICEBERG_CLASS "StorageHandler" : NULL);
    }
    bg_rpc_set_map(record, TABLE_PARAMETERS, &out.parameters);
    BG_TRY_ALLOC(!memory->failed, error);
    return BERGY_OK;
}
