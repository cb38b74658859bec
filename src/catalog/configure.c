/* From names, properties and folders to an open catalog. */
#include "catalog/catalog.h"

#include "base/json.h"
#include "base/text.h"
#include "catalog/database/database.h"
#include "catalog/glue/glue.h"
#include "catalog/hive/hive.h"
#include "catalog/rest/rest.h"
#include "catalog/sql/sql.h"
#include "catalog/sqlite.h"
#include "catalog/user_settings.h"
#include "spec/metadata.h"
#include "storage/location.h"
#include "storage/router.h"

#define DEFAULT_FOLDER "warehouse"
/* As in PyIceberg. */
#define IN_MEMORY_WAREHOUSE "file:///tmp/iceberg/warehouse"
#define SQL_TYPE "sql"

#define SAVED_NAME "name"
#define SAVED_PROPERTIES "properties"
#define SAVED_SQLITE_PATH "sqlite-path"

static bergy_status create(const char *name, bergy_catalog **catalog, bergy_error *error) {
    *catalog = bg_calloc(1, sizeof **catalog);
    BG_TRY_ALLOC(*catalog, error);
    (*catalog)->references = 1;
    (*catalog)->name = bg_arena_text(&(*catalog)->arena, name);
    BG_TRY_ALLOC((*catalog)->name, error);
    return BERGY_OK;
}

static bergy_status finish(bergy_status status, bergy_catalog **catalog) {
    if (status != BERGY_OK) {
        bergy_catalog_free(*catalog);
        *catalog = NULL;
    }
    return status;
}

static bergy_status adopt_properties(bergy_catalog *catalog, const bergy_properties *properties,
                                     bergy_error *error) {
    BG_TRY_ALLOC(bg_properties_set_all(&catalog->properties, &catalog->arena, properties), error);
    BG_TRY_ALLOC(bg_properties_set_all(&catalog->given, &catalog->arena, &catalog->properties), error);
    BG_TRY(bg_storage_create(&catalog->properties, NULL, &catalog->storage, error));
    const char *warehouse = bergy_properties_get(&catalog->properties, BG_CATALOG_WAREHOUSE);
    return warehouse ? bg_location_absolute(warehouse, &catalog->arena, &catalog->warehouse, error)
                     : BERGY_OK;
}

/* The file of a SQLAlchemy or JDBC URI: "" for memory, and NULL for another database. */
static const char *find_sqlite_path(const char *uri) {
    const char *path = bg_text_after(uri, "jdbc:sqlite:");
    if (path) {
        return bg_location_local_path(path);
    }
    path = bg_text_after(uri, "sqlite") ? strstr(uri, "://") : NULL;
    if (!path) {
        return NULL;
    }
    path += strlen("://");
    path += *path == '/';
    return strcmp(path, ":memory:") == 0 ? "" : path;
}

static bergy_status open_database(bergy_catalog *catalog, const char *uri, bergy_error *error) {
    if (bg_is_database_uri(uri)) {
        return bg_database_catalog_open(catalog, uri, error);
    }

    /* Only the scheme is shown, since the rest may hold a password. */
    const char *path = find_sqlite_path(uri);
    if (!path) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "a catalog URI that starts with '%.*s' is not supported: use sqlite, postgresql, "
                       "mysql or mariadb",
                       (int)strcspn(uri, ":/@= "), uri);
    }
    path = bg_arena_copy(&catalog->arena, path, strcspn(path, "?"));
    BG_TRY_ALLOC(path, error);
    return bg_sqlite_catalog_open(catalog, path, BG_SQLITE_CREATE_NOW, error);
}

static bergy_status open_sql(bergy_catalog *catalog, bergy_error *error) {
    return open_database(catalog, bergy_properties_get(&catalog->properties, BG_CATALOG_URI), error);
}

static bergy_status open_in_memory(bergy_catalog *catalog, bergy_error *error) {
    const char *uri = bergy_properties_get(&catalog->properties, BG_CATALOG_URI);
    catalog->warehouse = catalog->warehouse ? catalog->warehouse : IN_MEMORY_WAREHOUSE;
    return open_database(catalog, uri ? uri : "sqlite://", error);
}

static const struct catalog_type {
    const char *name;
    const char *scheme; /* how the URIs start that imply it; NULL where it needs none */
    bergy_status (*open)(bergy_catalog *catalog, bergy_error *error);
} TYPES[] = {
    {"rest", "http", bg_rest_catalog_open},
    {"hive", "thrift", bg_hive_catalog_open},
    {"glue", NULL, bg_glue_catalog_open},
    {"in-memory", NULL, open_in_memory},
    {SQL_TYPE, "", open_sql},
};

