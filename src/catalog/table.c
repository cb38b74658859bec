#include "catalog/table.h"

#include "base/text.h"
#include "catalog/copied.h"
#include "catalog/metadata_file.h"
#include "storage/handle.h"
#include "storage/location.h"
#include "storage/router.h"

bergy_status bg_table_create(bergy_catalog *catalog, const bg_storage *storage, const char *name,
                             bergy_metadata *metadata, bergy_table **table, bergy_error *error) {
    bergy_table *created = bg_malloc(sizeof *created);
    char *own_name = bg_strdup(name);
    if (!created || !own_name) {
        bg_free(created);
        bg_free(own_name);
        bergy_metadata_free(metadata);
        return BG_FAIL_MEMORY(error);
    }
    *created = (bergy_table){1,        bg_catalog_retain(catalog), bg_storage_retain(storage),
                             own_name, PTHREAD_MUTEX_INITIALIZER,  metadata};
    *table = created;
    return BERGY_OK;
}

bergy_status bg_table_adopt(bergy_catalog *catalog, const char *name, const bg_served_table *served,
                            bergy_table **table, bergy_error *error) {
    const bergy_status status =
        bg_table_create(catalog, served->storage, name, served->metadata, table, error);
    bg_storage_release(served->storage);
    return status;
}

void bergy_table_free(bergy_table *table) {
    if (table && bg_references_drop(&table->references)) {
        pthread_mutex_destroy(&table->lock);
        bergy_metadata_free(table->metadata);
        bg_storage_release(table->storage);
        bergy_catalog_free(table->catalog);
        bg_free(table->name);
        bg_free(table);
    }
}

const char *bergy_table_name(const bergy_table *table) {
    return table->name;
}

void bergy_table_metadata(bergy_table *table, bergy_metadata **metadata) {
    pthread_mutex_lock(&table->lock);
    *metadata = bg_metadata_retain(table->metadata);
    pthread_mutex_unlock(&table->lock);
}

bergy_status bg_table_check_writable(bergy_table *table, bergy_error *error) {
    if (!table->catalog) {
        return BG_FAIL(error, BERGY_UNSUPPORTED,
                       "%s was opened with no catalog, so it is read-only; register it first", table->name);
    }
    bergy_metadata *metadata;
    bergy_table_metadata(table, &metadata);
    const bergy_status status = bg_catalog_check_not_copied(table->catalog, metadata->file, error);
    bergy_metadata_free(metadata);
    BG_TRY_IN(status, error, "%s is read-only", table->name);
    return BERGY_OK;
}

bergy_status bergy_table_storage(bergy_table *table, bergy_storage **storage, bergy_error *error) {
    return bg_storage_hand_out(table->storage, storage, error);
}

bergy_status bergy_table_describe_credentials(bergy_table *table, char **source, bergy_error *error) {
    const bg_storage *storage = table->storage;
    bg_arena arena = {0};
    const char *named = NULL;
    bergy_metadata *metadata;
    bergy_table_metadata(table, &metadata);
    const char *folder = bg_location_join(&arena, metadata->location, "");
    bergy_status status = folder ? BERGY_OK : BG_FAIL_MEMORY(error);
    if (folder && storage->name_credentials) {
        status = storage->name_credentials(storage, folder, &arena, &named, error);
    }
    *source = status == BERGY_OK && named ? bg_strdup(named) : NULL;
    bergy_metadata_free(metadata);
    bg_arena_release(&arena);
    return status == BERGY_OK && named && !*source ? BG_FAIL_MEMORY(error) : status;
}

/* While the handle shows `outdated`, it also goes back, since an earlier version can be registered again. */
static void move_handle(bergy_table *table, bergy_metadata *metadata, const bergy_metadata *outdated) {
    bergy_metadata *replaced = NULL;
    pthread_mutex_lock(&table->lock);
    if (table->metadata == outdated || !bg_metadata_has_logged(table->metadata, metadata->file)) {
        replaced = table->metadata;
        table->metadata = bg_metadata_retain(metadata);
    }
    pthread_mutex_unlock(&table->lock);
    bergy_metadata_free(replaced);
}

void bg_table_advance(bergy_table *table, bergy_metadata *metadata) {
    move_handle(table, metadata, NULL);
}

static bergy_status check_same_table(const bergy_metadata *known, const bergy_metadata *loaded,
                                     const char *name, bergy_error *error) {
    if (known && known->uuid && loaded->uuid && strcmp(known->uuid, loaded->uuid) != 0) {
        return BG_FAIL(error, BERGY_NO_SUCH_TABLE, "%s was dropped, and another table has its name now",
                       name);
    }
    return BERGY_OK;
}

