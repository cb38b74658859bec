#include "spec/view.h"

#include "base/clock.h"
#include "base/sized.h"
#include "base/text.h"
#include "spec/metadata_keys.h"
#include "spec/metadata_update.h"
#include "spec/table_properties.h"

#define VIEW_FORMAT_VERSION 1
#define FIRST_VERSION_ID 1

#define KEY_VIEW_UUID "view-uuid"
#define KEY_CURRENT_VERSION_ID "current-version-id"
#define KEY_VERSIONS "versions"
#define KEY_VERSION_LOG "version-log"
#define KEY_VERSION_ID "version-id"
#define KEY_REPRESENTATIONS "representations"
#define KEY_DEFAULT_CATALOG "default-catalog"
#define KEY_DEFAULT_NAMESPACE "default-namespace"
#define KEY_TYPE "type"
#define KEY_SQL "sql"
#define KEY_DIALECT "dialect"
#define TYPE_SQL "sql"

static bergy_view_query query_at(const bergy_view_query *queries, size_t index) {
    bergy_view_query query;
    bg_sized_read_at(&query, sizeof query, queries, index);
    return query;
}

static const char *find_sql(const bergy_view_query *queries, size_t count, const char *dialect) {
    for (size_t i = 0; i < count; i++) {
        if (bg_equal_ignoring_case(bg_bytes_of_text(query_at(queries, i).dialect), dialect)) {
            return query_at(queries, i).sql;
        }
    }
    return NULL;
}

