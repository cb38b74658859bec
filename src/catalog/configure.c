/* From names, properties, variables and folders to an open catalog. */
#include "catalog/catalog.h"

#include "base/text.h"
#include "catalog/database/database.h"
#include "catalog/sql.h"
#include "catalog/sqlite.h"
#include "storage/location.h"
#include "storage/router.h"

#include <stdlib.h>
#include <unistd.h>

#define VARIABLE_PREFIX "PYICEBERG_CATALOG__"
#define DEFAULT_NAME_VARIABLE "PYICEBERG_DEFAULT_CATALOG"
#define DEFAULT_FOLDER "warehouse"
/* As in PyIceberg. */
#define IN_MEMORY_WAREHOUSE "file:///tmp/iceberg/warehouse"
#define CATALOG_FILE "catalog.db"

static const char *default_name(void) {
    const char *name = getenv(DEFAULT_NAME_VARIABLE);
    return name && *name ? name : BG_DEFAULT_CATALOG_NAME;
}

static int fold(char character) {
    return character == '_' ? '-' : bg_to_lower(character);
}

/* The "KEY=value" of a variable that configures the catalog, or NULL. */
static const char *find_setting(const char *variable, const char *name) {
    const char *at = bg_text_after(variable, VARIABLE_PREFIX);
    for (; at && *name; at++, name++) {
        if (fold(*at) != fold(*name)) {
            return NULL;
        }
    }
    return at && strchr(at, '=') ? bg_text_after(at, "__") : NULL;
}

static bool is_configured(const char *name) {
    for (char **variable = environ; *variable; variable++) {
        if (find_setting(*variable, name)) {
            return true;
        }
    }
    return false;
}

static bergy_status read_variables(bergy_catalog *catalog, bergy_error *error) {
    for (char **variable = environ; *variable; variable++) {
        const char *at = find_setting(*variable, catalog->name);
        if (!at) {
            continue;
        }
        bg_buffer spelled = {0};
        for (; *at != '='; at++) {
            const bool is_dot = bg_text_after(at, "__");
            bg_buffer_append_byte(&spelled, is_dot ? '.' : (uint8_t)fold(*at));
            at += is_dot;
        }
        const char *key = bg_buffer_move_to_arena(&spelled, &catalog->arena);
        BG_TRY_ALLOC(key && bg_properties_set(&catalog->properties, &catalog->arena, key, at + 1), error);
    }
    return BERGY_OK;
}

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

static bergy_status open_kind(bergy_catalog *catalog, bergy_error *error) {
    const char *type = bergy_properties_get(&catalog->properties, BG_CATALOG_TYPE);
    const char *uri = bergy_properties_get(&catalog->properties, BG_CATALOG_URI);
    if (type && bg_equal_ignoring_case(bg_bytes_of_text(type), "in-memory")) {
        uri = uri ? uri : "sqlite://";
        catalog->warehouse = catalog->warehouse ? catalog->warehouse : IN_MEMORY_WAREHOUSE;
    } else if (type && !bg_equal_ignoring_case(bg_bytes_of_text(type), "sql")) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the catalog type '%s' is not supported: only sql on SQLite is", type);
    }
    if (!uri) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "URI missing for catalog '%s': set the property 'uri', or " VARIABLE_PREFIX
                       "<NAME>__URI",
                       catalog->name);
    }

    if (bg_is_database_uri(uri)) {
        return bg_database_catalog_open(catalog, uri, error);
    }

    /* Only the scheme is shown, since the rest may hold a password. */
    const char *path = find_sqlite_path(uri);
    if (!path) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "a catalog URI that starts with '%.*s' is not supported: use sqlite, postgresql, "
                       "mysql or mariadb",
                       (int)strcspn(uri, ":/@"), uri);
    }
    path = bg_arena_copy(&catalog->arena, path, strcspn(path, "?"));
    BG_TRY_ALLOC(path, error);
    return bg_sqlite_catalog_open(catalog, path, BG_SQLITE_CREATE_NOW, error);
}

static bergy_status load(const char *name, const char *uri, const bergy_properties *properties,
                         bergy_catalog **catalog, bergy_error *error) {
    BG_TRY(create(name, catalog, error));
    if (uri) {
        BG_TRY_ALLOC(bg_properties_set(&(*catalog)->properties, &(*catalog)->arena, BG_CATALOG_URI, uri),
                     error);
    } else {
        BG_TRY(read_variables(*catalog, error));
    }
    BG_TRY(adopt_properties(*catalog, properties, error));
    return open_kind(*catalog, error);
}

bergy_status bergy_catalog_load(const char *name, const bergy_properties *properties, bergy_catalog **catalog,
                                bergy_error *error) {
    return finish(load(name ? name : default_name(), NULL, properties, catalog, error), catalog);
}

static bergy_status open_folder(bergy_catalog *catalog, const char *folder,
                                const bergy_properties *properties, bergy_error *error) {
    bg_arena *arena = &catalog->arena;
    BG_TRY(bg_location_absolute(folder, arena, &folder, error));
    const char *path = bg_location_local_path(folder);
    if (!path) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "the embedded catalog needs a local folder, and '%.*s://' is none",
                       (int)strcspn(folder, ":"), folder);
    }

    const char *file = bg_location_join(arena, path, CATALOG_FILE);
    const char *trimmed = bg_location_without_trailing_slash(arena, path);
    BG_TRY_ALLOC(file && trimmed && bg_properties_set(&catalog->properties, arena, BG_CATALOG_TYPE, "sql") &&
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
    BG_TRY(load(BG_DEFAULT_CATALOG_NAME, uri, properties, catalog, error));
    return bg_sql_adopt_name(*catalog, error);
}

bergy_status bergy_catalog_connect(const char *target, const bergy_properties *properties,
                                   bergy_catalog **catalog, bergy_error *error) {
    if (target &&
        (find_sqlite_path(target) || bg_text_after(target, "jdbc:") || !bg_location_local_path(target))) {
        return finish(open_uri(target, properties, catalog, error), catalog);
    }
    if (is_configured(target ? target : default_name())) {
        return bergy_catalog_load(target, properties, catalog, error);
    }
    return bergy_catalog_open_folder(target ? target : DEFAULT_FOLDER, properties, catalog, error);
}
