#include "storage/azure/azure.h"

#include "base/clock.h"
#include "storage/azure/client.h"
#include "storage/http/date.h"
#include "storage/http/url.h"
#include "storage/object/batch.h"

#define NO_CONTAINER "ContainerNotFound"
#define BATCH_SIZE 256

static void close_store(bg_store *store) {
    bg_azure *self = (bg_azure *)store;
    bg_credential_cache_release(&self->credentials);
    bg_arena_release(&self->arena);
    bg_free(self);
}

static bergy_status open_store(const bergy_properties *properties, const bg_lender *lender, bg_store **store,
                               bergy_error *error) {
    bg_azure *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    *self = (bg_azure){{.protocol = bg_azure_protocol(), .lender = lender, .own = &self->credentials},
                       .credentials = {PTHREAD_MUTEX_INITIALIZER, bg_azure_fetch_credentials, self}};
    *store = &self->base.store;
    const bergy_status status = bg_azure_configure(self, properties, error);
    if (status != BERGY_OK) {
        close_store(*store);
    }
    return status;
}

static bergy_status get(bg_store *store, const bg_object *object, bg_http_range *range, bergy_error *error) {
    bg_store_call call = bg_call_on_key(store, object, "GET");
    call.request.range = range;
    return bg_call_end(&call, bg_call_send_get(&call, NO_CONTAINER, error));
}

static bergy_status send_checked(bg_store_call *call, bergy_error *error) {
    BG_TRY(bg_call_set_md5(call, error));
    return bg_call_send(call, error);
}

static bergy_status put(bg_store *store, const bg_object *object, bg_bytes content, bergy_error *error) {
    bg_store_call call = bg_call_on_key(store, object, "PUT");
    call.request.body = content;
    bg_call_set_header(&call, "x-ms-blob-type", "BlockBlob");
    return bg_call_end(&call, send_checked(&call, error));
}

/* Azure has no uploads, only blocks. Random names keep ours apart from another writer's. */
static bergy_status begin_upload(bg_store *store, const bg_object *object, bg_arena *arena,
                                 const char **upload, bergy_error *error) {
    (void)store;
    (void)object;
    char id[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(id, error));
    *upload = bg_arena_text(arena, id);
    BG_TRY_ALLOC(*upload, error);
    return BERGY_OK;
}

static bergy_status put_part(bg_store *store, const bg_object *object, const char *upload,
                             const bg_upload_part *part, bg_arena *arena, const char **tag,
                             bergy_error *error) {
    /* All of a blob's must be as long. */
    const char *name = bg_arena_format(arena, "%s%06d", upload, part->number);
    BG_TRY_ALLOC(name, error);
    bg_buffer id = {0};
    bg_append_base64(&id, bg_bytes_of_text(name));
    *tag = bg_buffer_move_to_arena(&id, arena);
    BG_TRY_ALLOC(*tag, error);

    bg_store_call call = bg_call_on_key(store, object, "PUT");
    call.request.body = part->bytes;
    bg_url_append_parameter(&call.url, "comp", "block");
    bg_url_append_parameter(&call.url, "blockid", *tag);
    return bg_call_end(&call, send_checked(&call, error));
}

/* "Latest" finds a block that is committed too, so this may be sent twice. */
static bergy_status send_block_list(bg_store_call *call, const bergy_names *tags, bergy_error *error) {
    bg_buffer body = {0};
    bg_buffer_append_text(&body, "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (size_t i = 0; i < tags->count; i++) {
        bg_xml_append_element(&body, "Latest", tags->items[i]);
    }
    bg_buffer_append_text(&body, "</BlockList>");
    bg_call_set_body(call, &body);
    bg_call_set_header(call, "content-type", "application/xml");
    bg_url_append_parameter(&call->url, "comp", "blocklist");
    return send_checked(call, error);
}

static bergy_status complete_upload(bg_store *store, const bg_object *object, const char *upload,
                                    const bergy_names *tags, bergy_error *error) {
    (void)upload;
    bg_store_call call = bg_call_on_key(store, object, "PUT");
    return bg_call_end(&call, send_block_list(&call, tags, error));
}

