#include "storage/s3/s3.h"

#include "base/clock.h"
#include "base/crc32.h"
#include "storage/http/crypto.h"
#include "storage/http/url.h"
#include "storage/http/xml.h"
#include "storage/identity.h"
#include "storage/object/batch.h"
#include "storage/s3/client.h"

#define CRC_HEADER "x-amz-checksum-crc32"
/* An upload is a random mark, which the object keeps, and then S3's id for it. */
#define MARK_HEADER "x-amz-meta-upload"
#define MARK_SIZE (BG_UUID_TEXT_SIZE - 1)
#define NO_BUCKET "NoSuchBucket"
#define BATCH_SIZE 1000

static void close_store(bg_store *store) {
    bg_s3 *self = (bg_s3 *)store;
    bg_aws_chain_free(self->chain);
    bg_credential_cache_release(&self->keyless);
    bg_arena_release(&self->arena);
    bg_free(self);
}

static bergy_status open_store(const bergy_properties *properties, const bg_lender *lender, bg_store **store,
                               bergy_error *error) {
    bg_s3 *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    *self = (bg_s3){{.protocol = bg_s3_protocol(), .lender = lender}, .lock = PTHREAD_MUTEX_INITIALIZER};
    *store = &self->base.store;
    const bergy_status status = bg_s3_configure(self, properties, error);
    if (status != BERGY_OK) {
        close_store(*store);
    }
    return status;
}

static bg_store_call call_for(bg_store *store, const bg_object *object, const char *method,
                              const char *upload) {
    bg_store_call call = bg_call_on_key(store, object, method);
    bg_url_append_parameter(&call.url, "uploadId", upload ? upload + MARK_SIZE : NULL);
    return call;
}

static void set_headers(bg_store_call *call, const bergy_properties *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        bg_call_set_header(call, headers->items[i].key, headers->items[i].value);
    }
}

static bergy_status post_for_result(bg_store_call *call, const char *name, const bg_xml **result,
                                    bergy_error *error) {
    bg_call_set_header(call, "content-type", "application/xml");
    return bg_call_send_for_xml(call, name, result, error);
}

static bergy_status send_get(bg_store_call *call, bg_http_range *range, bergy_error *error) {
    call->request.range = range;
    set_headers(call, &((bg_s3 *)call->store)->content_headers);
    return bg_call_send_get(call, NO_BUCKET, error);
}

static bergy_status get(bg_store *store, const bg_object *object, bg_http_range *range, bergy_error *error) {
    bg_store_call call = call_for(store, object, "GET", NULL);
    return bg_call_end(&call, send_get(&call, range, error));
}

static bergy_status add_checksum(bg_store_call *call, bg_s3_checksum kind, bergy_error *error) {
    const bg_bytes body = call->request.body;
    if (kind == BG_S3_MD5) {
        return bg_call_set_md5(call, error);
    }
    if (kind == BG_S3_CRC32) {
        const uint32_t big_endian = __builtin_bswap32(bg_crc32(0, body.data, body.size));
        bg_call_set_base64_header(call, CRC_HEADER, bg_bytes_of(&big_endian, sizeof big_endian));
        return BERGY_OK;
    }
    const char *hash;
    BG_TRY(bg_sigv4_hash(body, &call->arena, &hash, error));
    bg_call_set_header(call, BG_AWS_PAYLOAD_HEADER, hash);
    return BERGY_OK;
}

static bergy_status send_content(bg_store_call *call, bg_bytes content, bergy_error *error) {
    const bg_s3 *self = (bg_s3 *)call->store;
    call->request.body = content;
    set_headers(call, &self->content_headers);
    BG_TRY(add_checksum(call, self->checksum, error));
    const bergy_status status = bg_call_send(call, error);
    if (status != BERGY_OK && self->checksum == BG_S3_CRC32 &&
        call->response.status == BG_HTTP_NOT_IMPLEMENTED) {
        bg_error_add_context(error, "this store may need s3.checksum-algorithm=md5");
    }
    return status;
}

static bergy_status put(bg_store *store, const bg_object *object, bg_bytes content, bergy_error *error) {
    bg_store_call call = call_for(store, object, "PUT", NULL);
    set_headers(&call, &((bg_s3 *)store)->creation_headers);
    bg_call_set_header(&call, "content-type", "application/octet-stream");
    return bg_call_end(&call, send_content(&call, content, error));
}

