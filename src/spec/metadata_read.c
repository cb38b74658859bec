#include "spec/metadata.h"

#include "base/text.h"
#include "spec/geoarrow.h"
#include "spec/metadata_keys.h"

#include <inttypes.h>

/* How Java writes "no current snapshot". */
#define NO_SNAPSHOT INT64_C(-1)

static const char *const table_keys[] = {KEY_FORMAT_VERSION,
                                         KEY_TABLE_UUID,
                                         KEY_LOCATION,
                                         KEY_LAST_SEQUENCE_NUMBER,
                                         KEY_NEXT_ROW_ID,
                                         KEY_LAST_UPDATED,
                                         KEY_LAST_COLUMN_ID,
                                         KEY_LEGACY_SCHEMA,
                                         KEY_SCHEMAS,
                                         KEY_CURRENT_SCHEMA_ID,
                                         KEY_LEGACY_SPEC,
                                         KEY_SPECS,
                                         KEY_DEFAULT_SPEC_ID,
                                         KEY_LAST_PARTITION_ID,
                                         KEY_SORT_ORDERS,
                                         KEY_DEFAULT_SORT_ORDER_ID,
                                         KEY_PROPERTIES,
                                         KEY_CURRENT_SNAPSHOT_ID,
                                         KEY_REFS,
                                         KEY_SNAPSHOTS,
                                         KEY_SNAPSHOT_LOG,
                                         KEY_METADATA_LOG,
                                         NULL};
static const char *const snapshot_keys[] = {KEY_SNAPSHOT_ID,
                                            KEY_PARENT_SNAPSHOT_ID,
                                            KEY_SEQUENCE_NUMBER,
                                            KEY_TIMESTAMP,
                                            KEY_SUMMARY,
                                            KEY_MANIFEST_LIST,
                                            KEY_MANIFESTS,
                                            KEY_SCHEMA_ID,
                                            KEY_FIRST_ROW_ID,
                                            KEY_ADDED_ROWS,
                                            NULL};
static const char *const ref_keys[] = {KEY_SNAPSHOT_ID,           KEY_REF_TYPE,         KEY_MAX_REF_AGE,
                                       KEY_MIN_SNAPSHOTS_TO_KEEP, KEY_MAX_SNAPSHOT_AGE, NULL};

static bergy_status keep_other_members(const bg_json *object, const char *const *known_keys, bg_arena *arena,
                                       const char **others, bergy_error *error) {
    bg_buffer text = {0};
    for (const bg_json *member = object->first; member; member = member->next) {
        const char *const *known = known_keys;
        while (*known && strcmp(*known, member->key) != 0) {
            known++;
        }
        if (!*known) {
            bg_json_put_tree(&text, member->key, member);
        }
    }
    if (text.size > 0 || text.failed) {
        *others = bg_buffer_move_to_arena(&text, arena);
        BG_TRY_ALLOC(*others, error);
    }
    return BERGY_OK;
}

bergy_status bg_properties_from_json(const bg_json *parent, const char *key, bg_arena *arena,
                                     bergy_properties *properties, bergy_error *error) {
    const bg_json *object = bg_json_empty();
    BG_TRY(bg_json_get(parent, key, BG_JSON_OBJECT, BG_OPTIONAL, &object, error));
    properties->items = BG_NEW(arena, bg_property, object->count);
    BG_TRY_ALLOC(properties->items, error);
    for (const bg_json *member = object->first; member; member = member->next) {
        if (member->kind != BG_JSON_NULL) {
            bg_property *property = &properties->items[properties->count++];
            property->key = bg_arena_text(arena, member->key);
            property->value = bg_arena_copy(arena, member->text.data, member->text.size);
            BG_TRY_ALLOC(property->key && property->value, error);
        }
    }
    return BERGY_OK;
}

/* The list under `key`, or else a list of the one legacy member. */
static bergy_status find_list(const bg_json *root, const char *key, const char *legacy_key, bg_json *list,
                              bergy_error *error) {
    const bg_json *found = bg_json_empty();
    BG_TRY(bg_json_get(root, key, BG_JSON_ARRAY, BG_OPTIONAL, &found, error));
    *list = *found;
    if (list->count == 0 && legacy_key) {
        list->first = bg_json_member(root, legacy_key);
        list->count = 1;
        return list->first ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "'%s' is missing", key);
    }
    return BERGY_OK;
}

