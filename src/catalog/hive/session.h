/* What the parts of the Hive catalog share. */
#ifndef BG_CATALOG_HIVE_SESSION_H
#define BG_CATALOG_HIVE_SESSION_H

#include "catalog/hive/lock.h"
#include "catalog/metastore/entry.h"

typedef struct bg_hive_catalog {
    bg_catalog_kind kind;
    bg_hive_server server;
    bg_hive_lock_settings lock_settings;
    bool locks; /* where a table does not say */
    bool is_hive2;
    int64_t longest_parameter;
} bg_hive_catalog;

typedef struct bg_hive_session {
    bg_session session;
    const bg_hive_catalog *hive;
    bg_hive_client client;
    bg_hive_lock lock;
    const bg_name *contested; /* the table of the last swap */
} bg_hive_session;

/* Fills in the calls on namespaces. */
void bg_hive_fill_databases(bg_catalog_kind *kind);

/* The record of a new table, which is yet to be updated. */
bg_rpc_value *bg_hive_record_create(bg_hive_session *session, const bg_pointer_swap *swap);
/* Makes a table's record say what the swap wants. */
bergy_status bg_hive_record_update(bg_hive_session *session, bg_rpc_value *record,
                                   const bg_pointer_swap *swap, bergy_error *error);

#endif
