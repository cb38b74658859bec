/* Calls to a Hive Metastore, on the first of its servers that can be reached. */
#ifndef BG_CATALOG_HIVE_CLIENT_H
#define BG_CATALOG_HIVE_CLIENT_H

#include "catalog/connections.h"
#include "catalog/hive/fields.h"
#include "catalog/hive/rpc.h"
#include "catalog/hosts.h"

#define BG_HIVE_MOST_EXCEPTIONS 4

typedef struct bg_hive_server {
    bg_hosts hosts;
    const char *user;
    const char *groups; /* set apart by commas; NULL where `ugi` is not set */
    bg_connections connections;
} bg_hive_server;

/* For one thread. */
typedef struct bg_hive_client {
    bg_hive_server *server;
    bg_rpc_memory memory;
    struct bg_hive_connection *connection;
} bg_hive_client;

typedef struct bg_hive_method {
    const char *name;
    /* Else it is never sent twice, and a lost reply is BERGY_COMMIT_UNKNOWN. */
    bool is_repeatable;
    /* For the exceptions that it declares, in order. 0 stands for BERGY_IO_FAILED. */
    bergy_status failures[BG_HIVE_MOST_EXCEPTIONS];
} bg_hive_method;

/* Fills a zeroed server from a catalog's properties. */
bergy_status bg_hive_server_configure(bg_hive_server *server, const char *uris,
                                      const bergy_properties *properties, bg_arena *arena,
                                      bergy_error *error);

static inline bg_rpc_value *bg_hive_arguments(bg_hive_client *client) {
    return bg_rpc_new_struct(&client->memory);
}

/* `reply` may be NULL. */
bergy_status bg_hive_call(bg_hive_client *client, const bg_hive_method *method, const bg_rpc_value *arguments,
                          bg_rpc_value **reply, bergy_error *error);

/* Keeps its connection for another client. */
void bg_hive_client_release(bg_hive_client *client);

#endif