static bergy_status fail_unknown_id(const char *key, int64_t id, bergy_error *error) {
    return BG_FAIL(error, BERGY_CORRUPT, "'%s' is %" PRId64 ", which the file does not have", key, id);
}

static bergy_status read_schemas(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    bg_json list;
    BG_TRY(find_list(root, KEY_SCHEMAS, KEY_LEGACY_SCHEMA, &list, error));
    bg_schema *schemas = BG_NEW(&table->arena, bg_schema, list.count);
    BG_TRY_ALLOC(schemas, error);
    table->schemas = schemas;
    for (const bg_json *item = list.first; table->schema_count < list.count; item = item->next) {
        BG_TRY(bg_schema_from_json(item, &table->arena, &schemas[table->schema_count], error));
        bg_resolve_crs_keys(schemas[table->schema_count++].root.type, &table->properties);
    }

    int32_t id = schemas[list.count - 1].id;
    BG_TRY(bg_json_get_int32(root, KEY_CURRENT_SCHEMA_ID, BG_OPTIONAL, &id, error));
    table->schema = bg_metadata_find_schema(table, id);
    return table->schema ? BERGY_OK : fail_unknown_id(KEY_CURRENT_SCHEMA_ID, id, error);
}

/* A void field stands in the place of the one that it replaced. */
static int32_t count_reuses(const bergy_metadata *table, const bg_partition_spec *own,
                            const bg_partition_field *field) {
    int32_t count = 0;
    for (const bg_partition_spec *spec = table->specs; spec < own; spec++) {
        for (const bg_partition_field *other = spec->fields; other < spec->fields + spec->field_count;
             other++) {
            if (other->field_id != field->field_id || other->transform.kind == BG_VOID) {
                continue;
            }
            if (field->transform.kind == BG_VOID ||
                (other->source_id == field->source_id &&
                 strcmp(other->transform.name, field->transform.name) == 0)) {
                return other->reuse_count;
            }
            count = BG_MAX(count, other->reuse_count + 1);
        }
    }
    return count;
}

static void bind_spec(bergy_metadata *table, const bg_partition_spec *spec) {
    for (size_t i = 0; i < spec->field_count; i++) {
        bg_partition_field *field = (bg_partition_field *)&spec->fields[i];
        const bergy_field *source = bg_type_find_field(table->schema->root.type, field->source_id);
        for (size_t older = table->schema_count; !source && older > 0; older--) {
            source = bg_type_find_field(table->schemas[older - 1].root.type, field->source_id);
        }
        bg_partition_field_bind(field, source ? source->type : NULL);
        field->reuse_count = count_reuses(table, spec, field);
        table->last_partition_id = BG_MAX(table->last_partition_id, field->field_id);
    }
}

static bergy_status read_specs(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    bg_json list;
    BG_TRY(find_list(root, KEY_SPECS, KEY_LEGACY_SPEC, &list, error));
    bg_partition_spec *specs = BG_NEW(&table->arena, bg_partition_spec, list.count);
    BG_TRY_ALLOC(specs, error);
    table->specs = specs;
    table->last_partition_id = BG_FIRST_PARTITION_FIELD_ID - 1;
    BG_TRY(bg_json_get_int32(root, KEY_LAST_PARTITION_ID, BG_OPTIONAL, &table->last_partition_id, error));
    for (const bg_json *item = list.first; table->spec_count < list.count; item = item->next) {
        BG_TRY(bg_partition_spec_from_json(item, &table->arena, &specs[table->spec_count], error));
        bind_spec(table, &specs[table->spec_count++]);
    }

    int32_t id = specs[list.count - 1].id;
    BG_TRY(bg_json_get_int32(root, KEY_DEFAULT_SPEC_ID, BG_OPTIONAL, &id, error));
    table->spec = bg_metadata_find_spec(table, id);
    return table->spec ? BERGY_OK : fail_unknown_id(KEY_DEFAULT_SPEC_ID, id, error);
}

