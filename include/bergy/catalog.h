/* Catalogs: namespaces, and the tables in them. Names are dotted, as strings.h describes. */
#ifndef BERGY_CATALOG_H
#define BERGY_CATALOG_H

#include <bergy/arrow.h>
#include <bergy/strings.h>
#include <bergy/table.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_catalog bergy_catalog;

/* Opens the catalog `name`, or for NULL the default one, from PyIceberg's properties, such as `type`, `uri`
 * and `warehouse`. `properties` win over PYICEBERG_CATALOG__<NAME>__<KEY> variables, and those over
 * .pyiceberg.yaml. */
BERGY_API bergy_status bergy_catalog_load(const char *name, const bergy_properties *properties,
                                          bergy_catalog **catalog, bergy_error *error);

/* The same from `properties` alone. */
BERGY_API bergy_status bergy_catalog_open(const char *name, const bergy_properties *properties,
                                          bergy_catalog **catalog, bergy_error *error);

/* Opens a catalog URI, a configured name, or else a warehouse folder, whose catalog is `catalog.db` and
 * is made by the first write. NULL is the configured default catalog, else ./warehouse. */
BERGY_API bergy_status bergy_catalog_connect(const char *target, const bergy_properties *properties,
                                             bergy_catalog **catalog, bergy_error *error);

/* Opens the embedded catalog of a folder, even where a configured catalog has the folder's name. */
BERGY_API bergy_status bergy_catalog_open_folder(const char *folder, const bergy_properties *properties,
                                                 bergy_catalog **catalog, bergy_error *error);

/* A text from which bergy_catalog_restore opens the same catalog, in any process and from any folder. It
 * holds the catalog's properties, secrets too, and only the same release reads it. Free it with
 * bergy_text_free. A catalog in memory is shared within its process, and elsewhere refuses every call. */
BERGY_API bergy_status bergy_catalog_save(const bergy_catalog *catalog, char **saved, bergy_error *error);
BERGY_API bergy_status bergy_catalog_restore(const char *saved, bergy_catalog **catalog, bergy_error *error);

/* The names of the catalogs that .pyiceberg.yaml and the variables configure, sorted. */
BERGY_API bergy_status bergy_catalog_list_configured(bergy_names **names, bergy_error *error);

BERGY_API void bergy_catalog_free(bergy_catalog *catalog);

BERGY_API const char *bergy_catalog_name(const bergy_catalog *catalog);
/* As the property `type` spells it, also where that was inferred: "rest", "sql", "glue", "hive" or
 * "in-memory". */
BERGY_API const char *bergy_catalog_type(const bergy_catalog *catalog);
/* With the name, these open the same catalog again through bergy_catalog_open. They may hold secrets. */
BERGY_API const bergy_properties *bergy_catalog_properties(const bergy_catalog *catalog);

/* Whether bergy_transaction_commit_all takes several tables. */
BERGY_API bool bergy_catalog_can_commit_all(const bergy_catalog *catalog);

/* Where the catalog's own credentials come from, for people, and with no secret. NULL where it uses none.
 * Free it with bergy_text_free. */
BERGY_API bergy_status bergy_catalog_describe_credentials(bergy_catalog *catalog, char **source,
                                                          bergy_error *error);

BERGY_API bergy_status bergy_catalog_create_namespace(bergy_catalog *catalog, const char *name,
                                                      const bergy_properties *properties, bergy_error *error);
/* Fails while the namespace holds tables or other namespaces. */
BERGY_API bergy_status bergy_catalog_drop_namespace(bergy_catalog *catalog, const char *name,
                                                    bergy_error *error);
/* The full names of the namespaces directly under `parent` (NULL for the top), sorted. */
BERGY_API bergy_status bergy_catalog_list_namespaces(bergy_catalog *catalog, const char *parent,
                                                     bergy_names **names, bergy_error *error);
BERGY_API bergy_status bergy_catalog_load_namespace(bergy_catalog *catalog, const char *name,
                                                    bergy_properties **properties, bergy_error *error);
/* Sets and removes properties at once. A key may not be in both. */
BERGY_API bergy_status bergy_catalog_update_namespace(bergy_catalog *catalog, const char *name,
                                                      const bergy_properties *updates,
                                                      const char *const *removals, size_t removal_count,
                                                      bergy_error *error);

/* What a new table looks like. Field ids are assigned afresh, and the spec and order follow them. */
typedef struct bergy_table_definition {
    size_t size;

    /* One of: a schema in the spec's JSON form; an Arrow schema, which stays yours; `schema_text`. */
    const char *schema_json;
    const struct ArrowSchema *arrow_schema;

    /* At most one of: a partition spec in JSON; terms such as "region", "day(ts)" or "bucket(8, id)". */
    const char *partition_spec_json;
    const char *const *partition_by;
    size_t partition_by_count;

    /* A sort order in JSON, or else `sort_by`. */
    const char *sort_order_json;

    const char *location;               /* by default, a free folder under the namespace's location */
    const bergy_properties *properties; /* "format-version" chooses that; by default it is 2 */

    const char *const *sort_by; /* terms such as "id", "day(ts)" or "ts desc nulls last" */
    size_t sort_by_count;
    const char *schema_text; /* such as "id long not null, tags list<string>" */
} bergy_table_definition;

BERGY_API bergy_status bergy_catalog_create_table(bergy_catalog *catalog, const char *name,
                                                  const bergy_table_definition *definition,
                                                  bergy_table **table, bergy_error *error);
BERGY_API bergy_status bergy_catalog_load_table(bergy_catalog *catalog, const char *name, bergy_table **table,
                                                bergy_error *error);
/* A handle that shows `metadata`, a version of the table `name`, though there may be later ones. Only a REST
 * catalog is asked, for the table's credentials. */
BERGY_API bergy_status bergy_catalog_load_table_at(bergy_catalog *catalog, const char *name,
                                                   bergy_metadata *metadata, bergy_table **table,
                                                   bergy_error *error);
/* The full names of a namespace's tables, sorted. */
BERGY_API bergy_status bergy_catalog_list_tables(bergy_catalog *catalog, const char *namespace_name,
                                                 bergy_names **names, bergy_error *error);
BERGY_API bergy_status bergy_catalog_rename_table(bergy_catalog *catalog, const char *from, const char *to,
                                                  bergy_error *error);
/* Gives a name to the table that a metadata file describes. */
BERGY_API bergy_status bergy_catalog_register_table(bergy_catalog *catalog, const char *name,
                                                    const char *metadata_location, bergy_table **table,
                                                    bergy_error *error);
/* The same, in one step in place of any table of that name, whose files stay. */
BERGY_API bergy_status bergy_catalog_reregister_table(bergy_catalog *catalog, const char *name,
                                                      const char *metadata_location, bergy_table **table,
                                                      bergy_error *error);
/* Forgets the table and leaves its files. */
BERGY_API bergy_status bergy_catalog_drop_table(bergy_catalog *catalog, const char *name, bergy_error *error);
/* Drops the table, then deletes the files that it reaches inside its own locations.
 * Data files stay where the table sets gc.enabled=false. A REST catalog does this itself, by its own rules.
 */
BERGY_API bergy_status bergy_catalog_purge_table(bergy_catalog *catalog, const char *name,
                                                 bergy_error *error);

BERGY_END_DECLARATIONS

#endif
