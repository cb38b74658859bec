#include "storage/object/call.h"

#include "base/number.h"
#include "base/text.h"
#include "storage/http/crypto.h"
#include "storage/http/url.h"

bg_store_call bg_call_on_key(bg_store *store, const bg_object *object, const char *method) {
    bg_store_call call = {(bg_http_store *)store, object, {.method = method}, .needs_key = true};
    bg_buffer_append_byte(&call.url, '/');
    bg_url_append_encoded(&call.url, bg_bytes_of_text(object->key), "/");
    return call;
}

void bg_call_set_header(bg_store_call *call, const char *name, const char *value) {
    if (value && !bg_properties_set(&call->headers, &call->arena, name, value)) {
        call->url.failed = true;
    }
}

void bg_call_set_base64_header(bg_store_call *call, const char *name, bg_bytes value) {
    bg_buffer text = {0};
    bg_append_base64(&text, value);
    const char *encoded = bg_buffer_move_to_arena(&text, &call->arena);
    call->url.failed |= !encoded;
    bg_call_set_header(call, name, encoded);
}

void bg_call_set_body(bg_store_call *call, bg_buffer *body) {
    const size_t size = body->size;
    const char *kept = bg_buffer_move_to_arena(body, &call->arena);
    call->url.failed |= !kept;
    call->request.body = kept ? bg_bytes_of(kept, size) : bg_bytes_of_text("");
}

bergy_status bg_call_set_md5(bg_store_call *call, bergy_error *error) {
    uint8_t digest[BG_MD5_SIZE];
    BG_TRY(bg_md5(call->request.body, digest, error));
    bg_call_set_base64_header(call, "content-md5", bg_bytes_of(digest, sizeof digest));
    return BERGY_OK;
}

bergy_status bg_call_find_credentials(bg_store_call *call, bergy_error *error) {
    const bg_lender *lender = call->store->lender;
    const bool was_lent = call->is_lent;
    const uint64_t refused = call->refused;
    call->refused = 0;
    call->credentials = (bg_credentials){0};
    if (lender && lender->lend) {
        BG_TRY(lender->lend(lender->context, call->object->location, was_lent ? refused : 0, &call->arena,
                            &call->credentials, error));
    }
    call->is_lent = call->store->protocol->can_use(call);
    return call->is_lent ? BERGY_OK
                         : bg_credential_cache_get(call->store->own, was_lent ? 0 : refused, &call->arena,
                                                   &call->credentials, error);
}

bg_http_verdict bg_call_renew(bg_store_call *call) {
    if (call->has_renewed) {
        return BG_HTTP_ACCEPT;
    }
    call->has_renewed = true;
    call->refused = call->credentials.version;
    return BG_HTTP_RESEND;
}

bergy_status bg_call_exchange(bg_store_call *call, bergy_error *error) {
    if (call->needs_key && !*call->object->key) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "that is a bucket, not a file");
    }
    bg_http_request *request = &call->request;
    request->settings = &call->store->settings;
    request->url = bg_buffer_move_to_arena(&call->url, &call->arena);
    request->headers = &call->headers;
    request->prepare = call->store->protocol->prepare;
    request->judge = call->store->protocol->judge;
    request->context = call;
    request->clock_lead_ms = &call->store->clock_lead_ms;
    BG_TRY_ALLOC(request->url, error);
    BG_TRY(bg_http_send(request, &call->response, error));
    call->is_answered = true;
    return BERGY_OK;
}

bergy_status bg_call_fail(const bg_store_call *call, bergy_error *error) {
    bg_complaint complaint = bg_complaint_of(&call->response);
    call->store->protocol->redact(call, &complaint);
    const char *source = call->has_renewed ? call->credentials.source : NULL;
    return BG_FAIL(error, BERGY_IO_FAILED, "the store answers %.*s%s%s%s", BG_COMPLAINT_SHOWN, complaint.text,
                   source ? " (credentials: " : "", source ? source : "", source ? ")" : "");
}

bergy_status bg_call_send(bg_store_call *call, bergy_error *error) {
    BG_TRY(bg_call_exchange(call, error));
    return bg_http_succeeded(&call->request, &call->response) ? BERGY_OK : bg_call_fail(call, error);
}