static bergy_status remove_one(bg_store *store, const bg_object *object, bergy_error *error) {
    return bg_call_remove_key(store, object, NO_CONTAINER, error);
}

/* Only a commit drops staged blocks, so an empty blob is committed, unless one exists, and then deleted. */
static void abort_upload(bg_store *store, const bg_object *object, const char *upload) {
    (void)upload;
    bg_store_call call = bg_call_on_key(store, object, "PUT");
    bg_call_set_header(&call, "if-none-match", "*");
    if (bg_call_end(&call, send_block_list(&call, &(bergy_names){0}, NULL)) == BERGY_OK) {
        (void)remove_one(store, object, NULL);
    }
}

/* An account with a hierarchical namespace lists its directories among the blobs, and Hadoop marks its own.
 */
static bool is_directory(const bg_xml *blob) {
    const char *mark = bg_xml_child_text(bg_xml_child(blob, "Metadata"), "hdi_isfolder");
    return (mark && bg_equal_ignoring_case(bg_bytes_of_text(mark), "true")) ||
           bg_text_equal(bg_xml_child_text(bg_xml_child(blob, "Properties"), "ResourceType"), "directory");
}

static bergy_status visit_blob(const bg_store_listing *listing, const bg_xml *blob, bg_arena *arena,
                               bergy_error *error) {
    const bg_xml *name = bg_xml_child(blob, "Name");
    const char *key = name ? name->text : NULL;
    if (name && bg_text_equal(bergy_properties_get(&name->attributes, "Encoded"), "true")) {
        bg_buffer decoded = {0};
        bg_url_append_decoded(&decoded, bg_bytes_of_text(key));
        key = bg_buffer_move_to_arena(&decoded, arena);
        BG_TRY_ALLOC(key, error);
    }
    const bg_xml *about = bg_xml_child(blob, "Properties");
    return bg_call_visit(listing, key, bg_xml_child_text(about, "Content-Length"),
                         bg_http_date_ms(bg_xml_child_text(about, "Last-Modified")), error);
}

static bergy_status read_page(const bg_store_listing *listing, bg_store_call *call, const char *token,
                              const char **next, bergy_error *error) {
    bg_buffer_append_text(&call->url, "?restype=container&comp=list&include=metadata");
    bg_url_append_parameter(&call->url, "prefix", *listing->folder->key ? listing->folder->key : NULL);
    bg_url_append_parameter(&call->url, "delimiter", listing->is_deep ? NULL : "/");
    bg_url_append_parameter(&call->url, "marker", token);
    const bg_xml *page;
    BG_TRY(bg_call_send_for_xml(call, "EnumerationResults", &page, error));
    const bg_xml *blobs = bg_xml_child(page, "Blobs");
    for (const bg_xml *blob = blobs ? blobs->first : NULL; blob; blob = blob->next) {
        if (strcmp(blob->name, "Blob") == 0 && !is_directory(blob)) {
            BG_TRY(visit_blob(listing, blob, &call->arena, error));
        }
    }
    *next = bg_xml_child_text(page, "NextMarker");
    return BERGY_OK;
}

static bergy_status list(bg_store *store, const bg_object *folder, bool is_deep,
                         const bg_listing_visitor *visitor, bergy_error *error) {
    return bg_call_list_pages(&(bg_store_listing){store, folder, is_deep, visitor}, read_page, error);
}

static bergy_status send_batch(bg_store_call *call, const bg_object *objects, size_t count, bool *is_removed,
                               bergy_error *error) {
    (void)objects;
    call->batch_size = count;
    bg_buffer_append_text(&call->url, "?restype=container&comp=batch");
    return bg_call_send_batch(call, "BlobNotFound", count, is_removed, error);
}

static bergy_status remove_objects(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                                   bergy_error *error) {
    return bg_call_remove(store, objects, count, is_removed, send_batch, remove_one, error);
}

const bg_store_kind *bg_azure_kind(void) {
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
                                       .name_credentials = bg_call_name_credentials};
    return &kind;
}
