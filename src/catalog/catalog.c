/* The public calls on namespaces and table names: one session each. */
#include "catalog/catalog.h"

#include "base/clock.h"
#include "catalog/metadata_file.h"
#include "catalog/service.h"
#include "catalog/table.h"
#include "storage/location.h"

/* Of a random UUID, to tell a folder from its namesake. */
#define FOLDER_SUFFIX_SIZE 8

static bergy_status name_of_namespace(const char *text, bg_arena *arena, bg_name *name, bergy_error *error) {
    bergy_names *levels;
    BG_TRY(bergy_names_split(text, &levels, error));
    *name = (bg_name){bg_arena_text(arena, text), levels->items, levels->count};
    bg_arena_absorb(arena, &levels->arena);
    bergy_names_free(levels);
    BG_TRY_ALLOC(name->text, error);
    return BERGY_OK;
}

bergy_status bg_name_of_table(const char *text, bg_arena *arena, bg_name *name, bergy_error *error) {
    BG_TRY(name_of_namespace(text, arena, name, error));
    name->table = name->levels[--name->level_count];
    return BERGY_OK;
}

bergy_status bg_session_create(bergy_catalog *catalog, size_t size, bg_session **session,
                               bergy_error *error) {
    *session = bg_calloc(1, size);
    BG_TRY_ALLOC(*session, error);
    (*session)->catalog = catalog;
    return BERGY_OK;
}

void bg_session_free(bg_session *session) {
    bg_free(session);
}

typedef bergy_status (*name_parser)(const char *text, bg_arena *arena, bg_name *name, bergy_error *error);

static bergy_status begin_on(bergy_catalog *catalog, bg_access access, const char *text, name_parser parse,
                             bg_session **session, bg_name *name, bergy_error *error) {
    bg_arena arena = {0};
    *session = NULL;
    bergy_status status = parse(text, &arena, name, error);
    if (status == BERGY_OK) {
        status = catalog->kind->begin(catalog, access, session, error);
    }
    if (status == BERGY_OK) {
        bg_arena_absorb(&(*session)->arena, &arena);
    }
    bg_arena_release(&arena);
    return status;
}

bergy_status bg_session_begin_on_table(bergy_catalog *catalog, bg_access access, const char *text,
                                       bg_session **session, bg_name *name, bergy_error *error) {
    return begin_on(catalog, access, text, bg_name_of_table, session, name, error);
}

void bergy_catalog_free(bergy_catalog *catalog) {
    if (catalog && bg_references_drop(&catalog->references)) {
        if (catalog->kind) {
            catalog->kind->close(catalog);
        }
        bg_storage_release(catalog->storage);
        bg_arena_release(&catalog->arena);
        bg_free(catalog);
    }
}

const char *bergy_catalog_name(const bergy_catalog *catalog) {
    return catalog->name;
}

const char *bergy_catalog_type(const bergy_catalog *catalog) {
    return catalog->type;
}

bool bergy_catalog_can_commit_all(const bergy_catalog *catalog) {
    return catalog->kind->swaps_several;
}

bergy_status bergy_catalog_describe_credentials(bergy_catalog *catalog, char **source, bergy_error *error) {
    bg_arena arena = {0};
    const char *named = NULL;
    const bergy_status status = catalog->kind->name_credentials
                                    ? catalog->kind->name_credentials(catalog, &arena, &named, error)
                                    : BERGY_OK;
    *source = status == BERGY_OK && named ? bg_strdup(named) : NULL;
    bg_arena_release(&arena);
    return status == BERGY_OK && named && !*source ? BG_FAIL_MEMORY(error) : status;
}

const bergy_properties *bergy_catalog_properties(const bergy_catalog *catalog) {
    return &catalog->properties;
}

