#include "storage/gcs/gcs.h"

#include "base/crc32.h"
#include "base/number.h"
#include "base/text.h"
#include "storage/gcs/credentials.h"
#include "storage/http/url.h"
#include "storage/identity.h"
#include "storage/object/batch.h"

#include <inttypes.h>
#include <stdio.h>

#define OBJECTS "/storage/v1/b/"
#define UPLOADS "/upload" OBJECTS
#define NO_OBJECT "No such object"
#define RESUME_INCOMPLETE 308
#define PAGE_SIZE "1000"
#define BATCH_SIZE 100

typedef struct gcs {
    bg_http_store base;
    bg_arena arena;
    const bergy_properties *properties;
    const char *endpoint;
    const char *payer; /* the project that pays for requests, or NULL */
    bg_credential_cache credentials;
} gcs;

static const char *token_of(const bg_store_call *call) {
    return bg_setting(&call->credentials.values, BG_GCS_TOKEN);
}

static bool can_use(const bg_store_call *call) {
    return token_of(call);
}

/* A call's `url` starts at the path. */
static bergy_status prepare(void *context, bg_http_attempt *attempt, bergy_error *error) {
    bg_store_call *call = context;
    const gcs *self = (gcs *)call->store;
    bg_arena *arena = attempt->arena;
    if (*call->object->bucket == '.') {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "that is no valid name for a bucket");
    }
    BG_TRY(bg_call_find_credentials(call, error));
    attempt->url = bg_arena_format(arena, "%s%s", self->endpoint, attempt->url);
    BG_TRY_ALLOC(attempt->url, error);
    BG_TRY_ALLOC(!self->payer ||
                     bg_properties_set(&attempt->headers, arena, "x-goog-user-project", self->payer),
                 error);
    if (token_of(call)) {
        const char *authorization = bg_arena_format(arena, "Bearer %s", token_of(call));
        BG_TRY_ALLOC(authorization &&
                         bg_properties_set(&attempt->headers, arena, "authorization", authorization),
                     error);
    }
    return BERGY_OK;
}

/* How much of an upload the store has, or -1. With nothing yet, it names no range. */
static int64_t bytes_kept(const bg_http_response *response) {
    const char *range = bergy_properties_get(&response->headers, "range");
    const char *last = range ? bg_text_after(range, "bytes=0-") : NULL;
    int64_t place;
    if (last && bg_parse_int64(bg_bytes_of_text(last), &place) && place >= 0 && place < INT64_MAX) {
        return place + 1;
    }
    return range ? -1 : 0;
}

/* The store has kept nothing of the piece, or has all of the upload and has not ended it. */
static bool has_stood_still(const bg_store_call *call, const bg_http_response *response) {
    char start[sizeof "bytes -9223372036854775808-"];
    char end[sizeof start];
    (void)snprintf(start, sizeof start, "bytes %" PRId64 "-", bytes_kept(response));
    (void)snprintf(end, sizeof end, "/%" PRId64, bytes_kept(response));
    const char *sent = bergy_properties_get(&call->headers, "content-range");
    return sent && (bg_text_after(sent, start) || bg_text_ends_with(sent, end));
}

static bg_http_verdict judge(void *context, const bg_http_response *response) {
    if (response->status == RESUME_INCOMPLETE) {
        return has_stood_still(context, response) ? BG_HTTP_BACK_OFF : BG_HTTP_ACCEPT;
    }
    const bool is_refused = response->status == BG_HTTP_UNAUTHORIZED || response->status == BG_HTTP_FORBIDDEN;
    return is_refused ? bg_call_renew(context) : BG_HTTP_AS_USUAL;
}

static void redact(const bg_store_call *call, bg_complaint *complaint) {
    bg_complaint_redact(complaint, token_of(call));
    bg_complaint_redact(complaint, strstr(call->request.url, "upload_id="));
}

static bergy_status fetch(void *context, bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    const gcs *self = context;
    return bg_gcs_find_token(self->properties, &self->base.settings, arena, credentials, error);
}

static bergy_status configure(gcs *self, const bergy_properties *properties, bergy_error *error) {
    static const char *const unsupported[] = {"gcs.encryption-key", "gcs.decryption-key", "gcs.kms-key-name",
                                              "gcs.impersonate.",   "gcs.version-aware",  NULL};
    BG_TRY(bg_refuse_properties(properties, unsupported, error));
    BG_TRY(bg_http_settings_read(properties, "gcs.", &self->base.settings, error));
    bool requester_pays = false;
    BG_TRY(bg_properties_get_bool(properties, "gcs.requester-pays", &requester_pays, error));
    self->payer = bg_either(bg_setting(properties, "gcs.user-project"),
                            requester_pays ? bg_setting(properties, "gcs.project-id") : NULL);
    if (requester_pays && !self->payer) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "gcs.requester-pays needs gcs.project-id");
    }
    const char *given = bg_setting(properties, "gcs.service.host");
    const char *host =
        bg_either(bg_either(given, bg_variable(BG_GCS_EMULATOR_VARIABLE)), "https://storage.googleapis.com");
    const char *scheme = given ? "https://" : "http://";
    self->endpoint = bg_arena_format(&self->arena, "%s%.*s", strstr(host, "://") ? "" : scheme,
                                     bg_url_base_size(host), host);
    BG_TRY_ALLOC(self->endpoint, error);
    return BERGY_OK;
}

