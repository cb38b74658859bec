/* Azure's settings: where an account is, and what opens it. */
#ifndef BG_STORAGE_AZURE_ACCOUNT_H
#define BG_STORAGE_AZURE_ACCOUNT_H

#include "storage/object/call.h"

#define BG_AZURE_ACCOUNT_NAME "adls.account-name"
#define BG_AZURE_ACCOUNT_KEY "adls.account-key"
#define BG_AZURE_SAS_TOKEN "adls.sas-token"
#define BG_AZURE_TOKEN "adls.token"

typedef struct bg_azure {
    bg_http_store base;
    bg_arena arena;
    /* Those that were given, and what a connection string, Java's names and variables come to. */
    bergy_properties properties;
    const char *endpoint; /* of the named account, or NULL */
    bg_credential_cache credentials;
} bg_azure;

bergy_status bg_azure_configure(bg_azure *self, const bergy_properties *properties, bergy_error *error);

typedef struct bg_azure_place {
    const char *account;
    const char *container;
    const char *endpoint;
    bool is_foreign; /* the properties name another account */
} bg_azure_place;

/* A location's bucket is container@account.dfs.core.windows.net, or only the container. */
bergy_status bg_azure_locate(const bg_azure *self, const char *bucket, bg_arena *arena, bg_azure_place *place,
                             bergy_error *error);

/* The value of <prefix><account>, or of <prefix><the account's host>. */
const char *bg_azure_account_setting(const bergy_properties *properties, const char *prefix,
                                     bg_bytes account);

/* Fetches for the cache, whose context is the store. */
bergy_status bg_azure_fetch_credentials(void *context, bg_arena *arena, bg_credentials *credentials,
                                        bergy_error *error);

#endif
