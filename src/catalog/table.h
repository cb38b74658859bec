/* Table handles, and loading the metadata that a catalog points to. */
#ifndef BG_CATALOG_TABLE_H
#define BG_CATALOG_TABLE_H

#include "catalog/service.h"

#include <pthread.h>

struct bergy_table {
    bg_references references;
    bergy_catalog *catalog; /* NULL for a table opened by its location */
    const bg_storage *storage;
    char *name;

    pthread_mutex_t lock; /* guards the pointer below */
    bergy_metadata *metadata;
};

/* Takes over the reference to `metadata`, on failure too, and retains the storage. */
bergy_status bg_table_create(bergy_catalog *catalog, const bg_storage *storage, const char *name,
                             bergy_metadata *metadata, bergy_table **table, bergy_error *error);

/* Takes over both references, on failure too. */
bergy_status bg_table_adopt(bergy_catalog *catalog, const char *name, const bg_served_table *served,
                            bergy_table **table, bergy_error *error);

static inline bergy_table *bg_table_retain(bergy_table *table) {
    bg_references_add(&table->references);
    return table;
}

/* Fails for a table with no catalog, or in a copy of its warehouse. */
bergy_status bg_table_check_writable(bergy_table *table, bergy_error *error);

/* Makes the handle show a version, unless another thread has moved it to a later one. */
void bg_table_advance(bergy_table *table, bergy_metadata *metadata);

/* The current metadata. It is `known`, which may be NULL, with one more reference if the pointer has not
 * moved. Another table under the same name is an error. */
bergy_status bg_session_load_metadata(bg_session *session, const bg_name *name, bergy_metadata *known,
                                      bergy_metadata **metadata, bergy_error *error);
bergy_status bg_catalog_load_metadata(bergy_catalog *catalog, const char *name, bergy_metadata *known,
                                      bergy_metadata **metadata, bergy_error *error);

#endif