static void close_store(bg_store *store) {
    gcs *self = (gcs *)store;
    bg_credential_cache_release(&self->credentials);
    bg_arena_release(&self->arena);
    bg_free(self);
}

static bergy_status open_store(const bergy_properties *properties, const bg_lender *lender, bg_store **store,
                               bergy_error *error) {
    static const bg_store_protocol protocol = {prepare, judge, can_use, redact};
    gcs *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    *self = (gcs){{.protocol = &protocol, .lender = lender, .own = &self->credentials},
                  .properties = properties,
                  .credentials = {PTHREAD_MUTEX_INITIALIZER, fetch, self}};
    *store = &self->base.store;
    const bergy_status status = configure(self, properties, error);
    if (status != BERGY_OK) {
        close_store(*store);
    }
    return status;
}

static void append_bucket(bg_buffer *url, const char *api, const bg_object *object) {
    bg_buffer_append_text(url, api);
    bg_url_append_encoded(url, bg_bytes_of_text(object->bucket), "");
    bg_buffer_append_text(url, "/o");
}

static void append_object(bg_buffer *url, const bg_object *object) {
    append_bucket(url, OBJECTS, object);
    bg_buffer_append_byte(url, '/');
    bg_url_append_encoded(url, bg_bytes_of_text(object->key), "");
}

static bg_store_call call_for(bg_store *store, const bg_object *object, const char *method) {
    return (bg_store_call){(bg_http_store *)store, object, {.method = method}, .needs_key = true};
}

static bergy_status fail(const bg_store_call *call, bergy_error *error) {
    const bergy_status status = bg_call_fail(call, error);
    if (call->response.status == BG_HTTP_NOT_FOUND && !strstr(call->request.url, "upload_id=")) {
        bg_error_add_context(error, "there is no bucket %s", call->object->bucket);
    }
    return status;
}

static bergy_status send_to_bucket(bg_store_call *call, bergy_error *error) {
    BG_TRY(bg_call_exchange(call, error));
    return bg_http_succeeded(&call->request, &call->response) ? BERGY_OK : fail(call, error);
}

/* A missing bucket has the same status and reason as a missing object. */
static bergy_status send_to_object(bg_store_call *call, bergy_error *error) {
    BG_TRY(bg_call_exchange(call, error));
    const bg_http_response *response = &call->response;
    if (response->status != BG_HTTP_NOT_FOUND) {
        return bg_http_succeeded(&call->request, response) ? BERGY_OK : bg_call_fail(call, error);
    }
    if (response->body.size == 0 ||
        !memmem(response->body.data, response->body.size, NO_OBJECT, strlen(NO_OBJECT))) {
        bg_store_call probe = call_for(&call->store->store, call->object, "GET");
        append_bucket(&probe.url, OBJECTS, call->object);
        bg_url_append_parameter(&probe.url, "prefix", call->object->key);
        bg_url_append_parameter(&probe.url, "maxResults", "1");
        const bergy_status status = send_to_bucket(&probe, error);
        BG_TRY(bg_call_end(&probe, probe.response.status == BG_HTTP_FORBIDDEN ? BERGY_OK : status));
    }
    return BG_FAIL(error, BERGY_NO_SUCH_FILE, "no such file");
}

static bergy_status get(bg_store *store, const bg_object *object, bg_http_range *range, bergy_error *error) {
    bg_store_call call = call_for(store, object, "GET");
    call.request.range = range;
    append_object(&call.url, object);
    bg_url_append_parameter(&call.url, "alt", "media");
    return bg_call_end(&call, send_to_object(&call, error));
}

static bergy_status remove_one(bg_store *store, const bg_object *object, bergy_error *error) {
    bg_store_call call = call_for(store, object, "DELETE");
    append_object(&call.url, object);
    const bergy_status status = send_to_object(&call, error);
    return bg_call_end(&call, status == BERGY_NO_SUCH_FILE ? BERGY_OK : status);
}

static bergy_status read_json(bg_store_call *call, const bg_json **root, bergy_error *error) {
    const bergy_status status =
        bg_json_parse(bg_buffer_bytes(&call->response.body), &call->arena, root, NULL);
    BG_TRY_ALLOC(status != BERGY_NO_MEMORY, error);
    return status == BERGY_OK && (*root)->kind == BG_JSON_OBJECT
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED, "the store's reply is no JSON object");
}