bool bg_call_was_answered(const bg_store_call *call, const char *code) {
    return strcmp(bg_complaint_of(&call->response).code, code) == 0;
}

static bool found_nothing(const bg_store_call *call, bergy_status status, const char *no_bucket) {
    return status == BERGY_IO_FAILED && call->is_answered && call->response.status == BG_HTTP_NOT_FOUND &&
           !bg_call_was_answered(call, no_bucket);
}

bergy_status bg_call_send_get(bg_store_call *call, const char *no_bucket, bergy_error *error) {
    const bergy_status status = bg_call_send(call, error);
    return found_nothing(call, status, no_bucket) ? BG_FAIL(error, BERGY_NO_SUCH_FILE, "no such file")
                                                  : status;
}

bergy_status bg_call_remove_key(bg_store *store, const bg_object *object, const char *no_bucket,
                                bergy_error *error) {
    bg_store_call call = bg_call_on_key(store, object, "DELETE");
    const bergy_status status = bg_call_send(&call, error);
    return bg_call_end(&call, found_nothing(&call, status, no_bucket) ? BERGY_OK : status);
}

bergy_status bg_call_send_for_xml(bg_store_call *call, const char *name, const bg_xml **root,
                                  bergy_error *error) {
    BG_TRY(bg_call_send(call, error));
    const bergy_status status =
        bg_xml_parse(bg_buffer_bytes(&call->response.body), &call->arena, root, error);
    if (status != BERGY_OK) {
        return status == BERGY_CORRUPT ? BG_FAIL(error, BERGY_IO_FAILED, "the store's reply is no %s", name)
                                       : status;
    }
    return strcmp((*root)->name, name) == 0 ? BERGY_OK : bg_call_fail(call, error);
}

bergy_status bg_call_end(bg_store_call *call, bergy_status status) {
    bg_http_response_release(&call->response);
    bg_buffer_release(&call->url);
    bg_arena_release(&call->arena);
    return status;
}

bergy_status bg_call_name_credentials(bg_store *store, const bg_object *object, bg_arena *arena,
                                      const char **source, bergy_error *error) {
    bg_store_call call = {(bg_http_store *)store, object};
    bergy_status status = bg_call_find_credentials(&call, error);
    if (status == BERGY_OK) {
        *source = bg_arena_text(arena, call.credentials.source ? call.credentials.source : "the catalog");
        status = *source ? BERGY_OK : BG_FAIL_MEMORY(error);
    }
    return bg_call_end(&call, status);
}

static bergy_status note_token(bergy_names *tokens, const char *token, bergy_error *error) {
    for (size_t i = 0; i < tokens->count; i++) {
        if (strcmp(tokens->items[i], token) == 0) {
            return BG_FAIL(error, BERGY_IO_FAILED, "the store repeats a page of the listing");
        }
    }
    BG_TRY_ALLOC(bg_names_add(tokens, bg_bytes_of_text(token)), error);
    return BERGY_OK;
}

bergy_status bg_call_list_pages(const bg_store_listing *listing, bg_page_reader *read_page,
                                bergy_error *error) {
    bergy_names tokens = {0};
    bergy_status status = BERGY_OK;
    for (bool has_more = true; has_more && status == BERGY_OK;) {
        bg_store_call call = {(bg_http_store *)listing->store, listing->folder, {.method = "GET"}};
        const char *next = NULL;
        status =
            read_page(listing, &call, tokens.count ? tokens.items[tokens.count - 1] : NULL, &next, error);
        has_more = status == BERGY_OK && next && *next;
        status = bg_call_end(&call, has_more ? note_token(&tokens, next, error) : status);
    }
    bg_arena_release(&tokens.arena);
    return status;
}

bergy_status bg_call_visit(const bg_store_listing *listing, const char *key, const char *size,
                           int64_t modified_ms, bergy_error *error) {
    bg_listed_file file = {key, 0, modified_ms};
    /* A guess at the time could make a new file look like an old orphan. */
    if (!key || !size || !bg_parse_int64(bg_bytes_of_text(size), &file.size) || file.size < 0 ||
        modified_ms < 0) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the store lists an object without its name, size or time");
    }
    /* Its age is judged by our clock. */
    file.modified_ms -= ((bg_http_store *)listing->store)->clock_lead_ms;
    return listing->visitor->visit(listing->visitor->context, &file, error);
}