/* To pass over a session or a client of boto3 would be to act under other credentials. */
static bergy_status refuse_python_objects(const bergy_properties *properties, bergy_error *error) {
    static const bg_property remedies[] = {
        {"py-catalog-impl", "type"},
        {"botocore_session", "client.profile-name, or client.access-key-id and its like"},
        {"client", "glue.profile-name, or glue.access-key-id and its like"},
    };
    for (size_t i = 0; i < BG_COUNT_OF(remedies); i++) {
        if (bergy_properties_get(properties, remedies[i].key)) {
            return BG_FAIL(error, BERGY_UNSUPPORTED, "the property %s is not supported: set %s",
                           remedies[i].key, remedies[i].value);
        }
    }
    return BERGY_OK;
}

static bergy_status open_kind(bergy_catalog *catalog, bergy_error *error) {
    const char *named = bergy_properties_get(&catalog->properties, BG_CATALOG_TYPE);
    const char *uri = bergy_properties_get(&catalog->properties, BG_CATALOG_URI);
    BG_TRY(refuse_python_objects(&catalog->properties, error));
    for (const struct catalog_type *type = TYPES; type < TYPES + BG_COUNT_OF(TYPES); type++) {
        if (named ? !bg_equal_ignoring_case(bg_bytes_of_text(named), type->name)
                  : !type->scheme || (uri && !bg_text_after(uri, type->scheme))) {
            continue;
        }
        if (type->scheme && !(uri && *uri)) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "URI missing for catalog '%s': set 'uri' as a property, in " BG_SETTINGS_FILE
                           " or as " BG_SETTINGS_VARIABLE_PREFIX "<NAME>__URI",
                           catalog->name);
        }
        catalog->type = type->name;
        return type->open(catalog, error);
    }
    return BG_FAIL(error, BERGY_UNSUPPORTED,
                   "the catalog type '%s' is not supported: only rest, sql, glue, hive and in-memory are",
                   named);
}

/* `uri` may be NULL. */
static bergy_status open_named(const char *name, const char *uri, const bergy_properties *properties,
                               bergy_catalog **catalog, bergy_error *error) {
    BG_TRY(create(name, catalog, error));
    BG_TRY_ALLOC(!uri || bg_properties_set(&(*catalog)->properties, &(*catalog)->arena, BG_CATALOG_URI, uri),
                 error);
    BG_TRY(adopt_properties(*catalog, properties, error));
    return open_kind(*catalog, error);
}

bergy_status bergy_catalog_open(const char *name, const bergy_properties *properties, bergy_catalog **catalog,
                                bergy_error *error) {
    return finish(open_named(name ? name : BG_DEFAULT_CATALOG_NAME, NULL, properties, catalog, error),
                  catalog);
}

static bergy_status open_configured(bg_user_settings *settings, const bergy_properties *properties,
                                    bergy_catalog **catalog, bergy_error *error) {
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        BG_TRY_ALLOC(
            bg_user_settings_override(settings, properties->items[i].key, properties->items[i].value), error);
    }
    return bergy_catalog_open(settings->name, &settings->properties, catalog, error);
}

bergy_status bergy_catalog_load(const char *name, const bergy_properties *properties, bergy_catalog **catalog,
                                bergy_error *error) {
    bg_user_settings settings = {0};
    *catalog = NULL;
    bergy_status status = bg_user_settings_read(name, &settings, error);
    if (status == BERGY_OK) {
        status = open_configured(&settings, properties, catalog, error);
    }
    bg_arena_release(&settings.arena);
    return status;
}

static bergy_status open_folder(bergy_catalog *catalog, const char *folder,
                                const bergy_properties *properties, bergy_error *error) {
    bg_arena *arena = &catalog->arena;
    catalog->type = SQL_TYPE;
    if (!*folder) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the warehouse's name is empty; the working folder is '.'");
    }
    BG_TRY(bg_location_absolute(folder, arena, &folder, error));
    const char *path = bg_location_local_path(folder);
    if (!path) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the embedded catalog needs a local folder, and '%.*s://' is none",
                       (int)strcspn(folder, ":"), folder);
    }

    const char *file = bg_location_join(arena, path, BG_EMBEDDED_CATALOG_FILE);
    const char *trimmed = bg_location_without_trailing_slash(arena, path);
    BG_TRY_ALLOC(file && trimmed &&
                     bg_properties_set(&catalog->properties, arena, BG_CATALOG_TYPE, SQL_TYPE) &&
                     bg_properties_set(&catalog->properties, arena, BG_CATALOG_URI,
                                       bg_arena_format(arena, "sqlite:///%s", file)) &&
                     bg_properties_set(&catalog->properties, arena, BG_CATALOG_WAREHOUSE,
                                       bg_arena_format(arena, "file://%s", trimmed)),
                 error);
    BG_TRY(adopt_properties(catalog, properties, error));
    BG_TRY(bg_sqlite_catalog_open(catalog, file, BG_SQLITE_CREATE_ON_WRITE, error));
    return bg_sql_adopt_name(catalog, error);
}