/* Takes over `loaded`. */
static bergy_status succeed_known(bergy_metadata *loaded, const char *name, bergy_metadata *known,
                                  bergy_metadata **metadata, bergy_error *error) {
    const bergy_status status = check_same_table(known, loaded, name, error);
    if (status == BERGY_OK) {
        *metadata = bg_metadata_retain(known && bg_text_equal(known->file, loaded->file) ? known : loaded);
    }
    bergy_metadata_free(loaded);
    return status;
}

static bergy_status read_unless_known(const bg_storage *storage, const char *file, const char *name,
                                      bergy_metadata *known, bergy_metadata **metadata, bergy_error *error) {
    if (known && bg_text_equal(known->file, file)) {
        *metadata = bg_metadata_retain(known);
        return BERGY_OK;
    }
    bergy_metadata *loaded;
    BG_TRY(bg_metadata_file_read(storage, file, &loaded, error));
    return succeed_known(loaded, name, known, metadata, error);
}

bergy_status bg_session_load_metadata(bg_session *session, const bg_name *name, bergy_metadata *known,
                                      bergy_metadata **metadata, bergy_error *error) {
    const bg_table_service *service = session->catalog->kind->service;
    if (service) {
        bg_served_table served;
        BG_TRY(service->load(session, name, false, &served, error));
        return succeed_known(served.metadata, name->text, known, metadata, error);
    }

    /* A commit may delete the file between our reading the pointer and opening it. */
    const char *missing = NULL;
    for (;;) {
        const char *file;
        BG_TRY(session->catalog->kind->read_pointer(session, name, &file, error));
        const bergy_status status =
            read_unless_known(session->catalog->storage, file, name->text, known, metadata, error);
        if (status != BERGY_NO_SUCH_FILE) {
            return status;
        }
        if (bg_text_equal(file, missing)) {
            BG_TRY_IN(bg_catalog_check_not_copied(session->catalog, file, error), error, "cannot load %s",
                      name->text);
            return status;
        }
        missing = file;
    }
}

bergy_status bg_catalog_load_metadata(bergy_catalog *catalog, const char *name, bergy_metadata *known,
                                      bergy_metadata **metadata, bergy_error *error) {
    bg_session *session;
    bg_name parsed;
    BG_TRY(bg_session_begin_on_table(catalog, BG_ACCESS_READ, name, &session, &parsed, error));
    return bg_session_end(session, bg_session_load_metadata(session, &parsed, known, metadata, error));
}

static bergy_status load_by_location(const bg_storage *storage, const char *location, bergy_metadata *known,
                                     bergy_metadata **metadata, bergy_error *error) {
    bg_arena arena = {0};
    const char *file;
    bergy_status status = bg_metadata_file_find(storage, location, &arena, &file, error);
    if (status == BERGY_OK) {
        status = read_unless_known(storage, file, location, known, metadata, error);
    }
    bg_arena_release(&arena);
    return status;
}

bergy_status bergy_table_open(const char *location, const bergy_properties *properties, bergy_table **table,
                              bergy_error *error) {
    const bg_storage *storage;
    bergy_metadata *metadata;
    BG_TRY(bg_storage_create(properties, NULL, &storage, error));
    bergy_status status = load_by_location(storage, location, NULL, &metadata, error);
    if (status == BERGY_OK) {
        status = bg_table_create(NULL, storage, location, metadata, table, error);
    }
    bg_storage_release(storage);
    return status;
}

bergy_status bergy_table_open_at(const char *location, const bergy_properties *properties,
                                 bergy_metadata *metadata, bergy_table **table, bergy_error *error) {
    const bg_storage *storage;
    BG_TRY(bg_storage_create(properties, NULL, &storage, error));
    return bg_table_adopt(NULL, location, &(bg_served_table){bg_metadata_retain(metadata), storage}, table,
                          error);
}

bergy_status bergy_catalog_load_table_at(bergy_catalog *catalog, const char *name, bergy_metadata *metadata,
                                         bergy_table **table, bergy_error *error) {
    if (!catalog->kind->service) {
        return bg_table_create(catalog, catalog->storage, name, bg_metadata_retain(metadata), table, error);
    }
    bergy_table *newest;
    BG_TRY(bergy_catalog_load_table(catalog, name, &newest, error));
    bergy_status status = check_same_table(metadata, newest->metadata, name, error);
    if (status == BERGY_OK) {
        status = bg_table_create(catalog, newest->storage, name, bg_metadata_retain(metadata), table, error);
    }
    bergy_table_free(newest);
    return status;
}

bergy_status bergy_table_refresh(bergy_table *table, bergy_error *error) {
    bergy_metadata *known;
    bergy_metadata *newest = NULL;
    bergy_table_metadata(table, &known);
    const bergy_status status =
        table->catalog ? bg_catalog_load_metadata(table->catalog, table->name, known, &newest, error)
                       : load_by_location(table->storage, table->name, known, &newest, error);
    if (status == BERGY_OK) {
        move_handle(table, newest, known);
    }
    bergy_metadata_free(newest);
    bergy_metadata_free(known);
    return status;
}