/* Representations of other types are for other engines. */
static bergy_status read_queries(const bg_json *version, bergy_view *view, bergy_error *error) {
    const bg_json *list;
    BG_TRY(bg_json_get(version, KEY_REPRESENTATIONS, BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    view->queries = BG_NEW(&view->arena, bergy_view_query, list->count);
    view->query_count = 0;
    BG_TRY_ALLOC(view->queries, error);

    for (const bg_json *item = list->first; item; item = item->next) {
        const bg_json *type;
        BG_TRY(bg_json_get(item, KEY_TYPE, BG_JSON_STRING, BG_REQUIRED, &type, error));
        if (bg_equal_ignoring_case(type->text, TYPE_SQL)) {
            bergy_view_query *query = &view->queries[view->query_count++];
            query->size = sizeof *query;
            BG_TRY(bg_json_get_text(item, KEY_SQL, BG_REQUIRED, &view->arena, &query->sql, error));
            BG_TRY(bg_json_get_text(item, KEY_DIALECT, BG_REQUIRED, &view->arena, &query->dialect, error));
        }
    }
    return BERGY_OK;
}

static bergy_status check_dated(const bg_json *item, int32_t *version_id, bergy_error *error) {
    BG_TRY(bg_json_get_int32(item, KEY_VERSION_ID, BG_REQUIRED, version_id, error));
    return bg_json_get_int64(item, KEY_TIMESTAMP, BG_REQUIRED, &(int64_t){0}, error);
}

/* Checks every version, since callers get the whole JSON, and keeps the current one. */
static bergy_status read_versions(const bg_json *root, bergy_view *view, int32_t *schema_id,
                                  bergy_error *error) {
    const bg_json *list;
    const bg_json *current = NULL;
    int32_t current_id;
    BG_TRY(bg_json_get_int32(root, KEY_CURRENT_VERSION_ID, BG_REQUIRED, &current_id, error));
    BG_TRY(bg_json_get(root, KEY_VERSIONS, BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    for (const bg_json *item = list->first; item; item = item->next) {
        const bg_json *unused;
        int32_t id;
        BG_TRY(check_dated(item, &id, error));
        BG_TRY(bg_json_get_int32(item, KEY_SCHEMA_ID, BG_REQUIRED, schema_id, error));
        BG_TRY(bg_json_get(item, KEY_DEFAULT_NAMESPACE, BG_JSON_ARRAY, BG_REQUIRED, &unused, error));
        BG_TRY(bg_json_get(item, KEY_SUMMARY, BG_JSON_OBJECT, BG_OPTIONAL, &unused, error));
        BG_TRY(read_queries(item, view, error));
        current = id == current_id && !current ? item : current;
    }
    if (!current) {
        return BG_FAIL(error, BERGY_CORRUPT, "the current version, %d, is not among the versions",
                       current_id);
    }
    BG_TRY(bg_json_get_int32(current, KEY_SCHEMA_ID, BG_REQUIRED, schema_id, error));
    return read_queries(current, view, error);
}

static bergy_status read_schemas(const bg_json *root, int32_t id, bergy_view *view, bergy_error *error) {
    const bg_json *list;
    BG_TRY(bg_json_get(root, KEY_SCHEMAS, BG_JSON_ARRAY, BG_REQUIRED, &list, error));
    for (const bg_json *item = list->first; item; item = item->next) {
        bg_schema schema;
        BG_TRY(bg_schema_from_json(item, &view->arena, &schema, error));
        view->schema = schema.id == id ? schema : view->schema;
    }
    return view->schema.root.type
               ? BERGY_OK
               : BG_FAIL(error, BERGY_CORRUPT, "the current schema, %d, is not among the schemas", id);
}

static bergy_status read_view(const bg_json *root, bergy_view *view, bergy_error *error) {
    const bg_json *member;
    int32_t number;
    if (bg_json_member(root, KEY_TABLE_UUID)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "it describes a table, not a view");
    }
    BG_TRY(bg_json_get_int32(root, KEY_FORMAT_VERSION, BG_REQUIRED, &number, error));
    if (number != VIEW_FORMAT_VERSION) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "view format version %d is not supported: only %d is",
                       number, VIEW_FORMAT_VERSION);
    }
    BG_TRY(bg_json_get(root, KEY_VIEW_UUID, BG_JSON_STRING, BG_REQUIRED, &member, error));
    BG_TRY(bg_json_get(root, KEY_LOCATION, BG_JSON_STRING, BG_REQUIRED, &member, error));
    BG_TRY(bg_json_get(root, KEY_PROPERTIES, BG_JSON_OBJECT, BG_OPTIONAL, &member, error));
    BG_TRY(bg_json_get(root, KEY_VERSION_LOG, BG_JSON_ARRAY, BG_REQUIRED, &member, error));
    for (const bg_json *item = member->first; item; item = item->next) {
        BG_TRY(check_dated(item, &number, error));
    }
    BG_TRY(read_versions(root, view, &number, error));
    BG_TRY(read_schemas(root, number, view, error));

    bg_buffer text = {0};
    bg_json_put_tree(&text, NULL, root);
    view->json = bg_buffer_move_to_arena(&text, &view->arena);
    BG_TRY_ALLOC(view->json, error);
    return BERGY_OK;
}

bergy_status bg_view_from_json(const bg_json *root, const char *file, bergy_view **view, bergy_error *error) {
    bergy_view *read = bg_calloc(1, sizeof *read);
    BG_TRY_ALLOC(read, error);
    read->file = bg_arena_text(&read->arena, file);
    const bergy_status status = read->file ? read_view(root, read, error) : BG_FAIL_MEMORY(error);
    if (status != BERGY_OK) {
        bergy_view_free(read);
        return status;
    }
    *view = read;
    return BERGY_OK;
}

bergy_status bg_view_parse(bg_bytes text, const char *file, bergy_view **view, bergy_error *error) {
    bg_arena tree = {0};
    const bg_json *root;
    bergy_status status = bg_json_parse(text, &tree, &root, error);
    if (status == BERGY_OK) {
        status = bg_view_from_json(root, file, view, error);
    }
    bg_arena_release(&tree);
    if (status != BERGY_OK) {
        bg_error_add_context(error, "view metadata file %s", file);
    }
    return status;
}

void bergy_view_free(bergy_view *view) {
    if (view) {
        bg_arena_release(&view->arena);
        bg_free(view);
    }
}

const char *bergy_view_file(const bergy_view *view) {
    return view->file;
}

const char *bergy_view_json(const bergy_view *view) {
    return view->json;
}

const bergy_field *bergy_view_schema(const bergy_view *view) {
    return &view->schema.root;
}

const char *bergy_view_sql(const bergy_view *view, const char *dialect) {
    return find_sql(view->queries, view->query_count, dialect);
}

static bergy_status check_queries(const bergy_view_definition *definition, bergy_error *error) {
    if (definition->query_count == 0) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a view needs a query");
    }
    BG_TRY(bg_sized_check_array(definition->queries, definition->query_count, "bergy_view_query", error));
    for (size_t i = 0; i < definition->query_count; i++) {
        const bergy_view_query query = query_at(definition->queries, i);
        if (!query.sql || !*query.sql || !query.dialect || !*query.dialect) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "each query of a view needs its SQL and a dialect");
        }
        if (find_sql(definition->queries, i, query.dialect)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a view cannot have two queries in the dialect %s",
                           query.dialect);
        }
    }
    return BERGY_OK;
}