bergy_status bergy_catalog_open_folder(const char *folder, const bergy_properties *properties,
                                       bergy_catalog **catalog, bergy_error *error) {
    bergy_status status = create(BG_DEFAULT_CATALOG_NAME, catalog, error);
    if (status == BERGY_OK) {
        status = open_folder(*catalog, folder, properties, error);
    }
    return finish(status, catalog);
}

static bergy_status open_uri(const char *uri, const bergy_properties *properties, bergy_catalog **catalog,
                             bergy_error *error) {
    BG_TRY(open_named(BG_DEFAULT_CATALOG_NAME, uri, properties, catalog, error));
    return bg_sql_adopt_name(*catalog, error);
}

bergy_status bergy_catalog_connect(const char *target, const bergy_properties *properties,
                                   bergy_catalog **catalog, bergy_error *error) {
    if (target &&
        (find_sqlite_path(target) || bg_text_after(target, "jdbc:") || !bg_location_local_path(target))) {
        return finish(open_uri(target, properties, catalog, error), catalog);
    }

    bg_user_settings settings = {0};
    *catalog = NULL;
    bergy_status status = bg_user_settings_read(target, &settings, error);
    if (status == BERGY_OK) {
        /* A default catalog that is named but not configured is a mistake, and no reason to write elsewhere.
         */
        const bool is_named =
            settings.is_named_default && strcmp(settings.name, BG_DEFAULT_CATALOG_NAME) != 0;
        status =
            settings.properties.count > 0 || is_named
                ? open_configured(&settings, properties, catalog, error)
                : bergy_catalog_open_folder(target ? target : DEFAULT_FOLDER, properties, catalog, error);
    }
    bg_arena_release(&settings.arena);
    return status;
}

bergy_status bergy_catalog_save(const bergy_catalog *catalog, char **saved, bergy_error *error) {
    bg_buffer out = {0};
    bg_json_open(&out, NULL, '{');
    bg_json_put_text(&out, SAVED_NAME, catalog->name);
    bg_json_put_text(&out, BG_CATALOG_TYPE, catalog->type);
    bg_json_put_text(&out, BG_CATALOG_WAREHOUSE, catalog->warehouse);
    bg_json_put_text(&out, SAVED_SQLITE_PATH, catalog->sqlite_path);
    bg_properties_put_json(&out, SAVED_PROPERTIES, &catalog->given);
    bg_json_close(&out, '}');
    *saved = bg_buffer_detach(&out);
    BG_TRY_ALLOC(*saved, error);
    return BERGY_OK;
}

static bergy_status restore(const char *saved, bergy_catalog *catalog, bergy_error *error) {
    bg_arena *arena = &catalog->arena;
    const bg_json *root;
    const char *sqlite_path = NULL;
    bergy_properties properties = {0};
    BG_TRY(bg_json_parse(bg_bytes_of_text(saved), arena, &root, error));
    BG_TRY(bg_json_get_text(root, SAVED_NAME, BG_REQUIRED, arena, &catalog->name, error));
    BG_TRY(bg_json_get_text(root, BG_CATALOG_TYPE, BG_REQUIRED, arena, &catalog->type, error));
    BG_TRY(bg_json_get_text(root, SAVED_SQLITE_PATH, BG_OPTIONAL, arena, &sqlite_path, error));
    BG_TRY(bg_properties_from_json(root, SAVED_PROPERTIES, arena, &properties, error));
    BG_TRY(adopt_properties(catalog, &properties, error));
    BG_TRY(bg_json_get_text(root, BG_CATALOG_WAREHOUSE, BG_OPTIONAL, arena, &catalog->warehouse, error));
    return sqlite_path ? bg_sqlite_catalog_reopen(catalog, sqlite_path, error) : open_kind(catalog, error);
}

bergy_status bergy_catalog_restore(const char *saved, bergy_catalog **catalog, bergy_error *error) {
    bergy_status status = create(BG_DEFAULT_CATALOG_NAME, catalog, error);
    if (status == BERGY_OK) {
        status = restore(saved, *catalog, error);
    }
    return finish(status, catalog);
}