static const char *spell_crc(uint32_t crc, const char *label, bg_arena *arena) {
    const uint32_t big_endian = __builtin_bswap32(crc);
    bg_buffer text = {0};
    bg_buffer_append_text(&text, label);
    bg_append_base64(&text, bg_bytes_of(&big_endian, sizeof big_endian));
    return bg_buffer_move_to_arena(&text, arena);
}

static void set_crc(bg_store_call *call, uint32_t crc) {
    const char *hash = spell_crc(crc, "crc32c=", &call->arena);
    call->url.failed |= !hash;
    bg_call_set_header(call, "x-goog-hash", hash);
}

/* For servers that pass over the header. */
static bergy_status check_stored(bg_store_call *call, uint32_t crc, bergy_error *error) {
    const bg_json *stored;
    BG_TRY(read_json(call, &stored, error));
    const char *theirs = bg_json_string(bg_json_member(stored, "crc32c"));
    const char *ours = spell_crc(crc, "", &call->arena);
    BG_TRY_ALLOC(ours, error);
    if (theirs && strcmp(theirs, ours) != 0) {
        (void)remove_one(&call->store->store, call->object, NULL);
        return BG_FAIL(error, BERGY_IO_FAILED, "it was damaged on its way: the store has another checksum");
    }
    return BERGY_OK;
}

static bg_store_call upload_call(bg_store *store, const bg_object *object, const char *type) {
    bg_store_call call = call_for(store, object, "POST");
    append_bucket(&call.url, UPLOADS, object);
    bg_url_append_parameter(&call.url, "uploadType", type);
    bg_url_append_parameter(&call.url, "name", object->key);
    return call;
}

static bergy_status put(bg_store *store, const bg_object *object, bg_bytes content, bergy_error *error) {
    bg_store_call call = upload_call(store, object, "media");
    const uint32_t crc = bg_crc32c(0, content.data, content.size);
    call.request.body = content;
    bg_call_set_header(&call, "content-type", "application/octet-stream");
    set_crc(&call, crc);
    const bergy_status status = send_to_bucket(&call, error);
    return bg_call_end(&call, status == BERGY_OK ? check_stored(&call, crc, error) : status);
}

/* An upload's text is this `query`. Parts go one at a time, so each can carry the checksum on. */
typedef struct session {
    uint32_t crc;
    char query[];
} session;

/* Of the session's URL only the query is taken, so that no token goes to another host. */
static bergy_status keep_session(const bg_store_call *call, bg_arena *arena, const char **upload,
                                 bergy_error *error) {
    const bg_bytes query =
        bg_url_parse(bg_either(bergy_properties_get(&call->response.headers, "location"), "")).query;
    if (query.size == 0) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the store gives the upload no id");
    }
    session *made = bg_arena_alloc(arena, 1, sizeof *made + query.size + 1);
    BG_TRY_ALLOC(made, error);
    memcpy(made->query, query.data, query.size);
    *upload = made->query;
    return BERGY_OK;
}

static bergy_status begin_upload(bg_store *store, const bg_object *object, bg_arena *arena,
                                 const char **upload, bergy_error *error) {
    bg_store_call call = upload_call(store, object, "resumable");
    const bergy_status status = send_to_bucket(&call, error);
    return bg_call_end(&call, status == BERGY_OK ? keep_session(&call, arena, upload, error) : status);
}

static bg_store_call session_call(bg_store *store, const bg_object *object, const char *method,
                                  const char *upload) {
    bg_store_call call = call_for(store, object, method);
    append_bucket(&call.url, UPLOADS, object);
    bg_buffer_append_format(&call.url, "?%s", upload);
    return call;
}

/* Sends the part from `*kept` on, and moves that to the end of what the store has kept, which may be less
 * than it got. It passes over bytes that it has already, so a piece may be sent twice. */
static bergy_status send_rest(bg_store_call *call, const bg_upload_part *part, uint32_t crc, int64_t *kept,
                              bergy_error *error) {
    const int64_t end = part->offset + (int64_t)part->bytes.size;
    const char *total = part->is_last ? bg_arena_format(&call->arena, "%" PRId64, end) : "*";
    const char *range =
        total ? bg_arena_format(&call->arena, "bytes %" PRId64 "-%" PRId64 "/%s", *kept, end - 1, total)
              : NULL;
    BG_TRY_ALLOC(range, error);
    bg_call_set_header(call, "content-range", range);
    call->request.body = bg_bytes_of(part->bytes.data + (*kept - part->offset), (size_t)(end - *kept));
    if (part->is_last) {
        set_crc(call, crc);
    }
    BG_TRY(bg_call_exchange(call, error));
    if (part->is_last && bg_http_succeeded(&call->request, &call->response)) {
        *kept = end;
        return check_stored(call, crc, error);
    }
    if (call->response.status != RESUME_INCOMPLETE) {
        return bg_call_fail(call, error);
    }
    const int64_t reached = bytes_kept(&call->response);
    if (reached <= *kept || reached > end - part->is_last) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the store does not keep the bytes that it is sent");
    }
    *kept = reached;
    return BERGY_OK;
}

