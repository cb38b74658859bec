/* One request to a store: the choice of credentials, their renewal, and the words for a refusal. */
#ifndef BG_STORAGE_OBJECT_CALL_H
#define BG_STORAGE_OBJECT_CALL_H

#include "storage/http/complaint.h"
#include "storage/http/xml.h"
#include "storage/object/store.h"

typedef struct bg_store_call bg_store_call;

/* How a store signs. `prepare` and `judge` are those of a request, and get the call as their context. */
typedef struct bg_store_protocol {
    bergy_status (*prepare)(void *call, bg_http_attempt *attempt, bergy_error *error);
    bg_http_verdict (*judge)(void *call, const bg_http_response *response);
    /* Whether the call's credentials, which were lent, are of any use to it. */
    bool (*can_use)(const bg_store_call *call);
    void (*redact)(const bg_store_call *call, bg_complaint *complaint);
} bg_store_protocol;

/* A store's state starts with this. */
typedef struct bg_http_store {
    bg_store store;
    const bg_store_protocol *protocol;
    const bg_lender *lender;
    bg_credential_cache *own;
    bg_http_settings settings;
    _Atomic int64_t clock_lead_ms;
} bg_http_store;

/* Set the first two fields and the request's method, body and range. Building remembers a failed allocation.
 */
struct bg_store_call {
    bg_http_store *store;
    const bg_object *object;
    bg_http_request request;
    bool needs_key;    /* since without one it would act on the bucket */
    size_t batch_size; /* of the objects from `object` on, where `prepare` must sign each */
    bg_buffer url;
    bergy_properties headers;
    bg_arena arena;

    bg_http_response response;
    bool is_answered; /* so the response is whole */
    bg_credentials credentials;
    const char *region; /* that the attempt was signed for, on S3 */
    bool is_lent;
    uint64_t refused;
    bool has_renewed;
};

/* A call whose `url` starts with a slash and the key. */
bg_store_call bg_call_on_key(bg_store *store, const bg_object *object, const char *method);

/* A NULL value sets nothing. */
void bg_call_set_header(bg_store_call *call, const char *name, const char *value);
void bg_call_set_base64_header(bg_store_call *call, const char *name, bg_bytes value);
/* Releases the buffer. */
void bg_call_set_body(bg_store_call *call, bg_buffer *body);
bergy_status bg_call_set_md5(bg_store_call *call, bergy_error *error);

/* For `prepare`: sets `credentials` to the lender's, or else the store's own. */
bergy_status bg_call_find_credentials(bg_store_call *call, bergy_error *error);
/* For `judge`, when the credentials were refused: has the request sent once more, with new ones. */
bg_http_verdict bg_call_renew(bg_store_call *call);

/* Succeeds with a reply of any status. */
bergy_status bg_call_exchange(bg_store_call *call, bergy_error *error);
/* The reply as a failure, which says whose credentials were refused. */
bergy_status bg_call_fail(const bg_store_call *call, bergy_error *error);
/* The two together: only a success succeeds. */
bergy_status bg_call_send(bg_store_call *call, bergy_error *error);

bool bg_call_was_answered(const bg_store_call *call, const char *code);
/* Any other root than `name` is a failure. */
bergy_status bg_call_send_for_xml(bg_store_call *call, const char *name, const bg_xml **root,
                                  bergy_error *error);
/* To both, a 404 means a missing object, unless it has that code. */
bergy_status bg_call_send_get(bg_store_call *call, const char *no_bucket, bergy_error *error);
bergy_status bg_call_remove_key(bg_store *store, const bg_object *object, const char *no_bucket,
                                bergy_error *error);

/* Releases the call, and returns `status`. */
bergy_status bg_call_end(bg_store_call *call, bergy_status status);

/* For a store's `name_credentials`. */
bergy_status bg_call_name_credentials(bg_store *store, const bg_object *object, bg_arena *arena,
                                      const char **source, bergy_error *error);

typedef struct bg_store_listing {
    bg_store *store;
    const bg_object *folder;
    bool is_deep;
    const bg_listing_visitor *visitor;
} bg_store_listing;
/* Reads the page that the token names, or the first for NULL. The next token may point into the call. */
typedef bergy_status bg_page_reader(const bg_store_listing *listing, bg_store_call *call, const char *token,
                                    const char **next, bergy_error *error);
bergy_status bg_call_list_pages(const bg_store_listing *listing, bg_page_reader *read_page,
                                bergy_error *error);
/* Any of the texts may be NULL, which is a failure, as is a time that is negative. */
bergy_status bg_call_visit(const bg_store_listing *listing, const char *key, const char *size,
                           int64_t modified_ms, bergy_error *error);

#endif
