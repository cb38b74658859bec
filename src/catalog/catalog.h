/* A catalog maps names to metadata files, and swaps that pointer atomically. Each kind of catalog
 * supplies one table of functions, and all else is shared. */
#ifndef BG_CATALOG_CATALOG_H
#define BG_CATALOG_CATALOG_H

#include <bergy/catalog.h>

#include "base/alloc.h"
#include "storage/storage.h"

#define BG_CATALOG_TYPE "type"
#define BG_CATALOG_URI "uri"
#define BG_CATALOG_WAREHOUSE "warehouse"
/* In the warehouse. Its journals have the same name and a suffix. */
#define BG_EMBEDDED_CATALOG_FILE "catalog.db"
#define BG_NAMESPACE_LOCATION "location"
#define BG_DEFAULT_CATALOG_NAME "default"

/* A namespace or table name, taken apart. */
typedef struct bg_name {
    const char *text;
    const char *const *levels; /* of the namespace */
    size_t level_count;
    const char *table; /* NULL in a namespace's name */
    bool is_view;      /* `table` names a view; of a namespace that is listed, its views are wanted */
} bg_name;

bergy_status bg_name_of_table(const char *text, bg_arena *arena, bg_name *name, bergy_error *error);

/* A move of one table's pointer. */
typedef struct bg_pointer_swap {
    const bg_name *name;
    const char *expected;               /* NULL for a new table */
    const char *wanted;                 /* NULL only checks that the pointer has not moved */
    bool makes_namespace;               /* of a new table, when that is missing */
    const struct bg_pointer_swap *next; /* of another table: all move, or none */
    const bergy_metadata *metadata;     /* what `wanted` holds */
    const bergy_metadata *base;         /* what `expected` holds */
} bg_pointer_swap;

/* One thread's connection to a catalog. The kind's own state follows these fields. */
typedef struct bg_session {
    bergy_catalog *catalog;
    bg_arena arena;    /* for results and scratch; released with the session */
    bool is_lock_free; /* the table of the last swap does without the kind's `lock` */
} bg_session;

typedef enum bg_access {
    BG_ACCESS_READ,
    BG_ACCESS_WRITE,
} bg_access;

typedef struct bg_catalog_kind {
    bergy_status (*begin)(bergy_catalog *catalog, bg_access access, bg_session **session, bergy_error *error);
    void (*end)(bg_session *session);

    bergy_status (*create_namespace)(bg_session *session, const bg_name *name,
                                     const bergy_properties *properties, bergy_error *error);
    bergy_status (*drop_namespace)(bg_session *session, const bg_name *name, bergy_error *error);
    /* The parent may have no levels. Names are added in any order, and may repeat. */
    bergy_status (*list_namespaces)(bg_session *session, const bg_name *parent, bergy_names *names,
                                    bergy_error *error);
    /* Given a table's name, it loads that table's namespace. */
    bergy_status (*load_namespace)(bg_session *session, const bg_name *name, bergy_properties *properties,
                                   bg_arena *arena, bergy_error *error);
    bergy_status (*update_namespace)(bg_session *session, const bg_name *name,
                                     const bergy_properties *updates, const char *const *removals,
                                     size_t removal_count, bergy_error *error);

    bergy_status (*list_tables)(bg_session *session, const bg_name *parent, bergy_names *names,
                                bergy_error *error);
    bergy_status (*rename_table)(bg_session *session, const bg_name *from, const bg_name *to,
                                 bergy_error *error);
    /* Gives the metadata file that the table had. */
    bergy_status (*drop_table)(bg_session *session, const bg_name *name, const char **file,
                               bergy_error *error);

    bergy_status (*read_pointer)(bg_session *session, const bg_name *name, const char **file,
                                 bergy_error *error);
    /* Keeps other writers out until the next swap or the session's end, so that a retry cannot lose again.
     * NULL where the catalog has no such lock. */
    bergy_status (*lock)(bg_session *session, bergy_error *error);
    /* BERGY_COMMIT_UNKNOWN is the only failure after which the pointer may have moved. */
    bergy_status (*swap_pointer)(bg_session *session, const bg_pointer_swap *swap, bergy_error *error);
    bool swaps_several; /* else no swap has a `next` */
    bool has_views;     /* listing, dropping, and reading and making pointers heed `is_view` */

    void (*close)(bergy_catalog *catalog);

    /* The rest may be NULL. */

    /* Stands in for `read_pointer`, `lock` and `swap_pointer`. */
    const struct bg_table_service *service;
    /* Where the catalog's credentials come from, for people. `source` starts NULL. */
    bergy_status (*name_credentials)(bergy_catalog *catalog, bg_arena *arena, const char **source,
                                     bergy_error *error);
} bg_catalog_kind;

struct bergy_catalog {
    bg_references references;
    bg_arena arena;
    const char *name;
    const char *type;
    bergy_properties properties;
    bergy_properties given;  /* the properties before a server added its own */
    const char *warehouse;   /* absolute, or NULL */
    const char *sqlite_path; /* as SQLite takes it, or NULL for other kinds */
    const bg_storage *storage;
    const bg_catalog_kind *kind;
    void *state; /* the kind's */
};

static inline bergy_catalog *bg_catalog_retain(bergy_catalog *catalog) {
    if (catalog) {
        bg_references_add(&catalog->references);
    }
    return catalog;
}

/* For kinds that hold no connection: `size` zeroed bytes, which start with the session. */
bergy_status bg_session_create(bergy_catalog *catalog, size_t size, bg_session **session, bergy_error *error);
void bg_session_free(bg_session *session);

/* Begins a session, and takes a name apart in its arena. A failure leaves no session. */
bergy_status bg_session_begin_on_table(bergy_catalog *catalog, bg_access access, const char *text,
                                       bg_session **session, bg_name *name, bergy_error *error);

/* Returns `status`. NULL is safe. */
static inline bergy_status bg_session_end(bg_session *session, bergy_status status) {
    if (session) {
        bg_arena_release(&session->arena);
        session->catalog->kind->end(session);
    }
    return status;
}

typedef enum bg_listed {
    BG_LIST_NAMESPACES,
    BG_LIST_TABLES,
    BG_LIST_VIEWS,
} bg_listed;

bergy_status bg_catalog_list(bergy_catalog *catalog, const char *parent, bg_listed listed,
                             bergy_names **names, bergy_error *error);

/* Makes a table's namespace and those above it, where they are missing. */
bergy_status bg_session_make_namespace(bg_session *session, const bg_name *name, bergy_error *error);

/* A folder for a new table that holds no other table's metadata, in the session's arena. */
bergy_status bg_catalog_choose_location(bg_session *session, const bg_name *name, const char **location,
                                        bergy_error *error);
/* That, or else `given`, made absolute. */
bergy_status bg_catalog_find_location(bg_session *session, const bg_name *name, const char *given,
                                      const char **location, bergy_error *error);

#endif
