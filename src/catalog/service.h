/* A catalog that keeps the metadata itself: it takes changes, and answers with the new version. */
#ifndef BG_CATALOG_SERVICE_H
#define BG_CATALOG_SERVICE_H

#include "catalog/catalog.h"
#include "spec/view.h"

/* What a catalog gives for a table. The caller owns both. */
typedef struct bg_served_table {
    bergy_metadata *metadata;
    const bg_storage *storage;
} bg_served_table;

typedef enum bg_creation {
    BG_CREATION_AT_ONCE,
    BG_CREATION_STAGED,           /* the metadata has no file, and a commit makes the table */
    BG_CREATION_STAGED_IF_IT_CAN, /* else at once */
} bg_creation;

typedef struct bg_table_service {
    /* The storage is NULL unless it is wanted. */
    bergy_status (*load)(bg_session *session, const bg_name *name, bool wants_storage, bg_served_table *table,
                         bergy_error *error);
    /* The service may choose other ids and properties than the draft's, and the location if that is "". */
    bergy_status (*create)(bg_session *session, const bg_name *name, const bergy_metadata *draft,
                           bg_creation creation, bg_served_table *table, bergy_error *error);
    bergy_status (*register_table)(bg_session *session, const bg_name *name, const char *file,
                                   bool overwrites, bg_served_table *table, bergy_error *error);
    bergy_status (*purge)(bg_session *session, const bg_name *name, bergy_error *error);

    /* Asks for what tells each swap's `metadata`, a draft or NULL, from its `base`, which for a new table is
     * the staged one. The result may hold other writers' changes too, and is NULL where the reply has none.
     * BERGY_COMMIT_UNKNOWN is the only failure after which the service may have acted. */
    bergy_status (*commit)(bg_session *session, const bg_pointer_swap *swap, bergy_metadata **result,
                           bergy_error *error);

    bergy_status (*load_view)(bg_session *session, const bg_name *name, bergy_view **view,
                              bergy_error *error);
    bergy_status (*create_view)(bg_session *session, const bg_name *name, const bg_view_draft *draft,
                                bergy_view **view, bergy_error *error);
    bergy_status (*register_view)(bg_session *session, const bg_name *name, const char *file,
                                  bergy_view **view, bergy_error *error);
} bg_table_service;

#endif