static bergy_status read_sort_orders(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    bg_json list;
    int32_t id = BG_UNSORTED_ORDER_ID;
    BG_TRY(find_list(root, KEY_SORT_ORDERS, NULL, &list, error));
    BG_TRY(bg_json_get_int32(root, KEY_DEFAULT_SORT_ORDER_ID, BG_OPTIONAL, &id, error));
    bg_sort_order *orders = BG_NEW(&table->arena, bg_sort_order, list.count + 1);
    BG_TRY_ALLOC(orders, error);
    table->sort_orders = orders;
    for (const bg_json *item = list.first; item; item = item->next) {
        bg_sort_order *order = &orders[table->sort_order_count++];
        BG_TRY(bg_sort_order_from_json(item, &table->arena, order, error));
        table->sort_order = order->id == id ? order : table->sort_order;
    }

    if (!table->sort_order && id == BG_UNSORTED_ORDER_ID) {
        table->sort_order = &orders[table->sort_order_count++];
    }
    return table->sort_order ? BERGY_OK : fail_unknown_id(KEY_DEFAULT_SORT_ORDER_ID, id, error);
}

static bergy_status read_manifest_paths(const bg_json *json, bg_arena *arena, bg_snapshot *snapshot,
                                        bergy_error *error) {
    const bg_json *list;
    BG_TRY(bg_json_get(json, KEY_MANIFESTS, BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    const char **paths = BG_NEW(arena, const char *, list->count);
    BG_TRY_ALLOC(paths, error);
    snapshot->manifests = paths;
    for (const bg_json *item = list->first; item; item = item->next) {
        const char *path = bg_arena_copy(arena, item->text.data, item->text.size);
        BG_TRY_ALLOC(path, error);
        paths[snapshot->manifest_count++] = path;
    }
    return BERGY_OK;
}

static bergy_status read_snapshot(const bg_json *json, bg_arena *arena, bg_snapshot *snapshot,
                                  bergy_error *error) {
    snapshot->schema_id = -1;
    snapshot->is_encrypted = bg_json_member(json, "key-id") != NULL;
    snapshot->has_parent = bg_json_member(json, KEY_PARENT_SNAPSHOT_ID) != NULL;
    BG_TRY(bg_json_get_int64(json, KEY_SNAPSHOT_ID, BG_REQUIRED, &snapshot->id, error));
    BG_TRY(bg_json_get_int64(json, KEY_PARENT_SNAPSHOT_ID, BG_OPTIONAL, &snapshot->parent_id, error));
    BG_TRY(bg_json_get_int64(json, KEY_SEQUENCE_NUMBER, BG_OPTIONAL, &snapshot->sequence_number, error));
    BG_TRY(bg_json_get_int64(json, KEY_TIMESTAMP, BG_REQUIRED, &snapshot->timestamp_ms, error));
    BG_TRY(bg_json_get_int32(json, KEY_SCHEMA_ID, BG_OPTIONAL, &snapshot->schema_id, error));
    snapshot->first_row_id = snapshot->added_rows = -1;
    BG_TRY(bg_json_get_int64(json, KEY_FIRST_ROW_ID, BG_OPTIONAL, &snapshot->first_row_id, error));
    BG_TRY(bg_json_get_int64(json, KEY_ADDED_ROWS, BG_OPTIONAL, &snapshot->added_rows, error));
    BG_TRY(bg_properties_from_json(json, KEY_SUMMARY, arena, &snapshot->summary, error));

    const bg_presence list_presence = bg_json_member(json, KEY_MANIFESTS) ? BG_OPTIONAL : BG_REQUIRED;
    BG_TRY(bg_json_get_text(json, KEY_MANIFEST_LIST, list_presence, arena, &snapshot->manifest_list, error));
    if (!snapshot->manifest_list) {
        BG_TRY(read_manifest_paths(json, arena, snapshot, error));
    }
    return keep_other_members(json, snapshot_keys, arena, &snapshot->other_members, error);
}

static bergy_status read_snapshots(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    bg_json list;
    BG_TRY(find_list(root, KEY_SNAPSHOTS, NULL, &list, error));
    bg_snapshot *snapshots = BG_NEW(&table->arena, bg_snapshot, list.count);
    BG_TRY_ALLOC(snapshots, error);
    table->snapshots = snapshots;
    for (const bg_json *item = list.first; item; item = item->next) {
        BG_TRY_IN(read_snapshot(item, &table->arena, &snapshots[table->snapshot_count++], error), error,
                  "a snapshot");
    }
    return BERGY_OK;
}

static bergy_status read_ref(const bg_json *json, bergy_metadata *table, bg_ref *ref, bergy_error *error) {
    const bg_json *type;
    ref->name = bg_arena_text(&table->arena, json->key);
    BG_TRY_ALLOC(ref->name, error);
    BG_TRY(bg_json_get_int64(json, KEY_SNAPSHOT_ID, BG_REQUIRED, &ref->snapshot_id, error));
    BG_TRY(bg_json_get(json, KEY_REF_TYPE, BG_JSON_STRING, BG_REQUIRED, &type, error));
    BG_TRY(bg_json_get_int64(json, KEY_MAX_REF_AGE, BG_OPTIONAL, &ref->max_ref_age_ms, error));
    BG_TRY(
        bg_json_get_int64(json, KEY_MIN_SNAPSHOTS_TO_KEEP, BG_OPTIONAL, &ref->min_snapshots_to_keep, error));
    BG_TRY(bg_json_get_int64(json, KEY_MAX_SNAPSHOT_AGE, BG_OPTIONAL, &ref->max_snapshot_age_ms, error));
    ref->is_tag = bg_equal_ignoring_case(type->text, REF_TYPE_TAG);
    if (!bg_metadata_find_snapshot(table, ref->snapshot_id)) {
        return fail_unknown_id(KEY_SNAPSHOT_ID, ref->snapshot_id, error);
    }
    return keep_other_members(json, ref_keys, &table->arena, &ref->other_members, error);
}

static bergy_status read_refs(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    const bg_json *object = bg_json_empty();
    BG_TRY(bg_json_get(root, KEY_REFS, BG_JSON_OBJECT, BG_OPTIONAL, &object, error));
    bg_ref *refs = BG_NEW(&table->arena, bg_ref, object->count + 1);
    BG_TRY_ALLOC(refs, error);
    table->refs = refs;
    for (const bg_json *member = object->first; member; member = member->next) {
        BG_TRY_IN(read_ref(member, table, &refs[table->ref_count++], error), error, "ref %s", member->key);
    }

    int64_t current = NO_SNAPSHOT;
    BG_TRY(bg_json_get_int64(root, KEY_CURRENT_SNAPSHOT_ID, BG_OPTIONAL, &current, error));
    const bg_ref *main_branch = bg_metadata_find_ref(table, BG_MAIN_BRANCH);
    if (current == NO_SNAPSHOT || (main_branch && main_branch->snapshot_id == current)) {
        return BERGY_OK;
    }
    if (main_branch) {
        return BG_FAIL(error, BERGY_CORRUPT,
                       "'" KEY_CURRENT_SNAPSHOT_ID "' is not the head of the branch main");
    }
    refs[table->ref_count++] = (bg_ref){.name = BG_MAIN_BRANCH, .snapshot_id = current};
    return bg_metadata_find_snapshot(table, current)
               ? BERGY_OK
               : fail_unknown_id(KEY_CURRENT_SNAPSHOT_ID, current, error);
}

static bergy_status read_logs(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    bg_json snapshot_list;
    bg_json file_list;
    BG_TRY(find_list(root, KEY_SNAPSHOT_LOG, NULL, &snapshot_list, error));
    BG_TRY(find_list(root, KEY_METADATA_LOG, NULL, &file_list, error));
    bg_snapshot_log_entry *change = BG_NEW(&table->arena, bg_snapshot_log_entry, snapshot_list.count);
    bg_metadata_log_entry *file = BG_NEW(&table->arena, bg_metadata_log_entry, file_list.count);
    BG_TRY_ALLOC(change && file, error);
    table->snapshot_log = change;
    table->snapshot_log_count = snapshot_list.count;
    table->metadata_log = file;
    table->metadata_log_count = file_list.count;

    for (const bg_json *item = snapshot_list.first; item; item = item->next, change++) {
        BG_TRY(bg_json_get_int64(item, KEY_TIMESTAMP, BG_REQUIRED, &change->timestamp_ms, error));
        BG_TRY(bg_json_get_int64(item, KEY_SNAPSHOT_ID, BG_REQUIRED, &change->snapshot_id, error));
    }
    for (const bg_json *item = file_list.first; item; item = item->next, file++) {
        BG_TRY(bg_json_get_int64(item, KEY_TIMESTAMP, BG_REQUIRED, &file->timestamp_ms, error));
        BG_TRY(bg_json_get_text(item, KEY_METADATA_FILE, BG_REQUIRED, &table->arena, &file->file, error));
    }
    return BERGY_OK;
}

static bergy_status note_statistics_files(const bg_json *root, const char *key, bergy_metadata *table,
                                          bergy_error *error) {
    bg_json list;
    BG_TRY(find_list(root, key, NULL, &list, error));
    for (const bg_json *item = list.first; item; item = item->next) {
        table->statistics_files = bg_arena_grow(&table->arena, table->statistics_files,
                                                table->statistics_file_count, sizeof(char *));
        BG_TRY_ALLOC(table->statistics_files, error);
        BG_TRY(bg_json_get_text(item, KEY_STATISTICS_PATH, BG_REQUIRED, &table->arena,
                                &table->statistics_files[table->statistics_file_count++], error));
    }
    return BERGY_OK;
}

static bergy_status read_table(const bg_json *root, bergy_metadata *table, bergy_error *error) {
    BG_TRY(bg_json_get_int32(root, KEY_FORMAT_VERSION, BG_REQUIRED, &table->format_version, error));
    if (table->format_version < 1 || table->format_version > BG_NEWEST_FORMAT_VERSION) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "format version %d is not supported: only 1 to %d are",
                       table->format_version, BG_NEWEST_FORMAT_VERSION);
    }

    const bg_presence since_version_2 = table->format_version >= 2 ? BG_REQUIRED : BG_OPTIONAL;
    BG_TRY(bg_json_get_text(root, KEY_TABLE_UUID, BG_OPTIONAL, &table->arena, &table->uuid, error));
    BG_TRY(bg_json_get_text(root, KEY_LOCATION, BG_REQUIRED, &table->arena, &table->location, error));
    BG_TRY(bg_json_get_int64(root, KEY_LAST_SEQUENCE_NUMBER, since_version_2, &table->last_sequence_number,
                             error));
    BG_TRY(bg_json_get_int64(root, KEY_NEXT_ROW_ID, BG_OPTIONAL, &table->next_row_id, error));
    BG_TRY(bg_json_get_int64(root, KEY_LAST_UPDATED, BG_REQUIRED, &table->last_updated_ms, error));
    BG_TRY(bg_json_get_int32(root, KEY_LAST_COLUMN_ID, BG_REQUIRED, &table->last_column_id, error));
    BG_TRY(bg_properties_from_json(root, KEY_PROPERTIES, &table->arena, &table->properties, error));

    BG_TRY(read_schemas(root, table, error));
    BG_TRY(read_specs(root, table, error));
    BG_TRY(read_sort_orders(root, table, error));
    BG_TRY(read_snapshots(root, table, error));
    BG_TRY(read_refs(root, table, error));
    BG_TRY(read_logs(root, table, error));
    BG_TRY(note_statistics_files(root, KEY_STATISTICS, table, error));
    BG_TRY(note_statistics_files(root, KEY_PARTITION_STATISTICS, table, error));
    return keep_other_members(root, table_keys, &table->arena, &table->other_members, error);
}