static bergy_status send_beginning(bg_store_call *call, bg_arena *arena, const char **upload,
                                   bergy_error *error) {
    const bg_s3 *self = (bg_s3 *)call->store;
    char mark[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(mark, error));
    bg_buffer_append_text(&call->url, "?uploads");
    set_headers(call, &self->creation_headers);
    set_headers(call, &self->content_headers);
    bg_call_set_header(call, "content-type", "application/octet-stream");
    bg_call_set_header(call, MARK_HEADER, mark);
    bg_call_set_header(call, "x-amz-checksum-algorithm", self->checksum == BG_S3_CRC32 ? "CRC32" : NULL);

    const bg_xml *result;
    BG_TRY(bg_call_send_for_xml(call, "InitiateMultipartUploadResult", &result, error));
    const char *id = bg_xml_child_text(result, "UploadId");
    if (!id || !*id) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the store gives the upload no id");
    }
    *upload = bg_arena_format(arena, "%s%s", mark, id);
    BG_TRY_ALLOC(*upload, error);
    return BERGY_OK;
}

static bergy_status begin_upload(bg_store *store, const bg_object *object, bg_arena *arena,
                                 const char **upload, bergy_error *error) {
    bg_store_call call = call_for(store, object, "POST", NULL);
    return bg_call_end(&call, send_beginning(&call, arena, upload, error));
}

/* The tag is the part's element in the request that completes the upload. */
static bergy_status describe_part(const bg_store_call *call, int number, bg_arena *arena, const char **tag,
                                  bergy_error *error) {
    const char *etag = bergy_properties_get(&call->response.headers, "etag");
    const char *crc = bergy_properties_get(&call->headers, CRC_HEADER);
    if (!etag) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the store gives part %d no ETag", number);
    }
    bg_buffer element = {0};
    bg_buffer_append_format(&element, "<Part><PartNumber>%d</PartNumber>", number);
    bg_xml_append_element(&element, "ETag", etag);
    /* A store that does not repeat it knows no such checksums. */
    if (crc && bergy_properties_get(&call->response.headers, CRC_HEADER)) {
        bg_xml_append_element(&element, "ChecksumCRC32", crc);
    }
    bg_buffer_append_text(&element, "</Part>");
    *tag = bg_buffer_move_to_arena(&element, arena);
    BG_TRY_ALLOC(*tag, error);
    return BERGY_OK;
}

static bergy_status put_part(bg_store *store, const bg_object *object, const char *upload,
                             const bg_upload_part *part, bg_arena *arena, const char **tag,
                             bergy_error *error) {
    bg_store_call call = call_for(store, object, "PUT", upload);
    bg_buffer_append_format(&call.url, "&partNumber=%d", part->number);
    const bergy_status status = send_content(&call, part->bytes, error);
    return bg_call_end(&call,
                       status == BERGY_OK ? describe_part(&call, part->number, arena, tag, error) : status);
}

static bool has_landed(bg_store *store, const bg_object *object, const char *upload) {
    bg_store_call call = call_for(store, object, "GET", NULL);
    uint8_t byte;
    const bool is_there = send_get(&call, &(bg_http_range){0, 1, &byte}, NULL) == BERGY_OK;
    const char *mark = bergy_properties_get(&call.response.headers, MARK_HEADER);
    const bool is_ours = is_there && mark && strncmp(mark, upload, MARK_SIZE) == 0;
    (void)bg_call_end(&call, BERGY_OK);
    return is_ours;
}

static bergy_status send_completion(bg_store_call *call, const bergy_names *tags, bergy_error *error) {
    bg_buffer body = {0};
    bg_buffer_append_text(&body, "<CompleteMultipartUpload xmlns=\"" BG_S3_NAMESPACE "\">");
    for (size_t i = 0; i < tags->count; i++) {
        bg_buffer_append_text(&body, tags->items[i]);
    }
    bg_buffer_append_text(&body, "</CompleteMultipartUpload>");
    bg_call_set_body(call, &body);
    set_headers(call, &((bg_s3 *)call->store)->content_headers);
    const bg_xml *result;
    return post_for_result(call, "CompleteMultipartUploadResult", &result, error);
}

static bergy_status complete_upload(bg_store *store, const bg_object *object, const char *upload,
                                    const bergy_names *tags, bergy_error *error) {
    bg_store_call call = call_for(store, object, "POST", upload);
    bergy_error failure;
    const bergy_status status = send_completion(&call, tags, &failure);
    /* An attempt whose reply was lost may have ended the upload. */
    const bool is_done = status == BERGY_OK ||
                         (bg_call_was_answered(&call, "NoSuchUpload") && has_landed(store, object, upload));
    return bg_call_end(&call, is_done ? BERGY_OK : bg_error_copy(error, &failure));
}

static void abort_upload(bg_store *store, const bg_object *object, const char *upload) {
    bg_store_call call = call_for(store, object, "DELETE", upload);
    (void)bg_call_end(&call, bg_call_send(&call, NULL));
}

/* S3 encodes a space as a plus, and a plus by its code. */
static const char *decode_key(const char *key, bg_arena *arena) {
    bg_buffer text = {0};
    while (*key) {
        const size_t size = strcspn(key, "+");
        bg_url_append_decoded(&text, bg_bytes_of(key, size));
        bg_buffer_append_text(&text, key[size] ? " " : "");
        key += size + (key[size] == '+');
    }
    return bg_buffer_move_to_arena(&text, arena);
}