bergy_status bergy_catalog_create_namespace(bergy_catalog *catalog, const char *name,
                                            const bergy_properties *properties, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    BG_TRY(begin_on(catalog, BG_ACCESS_WRITE, name, name_of_namespace, &session, &parsed, error));
    return bg_session_end(session, catalog->kind->create_namespace(session, &parsed, properties, error));
}

bergy_status bg_session_make_namespace(bg_session *session, const bg_name *name, bergy_error *error) {
    const bg_catalog_kind *kind = session->catalog->kind;
    bergy_status status = kind->load_namespace(session, name, &(bergy_properties){0}, &session->arena, error);
    if (status != BERGY_NO_SUCH_NAMESPACE || name->level_count == 0) {
        /* Who may create tables need not be allowed to read the namespace. */
        return status == BERGY_FORBIDDEN ? BERGY_OK : status;
    }
    if (name->level_count > 1) {
        BG_TRY(bg_session_make_namespace(session, &(bg_name){name->text, name->levels, name->level_count - 1},
                                         error));
    }
    status = kind->create_namespace(session, name, NULL, error);
    return status == BERGY_NAMESPACE_EXISTS ? BERGY_OK : status;
}

bergy_status bergy_catalog_drop_namespace(bergy_catalog *catalog, const char *name, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    BG_TRY(begin_on(catalog, BG_ACCESS_WRITE, name, name_of_namespace, &session, &parsed, error));
    return bg_session_end(session, catalog->kind->drop_namespace(session, &parsed, error));
}

static bergy_status name_of_parent(const char *text, bg_arena *arena, bg_name *name, bergy_error *error) {
    *name = (bg_name){""};
    return text && *text ? name_of_namespace(text, arena, name, error) : BERGY_OK;
}

bergy_status bg_catalog_list(bergy_catalog *catalog, const char *parent, bg_listed listed,
                             bergy_names **names, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    *names = NULL;
    BG_TRY(begin_on(catalog, BG_ACCESS_READ, parent, name_of_parent, &session, &parsed, error));
    parsed.is_view = listed == BG_LIST_VIEWS;

    bergy_status status = bg_names_create(names, error);
    if (status == BERGY_OK) {
        status = (listed != BG_LIST_NAMESPACES ? catalog->kind->list_tables : catalog->kind->list_namespaces)(
            session, &parsed, *names, error);
        bg_names_sort(*names);
    }
    return bg_session_end(session, bg_names_finish(status, names));
}

bergy_status bergy_catalog_list_namespaces(bergy_catalog *catalog, const char *parent, bergy_names **names,
                                           bergy_error *error) {
    return bg_catalog_list(catalog, parent, BG_LIST_NAMESPACES, names, error);
}

bergy_status bergy_catalog_list_tables(bergy_catalog *catalog, const char *namespace_name,
                                       bergy_names **names, bergy_error *error) {
    return bg_catalog_list(catalog, namespace_name, BG_LIST_TABLES, names, error);
}

bergy_status bergy_catalog_load_namespace(bergy_catalog *catalog, const char *name,
                                          bergy_properties **properties, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    *properties = NULL;
    BG_TRY(begin_on(catalog, BG_ACCESS_READ, name, name_of_namespace, &session, &parsed, error));

    bergy_status status = bergy_properties_create(properties, error);
    if (status == BERGY_OK) {
        status = catalog->kind->load_namespace(session, &parsed, *properties,
                                               bg_properties_arena(*properties), error);
    }
    if (status != BERGY_OK) {
        bergy_properties_free(*properties);
        *properties = NULL;
    }
    return bg_session_end(session, status);
}

bergy_status bergy_catalog_update_namespace(bergy_catalog *catalog, const char *name,
                                            const bergy_properties *updates, const char *const *removals,
                                            size_t removal_count, bergy_error *error) {
    for (size_t i = 0; i < removal_count; i++) {
        if (bergy_properties_get(updates, removals[i])) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "Updates and deletes have an overlap: %s",
                           removals[i]);
        }
    }
    bg_session *session;
    bg_name parsed;
    BG_TRY(begin_on(catalog, BG_ACCESS_WRITE, name, name_of_namespace, &session, &parsed, error));
    return bg_session_end(
        session, catalog->kind->update_namespace(session, &parsed, updates, removals, removal_count, error));
}

