#include "storage/s3/client.h"

#include "base/text.h"
#include "storage/http/crypto.h"
#include "storage/http/url.h"
#include "storage/identity.h"

#define ENCRYPTION_HEADER "x-amz-server-side-encryption"
#define CUSTOMER_KEY_SIZE 32

static bool is_word(const char *text, const char *word) {
    return text && bg_equal_ignoring_case(bg_bytes_of_text(text), word);
}

/* No bucket's name can go before an address, or before localhost. */
static bool has_subdomains(const char *endpoint) {
    const char *host = (const char *)bg_url_parse(endpoint).host.data;
    const size_t size = strcspn(host, ":/");
    return *host != '[' && strspn(host, "0123456789.") != size &&
           !bg_equal_ignoring_case(bg_bytes_of(host, size), "localhost");
}

static bergy_status read_address(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    const char *endpoint = bg_setting(properties, "s3.endpoint");
    endpoint = endpoint ? endpoint : bg_aws_chain_endpoint(self->chain, "S3");
    if (endpoint) {
        self->endpoint = bg_arena_format(&self->arena, "%s%.*s", strstr(endpoint, "://") ? "" : "https://",
                                         bg_url_base_size(endpoint), endpoint);
        BG_TRY_ALLOC(self->endpoint, error);
        if (strpbrk(endpoint, "?#@")) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "the endpoint of S3 can have no user, query or fragment");
        }
    }
    bool is_forced = false;
    bool is_by_path = endpoint;
    BG_TRY(bg_properties_get_bool(properties, "s3.force-virtual-addressing", &is_forced, error));
    BG_TRY(bg_properties_get_bool(properties, "s3.path-style-access", &is_by_path, error));
    is_by_path = is_by_path || (self->endpoint && !has_subdomains(self->endpoint));
    self->addressing = is_by_path ? BG_S3_BY_PATH : BG_S3_BY_HOST_IF_ABLE;
    self->addressing = is_forced ? BG_S3_BY_HOST : self->addressing;
    return bg_properties_get_bool(properties, "s3.dualstack-enabled", &self->is_dual_stack, error);
}

static bergy_status read_checksum(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    static const char *const names[] = {
        [BG_S3_CRC32] = "crc32", [BG_S3_MD5] = "md5", [BG_S3_SHA256] = "sha256"};
    const char *name = bg_setting(properties, "s3.checksum-algorithm");
    for (size_t i = 0; i < BG_COUNT_OF(names); i++) {
        if (!name || is_word(name, names[i])) {
            self->checksum = (bg_s3_checksum)i;
            return BERGY_OK;
        }
    }
    return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                   "property s3.checksum-algorithm is '%s', but must be crc32, md5 or sha256", name);
}

static bergy_status use_customer_key(bg_s3 *self, const char *key, bergy_error *error) {
    bg_buffer buffer = {0};
    const bool is_valid =
        key && bg_append_from_base64(&buffer, bg_bytes_of_text(key)) && buffer.size == CUSTOMER_KEY_SIZE;
    const char *bytes = bg_buffer_move_to_arena(&buffer, &self->arena);
    BG_TRY_ALLOC(bytes, error);
    if (!is_valid) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "s3.sse.key must be %d bytes, in base64",
                       CUSTOMER_KEY_SIZE);
    }
    if (self->endpoint && !bg_equal_ignoring_case(bg_url_parse(self->endpoint).scheme, "https")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "s3.sse.key goes with each request, so it needs https");
    }
    uint8_t digest[BG_MD5_SIZE];
    BG_TRY(bg_md5(bg_bytes_of(bytes, CUSTOMER_KEY_SIZE), digest, error));
    bg_append_base64(&buffer, bg_bytes_of(digest, sizeof digest));
    const char *md5 = bg_buffer_move_to_arena(&buffer, &self->arena);
    bergy_properties *headers = &self->content_headers;
    BG_TRY_ALLOC(
        md5 && bg_properties_set(headers, &self->arena, ENCRYPTION_HEADER "-customer-algorithm", "AES256") &&
            bg_properties_set(headers, &self->arena, BG_S3_CUSTOMER_KEY_HEADER, key) &&
            bg_properties_set(headers, &self->arena, BG_S3_CUSTOMER_KEY_HEADER "-md5", md5),
        error);
    return BERGY_OK;
}

static bergy_status add_creation_header(bg_s3 *self, const char *name, const char *value,
                                        bergy_error *error) {
    BG_TRY_ALLOC(!value || bg_properties_set(&self->creation_headers, &self->arena, name, value), error);
    return BERGY_OK;
}