bergy_status bg_metadata_from_json(const bg_json *root, const char *file, bergy_metadata **metadata,
                                   bergy_error *error) {
    bergy_metadata *table;
    BG_TRY(bg_metadata_draft(NULL, &table, error));
    table->file = file ? bg_arena_text(&table->arena, file) : NULL;
    const bergy_status status = table->file || !file ? read_table(root, table, error) : BG_FAIL_MEMORY(error);
    if (status != BERGY_OK) {
        bergy_metadata_free(table);
        return status;
    }
    *metadata = table;
    return BERGY_OK;
}

bergy_status bg_metadata_parse(bg_bytes text, const char *file, bergy_metadata **metadata,
                               bergy_error *error) {
    bg_arena tree = {0};
    const bg_json *root;
    bergy_status status = bg_json_parse(text, &tree, &root, error);
    if (status == BERGY_OK) {
        status = bg_metadata_from_json(root, file, metadata, error);
    }
    bg_arena_release(&tree);
    if (status != BERGY_OK && file) {
        bg_error_add_context(error, "metadata file %s", file);
    }
    return status;
}

bergy_status bergy_metadata_from_json(const char *json, const char *file, bergy_metadata **metadata,
                                      bergy_error *error) {
    return bg_metadata_parse(bg_bytes_of_text(json), file, metadata, error);
}
