#include "catalog/rest/lender.h"

#include "base/clock.h"
#include "catalog/rest/grants.h"
#include "catalog/rest/signer.h"
#include "storage/location.h"
#include "storage/router.h"

typedef struct lender {
    bergy_catalog *catalog;
    bg_arena arena;
    bg_name name;
    const char *uuid;
    const char *renewal_url; /* NULL where only loading the table renews the grants */
    bool lends;
    bg_credentials first; /* the grants that came with the table */
    bg_credential_cache grants;
    bg_rest_signer signer;
} lender;

static bergy_status ask_endpoint(const lender *self, bg_arena *arena, bg_credentials *grants,
                                 bergy_error *error) {
    bg_rest_call call = {self->catalog->state, "GET"};
    bg_buffer_append_text(&call.url, self->renewal_url);
    bergy_status status = bg_rest_call_send(&call, error);
    if (status == BERGY_OK && !bg_grants_read(call.reply, arena, grants)) {
        status = BG_FAIL_MEMORY(error);
    }
    return bg_rest_call_end(&call, status);
}

static bergy_status load_again(const lender *self, bg_arena *arena, bg_credentials *grants,
                               bergy_error *error) {
    bg_rest_call call = {self->catalog->state};
    bergy_status status;
    BG_TRY_OR_DONE(bg_rest_call_aim(&call, BG_REST_LOAD_TABLE, &self->name, error));
    BG_TRY_OR_DONE(bg_rest_call_send(&call, error));
    const char *uuid = bg_json_string(bg_json_member(bg_json_member(call.reply, "metadata"), "table-uuid"));
    if (self->uuid && uuid && strcmp(self->uuid, uuid) != 0) {
        status = BG_FAIL(error, BERGY_NO_SUCH_TABLE, "it was dropped, and another table has its name now");
    } else if (!bg_grants_read(call.reply, arena, grants)) {
        status = BG_FAIL_MEMORY(error);
    }
done:
    return bg_rest_call_end(&call, status);
}

static bergy_status fetch(void *context, bg_arena *arena, bg_credentials *grants, bergy_error *error) {
    const lender *self = context;
    if (self->grants.current.version == 0 && self->lends == bg_grants_reach_a_store(&self->first) &&
        (self->first.expires_ms == 0 || bg_clock_now_ms() < self->first.expires_ms)) {
        *grants = self->first;
        return BERGY_OK;
    }
    if (self->renewal_url && ask_endpoint(self, arena, grants, NULL) == BERGY_OK &&
        bg_grants_reach_a_store(grants)) {
        return BERGY_OK;
    }
    *grants = (bg_credentials){0};
    BG_TRY_IN(load_again(self, arena, grants, error), error, "cannot renew the credentials for %s",
              self->name.text);
    return BERGY_OK;
}

static bergy_status lend(void *context, const char *location, uint64_t refused, bg_arena *arena,
                         bg_credentials *credentials, bergy_error *error) {
    lender *self = context;
    bg_credentials grants;
    BG_TRY(bg_credential_cache_get(&self->grants, refused, arena, &grants, error));
    *credentials = grants;
    credentials->values = (bergy_properties){0};
    BG_TRY_ALLOC(bg_grants_choose(&grants, location, false, arena, &credentials->values), error);
    return BERGY_OK;
}

static bergy_status sign(void *context, const char *region, bg_http_attempt *attempt, bergy_error *error) {
    lender *self = context;
    bg_credentials grants;
    BG_TRY(bg_credential_cache_get(&self->grants, 0, attempt->arena, &grants, error));
    const bergy_status status =
        bg_rest_signer_sign(&self->signer, bg_grants_token(&grants), region, attempt, error);
    if (!bg_grants_token(&grants) ||
        (status != BERGY_UNAUTHORIZED && status != BERGY_AUTHORIZATION_EXPIRED)) {
        return status;
    }
    BG_TRY(bg_credential_cache_get(&self->grants, grants.version, attempt->arena, &grants, error));
    return bg_rest_signer_sign(&self->signer, bg_grants_token(&grants), region, attempt, error);
}

static void release(void *context) {
    lender *self = context;
    bg_credential_cache_release(&self->grants);
    bg_arena_release(&self->arena);
    bergy_catalog_free(self->catalog);
    bg_free(self);
}

/* The endpoint gives no token, so a table that has one is loaded again. */
static bergy_status find_renewal_url(lender *self, const bergy_properties *properties, bergy_error *error) {
    static const char *const keys[] = {"client.refresh-credentials-endpoint",
                                       "adls.refresh-credentials-endpoint",
                                       "gcs.oauth2.refresh-credentials-endpoint"};
    const bg_rest_client *client = self->catalog->state;
    self->lends = bg_grants_reach_a_store(&self->first);
    if (bg_grants_token(&self->first)) {
        return BERGY_OK;
    }
    for (size_t i = 0; i < BG_COUNT_OF(keys); i++) {
        const char *endpoint = bergy_properties_get(properties, keys[i]);
        if (endpoint) {
            self->lends = true;
            self->renewal_url = bg_rest_resolve_url(client->uri, endpoint, &self->arena);
            BG_TRY_ALLOC(self->renewal_url, error);
            return BERGY_OK;
        }
    }
    if (!client->offers[BG_REST_LOAD_CREDENTIALS]) {
        return BERGY_OK;
    }
    bg_buffer url = {0};
    const bergy_status status =
        bg_rest_append_url(&url, client, BG_REST_LOAD_CREDENTIALS, &self->name, error);
    self->renewal_url = bg_buffer_move_to_arena(&url, &self->arena);
    return status == BERGY_OK && !self->renewal_url ? BG_FAIL_MEMORY(error) : status;
}

static bergy_status set_up(lender *self, const bg_name *name, const bergy_metadata *metadata,
                           const bg_json *reply, bergy_properties *properties, bergy_error *error) {
    bg_arena *arena = &self->arena;
    BG_TRY(bg_name_of_table(name->text, arena, &self->name, error));
    self->uuid = metadata->uuid ? bg_arena_text(arena, metadata->uuid) : NULL;
    const char *folder = bg_location_join(arena, metadata->location, "");
    BG_TRY_ALLOC(folder && (self->uuid || !metadata->uuid) && bg_grants_read(reply, arena, &self->first) &&
                     bg_properties_set_all(properties, arena, &self->catalog->properties) &&
                     bg_rest_read_properties(bg_json_member(reply, "config"), arena, properties) &&
                     bg_grants_choose(&self->first, folder, true, arena, properties),
                 error);
    BG_TRY(find_renewal_url(self, properties, error));
    return bg_rest_signer_configure(&self->signer, name, properties, reply, arena, error);
}

bergy_status bg_rest_storage_create(bergy_catalog *catalog, const bg_name *name,
                                    const bergy_metadata *metadata, const bg_json *reply,
                                    const bg_storage **storage, bergy_error *error) {
    lender *self = bg_malloc(sizeof *self);
    BG_TRY_ALLOC(self, error);
    *self = (lender){bg_catalog_retain(catalog), .grants = {PTHREAD_MUTEX_INITIALIZER, fetch, self},
                     .signer = {catalog->state}};
    bergy_properties properties = {0};
    const bergy_status status = set_up(self, name, metadata, reply, &properties, error);
    if (status != BERGY_OK) {
        release(self);
        return status;
    }
    const bg_lender services = {self->lends ? lend : NULL, self->signer.url ? sign : NULL, release, self};
    return bg_storage_create(&properties, &services, storage, error);
}