bergy_status bg_view_define(const bergy_view_definition *definition, const char *location,
                            bg_view_draft *draft, bergy_error *error) {
    *draft = (bg_view_draft){definition};
    BG_TRY(check_queries(definition, error));
    if (!!definition->schema_json + !!definition->arrow_schema + !!definition->schema_text != 1) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a new view needs exactly one schema");
    }

    /* Any type may be named, but Arrow's become those that every engine knows. */
    bg_property version = {BG_PROPERTY_FORMAT_VERSION, definition->arrow_schema ? "2" : "3"};
    const bergy_table_definition columns = {.schema_json = definition->schema_json,
                                            .arrow_schema = definition->arrow_schema,
                                            .schema_text = definition->schema_text,
                                            .properties = &(bergy_properties){&version, 1}};
    BG_TRY(bg_metadata_define(&columns, NULL, location, &draft->common, error));
    draft->common->last_updated_ms = bg_clock_now_ms();
    draft->common->properties = definition->properties ? *definition->properties : (bergy_properties){0};
    return BERGY_OK;
}

static void open_dated(bg_buffer *out, const char *key, const bg_view_draft *draft) {
    bg_json_open(out, key, '{');
    bg_json_put_int(out, KEY_VERSION_ID, FIRST_VERSION_ID);
    bg_json_put_int(out, KEY_TIMESTAMP, draft->common->last_updated_ms);
}

void bg_view_put_version(bg_buffer *out, const char *key, const bg_view_draft *draft) {
    const bergy_view_definition *definition = draft->definition;
    open_dated(out, key, draft);
    bg_json_put_int(out, KEY_SCHEMA_ID, draft->common->schema->id);
    bg_properties_put_json(out, KEY_SUMMARY,
                           definition->summary ? definition->summary : &(bergy_properties){0});
    bg_json_put_text(out, KEY_DEFAULT_CATALOG, definition->default_catalog);

    bg_json_open(out, KEY_DEFAULT_NAMESPACE, '[');
    for (size_t i = 0; i < definition->default_namespace_level_count; i++) {
        bg_json_put_text(out, NULL, definition->default_namespace[i]);
    }
    bg_json_close(out, ']');

    bg_json_open(out, KEY_REPRESENTATIONS, '[');
    for (size_t i = 0; i < definition->query_count; i++) {
        bg_json_open(out, NULL, '{');
        bg_json_put_text(out, KEY_TYPE, TYPE_SQL);
        bg_json_put_text(out, KEY_SQL, query_at(definition->queries, i).sql);
        bg_json_put_text(out, KEY_DIALECT, query_at(definition->queries, i).dialect);
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
    bg_json_close(out, '}');
}

void bg_view_put_json(bg_buffer *out, const bg_view_draft *draft) {
    const bergy_metadata *common = draft->common;
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, KEY_VIEW_UUID, common->uuid);
    bg_json_put_int(out, KEY_FORMAT_VERSION, VIEW_FORMAT_VERSION);
    bg_json_put_text(out, KEY_LOCATION, common->location);
    bg_properties_put_json(out, KEY_PROPERTIES, &common->properties);

    bg_json_open(out, KEY_SCHEMAS, '[');
    bg_schema_put_json(out, NULL, common->schema);
    bg_json_close(out, ']');

    bg_json_put_int(out, KEY_CURRENT_VERSION_ID, FIRST_VERSION_ID);
    bg_json_open(out, KEY_VERSIONS, '[');
    bg_view_put_version(out, NULL, draft);
    bg_json_close(out, ']');

    bg_json_open(out, KEY_VERSION_LOG, '[');
    open_dated(out, NULL, draft);
    bg_json_close(out, '}');
    bg_json_close(out, ']');
    bg_json_close(out, '}');
}