static bergy_status put_part(bg_store *store, const bg_object *object, const char *upload,
                             const bg_upload_part *part, bg_arena *arena, const char **tag,
                             bergy_error *error) {
    (void)arena;
    *tag = "";
    session *state = (session *)(upload - offsetof(session, query));
    state->crc = bg_crc32c(state->crc, part->bytes.data, part->bytes.size);
    for (int64_t kept = part->offset; kept < part->offset + (int64_t)part->bytes.size;) {
        bg_store_call call = session_call(store, object, "PUT", upload);
        BG_TRY(bg_call_end(&call, send_rest(&call, part, state->crc, &kept, error)));
    }
    return BERGY_OK;
}

/* The last part has done it. */
static bergy_status complete_upload(bg_store *store, const bg_object *object, const char *upload,
                                    const bergy_names *tags, bergy_error *error) {
    (void)store;
    (void)object;
    (void)upload;
    (void)tags;
    (void)error;
    return BERGY_OK;
}

static void abort_upload(bg_store *store, const bg_object *object, const char *upload) {
    bg_store_call call = session_call(store, object, "DELETE", upload);
    bg_call_set_header(&call, "content-length", "0");
    (void)bg_call_end(&call, bg_call_exchange(&call, NULL));
}

static bergy_status read_page(const bg_store_listing *listing, bg_store_call *call, const char *token,
                              const char **next, bergy_error *error) {
    append_bucket(&call->url, OBJECTS, listing->folder);
    bg_url_append_parameter(&call->url, "fields", "nextPageToken,items(name,size,updated)");
    bg_url_append_parameter(&call->url, "prefix", listing->folder->key);
    bg_url_append_parameter(&call->url, "delimiter", listing->is_deep ? NULL : "/");
    bg_url_append_parameter(&call->url, "maxResults", PAGE_SIZE);
    bg_url_append_parameter(&call->url, "pageToken", token);
    const bg_json *page;
    BG_TRY(send_to_bucket(call, error));
    BG_TRY(read_json(call, &page, error));
    const bg_json *items = bg_json_member(page, "items");
    for (const bg_json *item = items ? items->first : NULL; item; item = item->next) {
        int64_t time_ms;
        const bool has_time = bg_parse_instant_ms(bg_json_string(bg_json_member(item, "updated")), &time_ms);
        BG_TRY(bg_call_visit(listing, bg_json_string(bg_json_member(item, "name")),
                             bg_json_string(bg_json_member(item, "size")), has_time ? time_ms : -1, error));
    }
    *next = bg_json_string(bg_json_member(page, "nextPageToken"));
    return BERGY_OK;
}

static bergy_status list(bg_store *store, const bg_object *folder, bool is_deep,
                         const bg_listing_visitor *visitor, bergy_error *error) {
    return bg_call_list_pages(&(bg_store_listing){store, folder, is_deep, visitor}, read_page, error);
}

static bergy_status send_batch(bg_store_call *call, const bg_object *objects, size_t count, bool *is_removed,
                               bergy_error *error) {
    bg_buffer body = {0};
    for (size_t i = 0; i < count; i++) {
        bg_buffer_append_format(&body, BG_BATCH_PART "DELETE ", i);
        append_object(&body, &objects[i]);
        bg_buffer_append_text(&body, " HTTP/1.1\r\nContent-Length: 0\r\n\r\n\r\n");
    }
    bg_buffer_append_text(&body, BG_BATCH_END);
    bg_call_set_body(call, &body);
    bg_buffer_append_text(&call->url, "/batch/storage/v1");
    return bg_call_send_batch(call, NO_OBJECT, count, is_removed, error);
}

static bergy_status remove_objects(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                                   bergy_error *error) {
    return bg_call_remove(store, objects, count, is_removed, send_batch, remove_one, error);
}

const bg_store_kind *bg_gcs_kind(void) {
    static const bg_store_kind kind = {.open = open_store,
                                       .close = close_store,
                                       .get = get,
                                       .put = put,
                                       .begin_upload = begin_upload,
                                       .put_part = put_part,
                                       .complete_upload = complete_upload,
                                       .abort_upload = abort_upload,
                                       .has_serial_parts = true,
                                       .list = list,
                                       .remove = remove_objects,
                                       .batch_size = BATCH_SIZE,
                                       .name_credentials = bg_call_name_credentials};
    return &kind;
}
