/* Views: named queries that a catalog keeps for engines to run. REST and SQL catalogs hold them, and the
 * others answer BERGY_UNSUPPORTED. A view and a table never share a name. */
#ifndef BERGY_VIEW_H
#define BERGY_VIEW_H

#include <bergy/catalog.h>

BERGY_BEGIN_DECLARATIONS

/* One version of a view's metadata. It never changes, and what it lends lives as long as it does. */
typedef struct bergy_view bergy_view;

typedef struct bergy_view_query {
    size_t size;
    const char *dialect; /* such as "spark" or "trino" */
    const char *sql;
} bergy_view_query;

typedef struct bergy_view_definition {
    size_t size;

    /* The query's columns: one of these, as in bergy_table_definition. Field ids are assigned afresh. */
    const char *schema_json;
    const struct ArrowSchema *arrow_schema;
    const char *schema_text;

    /* At least one, and at most one for each dialect. */
    const bergy_view_query *queries;
    size_t query_count;

    /* Where the query's short names are looked up. A NULL catalog is the view's own. */
    const char *default_catalog;
    const char *const *default_namespace;
    size_t default_namespace_level_count;

    const bergy_properties *summary; /* such as "engine-name" */
    const char *location;            /* by default, a free folder under the namespace's location */
    const bergy_properties *properties;
} bergy_view_definition;

/* A SQL catalog that lacks the column `iceberg_type` refuses, unless the property schema_version=v1 lets it
 * add that. */
BERGY_API bergy_status bergy_catalog_create_view(bergy_catalog *catalog, const char *name,
                                                 const bergy_view_definition *definition, bergy_view **view,
                                                 bergy_error *error);
/* Gives a name to the view that a metadata file describes. */
BERGY_API bergy_status bergy_catalog_register_view(bergy_catalog *catalog, const char *name,
                                                   const char *metadata_location, bergy_view **view,
                                                   bergy_error *error);
BERGY_API bergy_status bergy_catalog_load_view(bergy_catalog *catalog, const char *name, bergy_view **view,
                                               bergy_error *error);
/* The full names of a namespace's views, sorted. */
BERGY_API bergy_status bergy_catalog_list_views(bergy_catalog *catalog, const char *namespace_name,
                                                bergy_names **names, bergy_error *error);
/* Forgets the view. A SQL catalog leaves its files, and a REST catalog follows its own rules. */
BERGY_API bergy_status bergy_catalog_drop_view(bergy_catalog *catalog, const char *name, bergy_error *error);

BERGY_API void bergy_view_free(bergy_view *view);

/* The metadata file. */
BERGY_API const char *bergy_view_file(const bergy_view *view);
/* The whole of the metadata, in the JSON form of the view specification. */
BERGY_API const char *bergy_view_json(const bergy_view *view);
/* The current version's schema, as a nameless struct whose children are the columns. */
BERGY_API const bergy_field *bergy_view_schema(const bergy_view *view);
/* The current version's query in a dialect, whose case is ignored. NULL when there is none. */
BERGY_API const char *bergy_view_sql(const bergy_view *view, const char *dialect);

BERGY_END_DECLARATIONS

#endif