static bergy_status read_encryption(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    /* Java's names, and S3's own, which PyIceberg takes. */
    static const bg_property kinds[] = {{"s3", "AES256"}, {"kms", "aws:kms"}, {"dsse-kms", "aws:kms:dsse"}};
    const char *property =
        bg_setting(properties, "s3.server-side-encryption") ? "s3.server-side-encryption" : "s3.sse.type";
    const char *kind = bg_setting(properties, property);
    const char *key_id = bg_setting(properties, "s3.sse-kms-key-id");
    const char *key = bg_setting(properties, "s3.sse.key");
    if (is_word(kind, "custom")) {
        return use_customer_key(self, key, error);
    }
    kind = !kind && key_id ? "kms" : kind;
    if (!kind && key) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "s3.sse.key needs s3.sse.type");
    }
    for (size_t i = 0; i < BG_COUNT_OF(kinds); i++) {
        if (is_word(kind, kinds[i].key) || bg_text_equal(kind, kinds[i].value)) {
            BG_TRY(add_creation_header(self, ENCRYPTION_HEADER, kinds[i].value, error));
            return bg_text_after(kinds[i].value, "aws:kms")
                       ? add_creation_header(self, ENCRYPTION_HEADER "-aws-kms-key-id", key_id ? key_id : key,
                                             error)
                       : BERGY_OK;
        }
    }
    return !kind || is_word(kind, "none")
               ? BERGY_OK
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                         "property %s is '%s', which is no encryption that S3 has", property, kind);
}

static bergy_status read_tags(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    bg_buffer form = {0};
    for (size_t i = 0; i < properties->count; i++) {
        const char *name = bg_text_after(properties->items[i].key, "s3.write.tags.");
        if (name) {
            bg_form_append(&form, name, properties->items[i].value);
        }
    }
    const char *tags = bg_buffer_move_to_arena(&form, &self->arena);
    BG_TRY_ALLOC(tags, error);
    return add_creation_header(self, "x-amz-tagging", *tags ? tags : NULL, error);
}

static bergy_status refuse_unsupported(const bergy_properties *properties, bergy_error *error) {
    static const char *const names[] = {"s3.access-grants.enabled",
                                        "s3.access-points.",
                                        "s3.delete.tags.",
                                        "s3.write.table-tag-enabled",
                                        "s3.write.namespace-tag-enabled",
                                        NULL};
    BG_TRY(bg_refuse_properties(properties, names, error));
    return is_word(bg_setting(properties, "s3.delete-enabled"), "false")
               ? BG_FAIL(error, BERGY_UNSUPPORTED, "the property s3.delete-enabled is not supported")
               : BERGY_OK;
}

static bergy_status stay_anonymous(void *context, bg_arena *arena, bg_credentials *credentials,
                                   bergy_error *error) {
    (void)context;
    (void)arena;
    (void)error;
    credentials->source = "none, by s3.anonymous";
    return BERGY_OK;
}

static bergy_status miss_signer(void *context, bg_arena *arena, bg_credentials *credentials,
                                bergy_error *error) {
    (void)context;
    (void)arena;
    (void)credentials;
    return BG_FAIL(error, BERGY_UNSUPPORTED,
                   "s3.signer and s3.remote-signing-enabled need a REST catalog that signs");
}

static bergy_status choose_credentials(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    bool needs_signer = bg_setting(properties, "s3.signer");
    bool is_anonymous = false;
    BG_TRY(bg_properties_get_bool(properties, "s3.remote-signing-enabled", &needs_signer, error));
    BG_TRY(bg_properties_get_bool(properties, "s3.anonymous", &is_anonymous, error));
    BG_TRY(bg_aws_chain_create(properties, "s3.", &self->chain, error));
    self->base.settings = *bg_aws_chain_settings(self->chain);
    self->keyless =
        (bg_credential_cache){PTHREAD_MUTEX_INITIALIZER, is_anonymous ? stay_anonymous : miss_signer};
    self->base.own = is_anonymous || needs_signer ? &self->keyless : bg_aws_chain_cache(self->chain);
    return BERGY_OK;
}

bergy_status bg_s3_configure(bg_s3 *self, const bergy_properties *properties, bergy_error *error) {
    BG_TRY(refuse_unsupported(properties, error));
    BG_TRY(choose_credentials(self, properties, error));
    BG_TRY(read_address(self, properties, error));
    BG_TRY(read_checksum(self, properties, error));
    BG_TRY(read_encryption(self, properties, error));
    BG_TRY(add_creation_header(self, "x-amz-acl", bg_setting(properties, "s3.acl"), error));
    BG_TRY(add_creation_header(self, "x-amz-storage-class", bg_setting(properties, "s3.write.storage-class"),
                               error));
    return read_tags(self, properties, error);
}