/* Registers the table first if there is a `file`. */
static bergy_status get_served_table(bergy_catalog *catalog, const char *name, const char *file,
                                     bool overwrites, bergy_table **table, bergy_error *error) {
    const bg_table_service *service = catalog->kind->service;
    bg_session *session;
    bg_name parsed;
    bg_served_table served;
    BG_TRY(bg_session_begin_on_table(catalog, file ? BG_ACCESS_WRITE : BG_ACCESS_READ, name, &session,
                                     &parsed, error));
    BG_TRY(bg_session_end(session,
                          file ? service->register_table(session, &parsed, file, overwrites, &served, error)
                               : service->load(session, &parsed, true, &served, error)));
    return bg_table_adopt(catalog, name, &served, table, error);
}

bergy_status bergy_catalog_load_table(bergy_catalog *catalog, const char *name, bergy_table **table,
                                      bergy_error *error) {
    if (catalog->kind->service) {
        return get_served_table(catalog, name, NULL, false, table, error);
    }
    bergy_metadata *metadata;
    BG_TRY(bg_catalog_load_metadata(catalog, name, NULL, &metadata, error));
    return bg_table_create(catalog, catalog->storage, name, metadata, table, error);
}

bergy_status bergy_catalog_rename_table(bergy_catalog *catalog, const char *from, const char *to,
                                        bergy_error *error) {
    bg_session *session;
    bg_name old_name;
    bg_name new_name;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_WRITE, from, &session, &old_name, error));
    bergy_status status = bg_name_of_table(to, &session->arena, &new_name, error);
    if (status == BERGY_OK) {
        status = catalog->kind->rename_table(session, &old_name, &new_name, error);
    }
    return bg_session_end(session, status);
}

/* Leaves the swap as it is where there is no such table. Its metadata may well be lost or broken. */
static bergy_status expect_old_table(bg_session *session, bg_pointer_swap *swap, bergy_metadata **old,
                                     bergy_error *error) {
    const char *file;
    const bergy_status status = session->catalog->kind->read_pointer(session, swap->name, &file, error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_TABLE ? BERGY_OK : status;
    }
    swap->expected = file;
    if (bg_metadata_file_read(session->catalog->storage, file, old, NULL) == BERGY_OK) {
        swap->base = *old;
    }
    return BERGY_OK;
}

static bergy_status register_table(bergy_catalog *catalog, const char *name, const char *metadata_location,
                                   bool overwrites, bergy_table **table, bergy_error *error) {
    if (catalog->kind->service) {
        return get_served_table(catalog, name, metadata_location, overwrites, table, error);
    }
    bg_session *session;
    bg_name parsed;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));

    bergy_status status;
    bergy_metadata *metadata;
    bergy_metadata *old = NULL;
    bergy_table *registered = NULL;
    bg_pointer_swap swap = {&parsed};
    BG_TRY_OR_DONE(bg_location_absolute(metadata_location, &session->arena, &swap.wanted, error));
    BG_TRY_OR_DONE(bg_metadata_file_read(catalog->storage, swap.wanted, &metadata, error));
    BG_TRY_OR_DONE(bg_table_create(catalog, catalog->storage, name, metadata, &registered, error));
    swap.metadata = metadata;
    BG_TRY_OR_DONE(overwrites ? expect_old_table(session, &swap, &old, error) : BERGY_OK);
    BG_TRY_OR_DONE(catalog->kind->swap_pointer(session, &swap, error));
    *table = registered;
    registered = NULL;
done:
    bergy_metadata_free(old);
    bergy_table_free(registered);
    return bg_session_end(session, status);
}

