#include "catalog/glue/table_input.h"

#include "base/text.h"
#include "catalog/metastore/entry.h"
#include "spec/table_properties.h"

#define STORAGE "StorageDescriptor"
#define COLUMNS "Columns"
#define LOCATION "Location"
#define MORE_LOCATIONS "AdditionalLocations"
#define DESCRIPTION "Description"
#define LONGEST_PARAMETER 512000
#define LONGEST_DESCRIPTION 2048
#define LONGEST_NAME 255
#define LONGEST_TYPE 131072

/* Glue refuses the members that only it may set, so these are named. */
static const char *const KEPT[] = {"Owner",
                                   "LastAccessTime",
                                   "LastAnalyzedTime",
                                   "Retention",
                                   "PartitionKeys",
                                   "ViewOriginalText",
                                   "ViewExpandedText",
                                   "TargetTable",
                                   "FederatedTable",
                                   NULL};

static const bg_json *items_of(const bg_json *object, const char *key) {
    const bg_json *list = bg_json_member(object, key);
    return list && list->kind == BG_JSON_ARRAY ? list->first : NULL;
}

static const bg_json *find_column(const bg_json *storage, const char *name) {
    const bg_json *column = items_of(storage, COLUMNS);
    while (column && (!bg_glue_text(column, "Name") || strcasecmp(bg_glue_text(column, "Name"), name) != 0)) {
        column = column->next;
    }
    return column;
}

/* Glue would refuse the whole commit for a column that it cannot hold, so that one is left out. */
static void put_column(bg_buffer *out, const bergy_field *field, bool is_current, const bg_json *old,
                       bg_arena *arena) {
    const char *type = bg_hive_type_name(field->type, BG_HIVE_TIMESTAMP, arena);
    if (type && !(bg_entry_is_line(field->name, LONGEST_NAME) && bg_entry_is_line(type, LONGEST_TYPE))) {
        return;
    }
    const char *comment = field->doc ? bg_entry_comment(field->doc, arena) : bg_glue_text(old, "Comment");
    const char *id = bg_arena_format(arena, "%d", field->id);
    bergy_properties parameters = {0};
    out->failed |=
        !type || !id || (field->doc && !comment) || !bg_glue_get_parameters(old, &parameters, arena) ||
        !bg_properties_set(&parameters, arena, "iceberg.field.id", id) ||
        !bg_properties_set(&parameters, arena, "iceberg.field.optional",
                           field->required ? "false" : "true") ||
        !bg_properties_set(&parameters, arena, "iceberg.field.current", is_current ? "true" : "false");

    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, "Name", field->name);
    bg_json_put_text(out, "Type", type);
    bg_json_put_text(out, "Comment", comment);
    bg_glue_put_parameters(out, &parameters);
    bg_json_close(out, '}');
}

/* Columns that only earlier schemas have come last, since permissions on them must hold for time travel. */
static void put_columns(bg_buffer *out, const bergy_metadata *metadata, const bg_json *storage,
                        bg_arena *arena) {
    bergy_properties listed = {0};
    bg_json_open(out, COLUMNS, '[');
    for (size_t turn = 0; turn <= metadata->schema_count; turn++) {
        const bg_type *columns = (turn == 0 ? metadata->schema : &metadata->schemas[turn - 1])->root.type;
        for (size_t i = 0; i < columns->field_count; i++) {
            const bergy_field *field = &columns->fields[i];
            if (!bergy_properties_get(&listed, field->name)) {
                out->failed |= !bg_properties_set(&listed, arena, field->name, "");
                put_column(out, field, turn == 0, find_column(storage, field->name), arena);
            }
        }
    }
    bg_json_close(out, ']');
}

static void put_more_locations(bg_buffer *out, const bergy_metadata *metadata, const bg_json *storage,
                               bg_arena *arena) {
    const char *const ours[] = {bg_data_path_of(&metadata->properties),
                                bergy_properties_get(&metadata->properties, BG_PROPERTY_METADATA_PATH)};
    bergy_properties all = {0};
    for (const bg_json *item = items_of(storage, MORE_LOCATIONS); item; item = item->next) {
        out->failed |= bg_json_string(item) && !bg_properties_set(&all, arena, bg_json_string(item), "");
    }
    for (size_t i = 0; i < BG_COUNT_OF(ours); i++) {
        out->failed |= ours[i] && !bg_properties_set(&all, arena, ours[i], "");
    }
    bg_json_open(out, MORE_LOCATIONS, '[');
    for (size_t i = 0; i < all.count; i++) {
        bg_json_put_text(out, NULL, all.items[i].key);
    }
    bg_json_close(out, ']');
}

static void put_storage(bg_buffer *out, const bergy_metadata *metadata, const bg_json *storage,
                        bg_arena *arena) {
    bg_json_open(out, STORAGE, '{');
    for (const bg_json *member = storage && storage->kind == BG_JSON_OBJECT ? storage->first : NULL; member;
         member = member->next) {
        if (!bg_text_equal(member->key, COLUMNS) && !bg_text_equal(member->key, LOCATION) &&
            !bg_text_equal(member->key, MORE_LOCATIONS)) {
            bg_json_put_tree(out, member->key, member);
        }
    }
    bg_json_put_text(out, LOCATION, metadata->location);
    put_more_locations(out, metadata, storage, arena);
    put_columns(out, metadata, storage, arena);
    bg_json_close(out, '}');
}

/* From PyIceberg's property, else from Java's, else as it was. */
static void put_description(bg_buffer *out, const bergy_metadata *metadata, const bg_json *table,
                            bg_arena *arena) {
    const char *text = bergy_properties_get(&metadata->properties, DESCRIPTION);
    text = text ? text : bergy_properties_get(&metadata->properties, BG_ENTRY_COMMENT);
    text = text ? text : bg_glue_text(table, DESCRIPTION);
    if (text) {
        text = bg_entry_fit_text(text, LONGEST_DESCRIPTION, "\r\n\t", arena);
        out->failed |= !text;
        bg_json_put_text(out, DESCRIPTION, text);
    }
}

static void begin_table(bg_buffer *out, const bg_json *table, const char *name) {
    bg_json_open(out, "TableInput", '{');
    bg_json_put_text(out, "Name", name);
    bg_json_put_text(out, "TableType", BG_ENTRY_EXTERNAL_TABLE);
    bg_glue_copy_members(out, table, KEPT);
}

void bg_glue_put_swapped_table(bg_buffer *out, const bg_json *table, const bg_pointer_swap *swap,
                               bg_arena *arena) {
    bergy_properties parameters = {0};
    out->failed |= !bg_glue_get_parameters(table, &parameters, arena) ||
                   !bg_entry_update(&parameters, swap, LONGEST_PARAMETER, arena);
    begin_table(out, table, swap->name->table);
    put_description(out, swap->metadata, table, arena);
    bg_glue_put_parameters(out, &parameters);
    put_storage(out, swap->metadata, bg_json_member(table, STORAGE), arena);
    bg_json_close(out, '}');
}

void bg_glue_put_renamed_table(bg_buffer *out, const bg_json *table, const char *name) {
    begin_table(out, table, name);
    bg_glue_copy_members(out, table, (const char *[]){DESCRIPTION, "Parameters", STORAGE, NULL});
    bg_json_close(out, '}');
}