static bergy_status read_page(const bg_store_listing *listing, bg_store_call *call, const char *token,
                              const char **next, bergy_error *error) {
    bg_buffer_append_text(&call->url, "?list-type=2&encoding-type=url");
    bg_url_append_parameter(&call->url, "prefix", listing->folder->key);
    bg_url_append_parameter(&call->url, "delimiter", listing->is_deep ? NULL : "/");
    bg_url_append_parameter(&call->url, "continuation-token", token);
    const bg_xml *page;
    BG_TRY(bg_call_send_for_xml(call, "ListBucketResult", &page, error));

    const bool is_encoded = bg_text_equal(bg_xml_child_text(page, "EncodingType"), "url");
    for (const bg_xml *item = page->first; item; item = item->next) {
        if (strcmp(item->name, "Contents") != 0) {
            continue;
        }
        const char *key = bg_xml_child_text(item, "Key");
        if (key && is_encoded) {
            key = decode_key(key, &call->arena);
            BG_TRY_ALLOC(key, error);
        }
        int64_t time_ms;
        const bool has_time = bg_parse_instant_ms(bg_xml_child_text(item, "LastModified"), &time_ms);
        BG_TRY(bg_call_visit(listing, key, bg_xml_child_text(item, "Size"), has_time ? time_ms : -1, error));
    }
    const bool has_more = bg_text_equal(bg_xml_child_text(page, "IsTruncated"), "true");
    *next = has_more ? bg_xml_child_text(page, "NextContinuationToken") : NULL;
    return has_more && !(*next && **next)
               ? BG_FAIL(error, BERGY_IO_FAILED, "the store cuts a listing short, and names no next page")
               : BERGY_OK;
}

static bergy_status list(bg_store *store, const bg_object *folder, bool is_deep,
                         const bg_listing_visitor *visitor, bergy_error *error) {
    return bg_call_list_pages(&(bg_store_listing){store, folder, is_deep, visitor}, read_page, error);
}

static bergy_status remove_one(bg_store *store, const bg_object *object, bergy_error *error) {
    return bg_call_remove_key(store, object, NO_BUCKET, error);
}

static bool fits_in_xml(const char *key) {
    const char *next = key;
    while ((uint8_t)*next >= ' ') {
        next++;
    }
    return *key && !*next && bg_utf8_is_valid(bg_bytes_of_text(key));
}

/* The reply lists only failures. One for a key that we do not know leaves all in doubt. */
static void mark_removed(const bg_xml *result, const bg_object *objects, size_t count, bool *is_removed) {
    for (size_t i = 0; i < count; i++) {
        is_removed[i] = fits_in_xml(objects[i].key);
    }
    for (const bg_xml *item = result->first; item; item = item->next) {
        const char *key = bg_xml_child_text(item, "Key");
        bool is_known = strcmp(item->name, "Error") != 0;
        for (size_t i = 0; i < count && strcmp(item->name, "Error") == 0; i++) {
            if (bg_text_equal(objects[i].key, key)) {
                is_removed[i] = false;
                is_known = true;
            }
        }
        if (!is_known) {
            memset(is_removed, 0, count * sizeof *is_removed);
        }
    }
}

static bergy_status send_batch(bg_store_call *call, const bg_object *objects, size_t count, bool *is_removed,
                               bergy_error *error) {
    bg_buffer body = {0};
    bg_buffer_append_text(&body, "<Delete xmlns=\"" BG_S3_NAMESPACE "\"><Quiet>true</Quiet>");
    for (size_t i = 0; i < count; i++) {
        if (fits_in_xml(objects[i].key)) {
            bg_buffer_append_text(&body, "<Object>");
            bg_xml_append_element(&body, "Key", objects[i].key);
            bg_buffer_append_text(&body, "</Object>");
        }
    }
    bg_buffer_append_text(&body, "</Delete>");
    bg_call_set_body(call, &body);
    bg_buffer_append_text(&call->url, "?delete");
    BG_TRY(bg_call_set_md5(call, error));
    const bg_xml *result;
    BG_TRY(post_for_result(call, "DeleteResult", &result, error));
    mark_removed(result, objects, count, is_removed);
    return BERGY_OK;
}

static bergy_status remove_objects(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                                   bergy_error *error) {
    return bg_call_remove(store, objects, count, is_removed, send_batch, remove_one, error);
}

const bg_store_kind *bg_s3_kind(void) {
    static const bg_store_kind kind = {.open = open_store,
                                       .close = close_store,
                                       .get = get,
                                       .put = put,
                                       .begin_upload = begin_upload,
                                       .put_part = put_part,
                                       .complete_upload = complete_upload,
                                       .abort_upload = abort_upload,
                                       .list = list,
                                       .remove = remove_objects,
                                       .batch_size = BATCH_SIZE,
                                       .name_credentials = bg_s3_name_credentials};
    return &kind;
}