bergy_status bergy_catalog_register_table(bergy_catalog *catalog, const char *name,
                                          const char *metadata_location, bergy_table **table,
                                          bergy_error *error) {
    return register_table(catalog, name, metadata_location, false, table, error);
}

bergy_status bergy_catalog_reregister_table(bergy_catalog *catalog, const char *name,
                                            const char *metadata_location, bergy_table **table,
                                            bergy_error *error) {
    return register_table(catalog, name, metadata_location, true, table, error);
}

bergy_status bergy_catalog_drop_table(bergy_catalog *catalog, const char *name, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    const char *file;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_WRITE, name, &session, &parsed, error));
    return bg_session_end(session, catalog->kind->drop_table(session, &parsed, &file, error));
}

/* A name never leads out of its folder, nor holds what other engines would parse in a URL. Azure drops
 * a dot at its end. */
static void append_folder_name(bg_buffer *path, const char *name) {
    const bool is_only_dots = name[strspn(name, ".")] == '\0';
    for (const char *at = name; *at; at++) {
        const bool is_safe =
            (uint8_t)*at >= ' ' && !strchr("/\\#?%:", *at) && !is_only_dots && strcmp(at, ".") != 0;
        bg_buffer_append(path, is_safe ? at : "_", 1);
    }
}

static bergy_status find_usual_location(bg_session *session, const bg_name *name, const char **location,
                                        bergy_error *error) {
    bergy_properties properties = {0};
    const bergy_status status =
        session->catalog->kind->load_namespace(session, name, &properties, &session->arena, error);
    if (status != BERGY_NO_SUCH_NAMESPACE) {
        BG_TRY(status);
    }
    const char *own_folder = bergy_properties_get(&properties, BG_NAMESPACE_LOCATION);
    const char *root = own_folder ? own_folder : session->catalog->warehouse;
    if (!root) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "No default path is set: give the table a location, or the catalog a warehouse");
    }
    BG_TRY(bg_location_absolute(root, &session->arena, &root, error));

    bg_buffer path = {0};
    for (size_t i = 0; !own_folder && i < name->level_count; i++) {
        append_folder_name(&path, name->levels[i]);
        bg_buffer_append_byte(&path, i + 1 < name->level_count ? '.' : '/');
    }
    append_folder_name(&path, name->table);
    char *relative = bg_buffer_move_to_arena(&path, &session->arena);
    if (relative && bg_text_after(relative, BG_EMBEDDED_CATALOG_FILE)) {
        /* A folder in the place of the database or a journal would lock everyone out. */
        *strchr(relative, '.') = '_';
    }
    *location = relative ? bg_location_join(&session->arena, root, relative) : NULL;
    BG_TRY_ALLOC(*location, error);
    return BERGY_OK;
}

bergy_status bg_catalog_choose_location(bg_session *session, const bg_name *name, const char **location,
                                        bergy_error *error) {
    bool is_taken;
    BG_TRY(find_usual_location(session, name, location, error));
    BG_TRY(bg_metadata_folder_is_taken(session->catalog->storage, *location, &is_taken, error));
    if (is_taken) {
        char uuid[BG_UUID_TEXT_SIZE];
        BG_TRY(bg_random_uuid(uuid, error));
        *location = bg_arena_format(&session->arena, "%s-%.*s", *location, FOLDER_SUFFIX_SIZE, uuid);
        BG_TRY_ALLOC(*location, error);
    }
    return BERGY_OK;
}

bergy_status bg_catalog_find_location(bg_session *session, const bg_name *name, const char *given,
                                      const char **location, bergy_error *error) {
    if (!given) {
        return bg_catalog_choose_location(session, name, location, error);
    }
    BG_TRY(bg_location_absolute(given, &session->arena, location, error));
    *location = bg_location_without_trailing_slash(&session->arena, *location);
    BG_TRY_ALLOC(*location, error);
    return BERGY_OK;
}
