#include "storage/azure/account.h"

#include "base/text.h"
#include "storage/http/url.h"
#include "storage/identity.h"

#define SCHEME "adls.blob-storage-scheme"
#define AUTHORITY "adls.blob-storage-authority"
#define ENDPOINT_PREFIX "adls.connection-string."

/* What is set already wins, and a NULL value sets nothing. */
static bergy_status fill_in(bg_azure *self, const char *key, const char *value, bergy_error *error) {
    BG_TRY_ALLOC(!value || bg_setting(&self->properties, key) ||
                     bg_properties_set(&self->properties, &self->arena, key, value),
                 error);
    return BERGY_OK;
}

static bergy_status split_connection_string(const char *text, bg_arena *arena, bergy_properties *parts,
                                            bergy_error *error) {
    for (; *text; text += *text == ';') {
        const bg_bytes part = bg_trim(bg_bytes_of(text, strcspn(text, ";")));
        text += strcspn(text, ";");
        char *name = bg_arena_copy(arena, part.data, part.size);
        BG_TRY_ALLOC(name, error);
        char *equals = strchr(name, '=');
        if (equals) {
            *equals = '\0';
            bg_make_lower(name);
            BG_TRY_ALLOC(bg_properties_set(parts, arena, name, equals + 1), error);
        } else if (*name) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "Azure's connection string must be pairs, as in AccountName=name;AccountKey=key");
        }
    }
    return BERGY_OK;
}

static bergy_status read_connection_string(bg_azure *self, const char *text, bergy_error *error) {
    bergy_properties parts = {0};
    BG_TRY(split_connection_string(text, &self->arena, &parts, error));
    if (bg_setting(&parts, "usedevelopmentstorage")) {
        return BG_FAIL(
            error, BERGY_UNSUPPORTED,
            "UseDevelopmentStorage is not supported: give AccountName, AccountKey and BlobEndpoint");
    }
    const char *suffix = bg_setting(&parts, "endpointsuffix");
    if (suffix) {
        const char *authority = bg_arena_format(&self->arena, ".blob.%s", suffix);
        BG_TRY_ALLOC(authority, error);
        BG_TRY(fill_in(self, AUTHORITY, authority, error));
    }
    self->endpoint = bg_setting(&parts, "blobendpoint");
    BG_TRY(fill_in(self, SCHEME, bg_setting(&parts, "defaultendpointsprotocol"), error));
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_NAME, bg_setting(&parts, "accountname"), error));
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_KEY, bg_setting(&parts, "accountkey"), error));
    return fill_in(self, BG_AZURE_SAS_TOKEN, bg_setting(&parts, "sharedaccesssignature"), error);
}

static bool names_credentials(const bergy_properties *properties) {
    static const char *const keys[] = {BG_AZURE_ACCOUNT_KEY, BG_AZURE_SAS_TOKEN, BG_AZURE_TOKEN,
                                       "adls.client-id"};
    bool is_named = false;
    for (size_t i = 0; i < BG_COUNT_OF(keys); i++) {
        is_named = is_named || bg_setting(properties, keys[i]);
    }
    return is_named;
}

static bergy_status read_variables(bg_azure *self, bergy_error *error) {
    const char *connection = bg_variable("AZURE_STORAGE_CONNECTION_STRING");
    if (connection) {
        return read_connection_string(self, connection, error);
    }
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_KEY, bg_variable("AZURE_STORAGE_ACCOUNT_KEY"), error));
    return fill_in(self, BG_AZURE_SAS_TOKEN, bg_variable("AZURE_STORAGE_SAS_TOKEN"), error);
}

bergy_status bg_azure_configure(bg_azure *self, const bergy_properties *properties, bergy_error *error) {
    static const char *const unsupported[] = {"adls.credential", "adls.token-credential-provider", NULL};
    BG_TRY(bg_refuse_properties(properties, unsupported, error));
    BG_TRY(bg_http_settings_read(properties, "adls.", &self->base.settings, error));
    BG_TRY_ALLOC(bg_properties_set_all(&self->properties, &self->arena, properties), error);
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_NAME, bg_setting(properties, "adls.auth.shared-key.account.name"),
                   error));
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_KEY, bg_setting(properties, "adls.auth.shared-key.account.key"),
                   error));

    const char *connection = bg_setting(properties, "adls.connection-string");
    if (connection) {
        BG_TRY(read_connection_string(self, connection, error));
    } else if (!names_credentials(&self->properties)) {
        BG_TRY(read_variables(self, error));
    }
    BG_TRY(fill_in(self, BG_AZURE_ACCOUNT_NAME, bg_variable("AZURE_STORAGE_ACCOUNT_NAME"), error));
    BG_TRY(fill_in(self, SCHEME, "https", error));
    const char *host = bg_setting(properties, "adls.account-host");
    if (host && !self->endpoint) {
        self->endpoint = strstr(host, "://") ? host
                                             : bg_arena_format(&self->arena, "%s://%s",
                                                               bg_setting(&self->properties, SCHEME), host);
        BG_TRY_ALLOC(self->endpoint, error);
    }
    return BERGY_OK;
}

const char *bg_azure_account_setting(const bergy_properties *properties, const char *prefix,
                                     bg_bytes account) {
    for (size_t i = 0; i < properties->count; i++) {
        const char *name = bg_text_after(properties->items[i].key, prefix);
        if (name && *properties->items[i].value &&
            bg_bytes_equal(bg_bytes_of(name, strcspn(name, ".")), account)) {
            return properties->items[i].value;
        }
    }
    return NULL;
}

/* A table names its files' hosts, and must not be able to have a token sent elsewhere. */
static bool is_azure_host(const char *host) {
    static const char *const domains[] = {".core.windows.net", ".core.chinacloudapi.cn",
                                          ".core.usgovcloudapi.net", ".storage.azure.net",
                                          ".fabric.microsoft.com"};
    bool is_known = false;
    for (size_t i = 0; i < BG_COUNT_OF(domains); i++) {
        is_known = is_known || bg_text_ends_with(host, domains[i]);
    }
    return is_known && !strpbrk(host, "@:$");
}

static const char *with_blob_service(const char *url, bg_arena *arena) {
    const char *service = url ? strstr(url, ".dfs.") : NULL;
    return service
               ? bg_arena_format(arena, "%.*s.blob.%s", (int)(service - url), url, service + strlen(".dfs."))
               : url;
}

static bergy_status find_endpoint(const bg_azure *self, const char *host, bg_arena *arena,
                                  bg_azure_place *place, bergy_error *error) {
    const char *scheme = bg_setting(&self->properties, SCHEME);
    const char *authority = bg_setting(&self->properties, AUTHORITY);
    const char *url = bg_either(
        bg_azure_account_setting(&self->properties, ENDPOINT_PREFIX, bg_bytes_of_text(place->account)),
        place->is_foreign ? NULL : self->endpoint);
    if (url && (!strstr(url, "://") || strpbrk(url, "?#;@"))) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the endpoint of the account %s must be a URL with no query; a SAS token goes "
                       "in " BG_AZURE_SAS_TOKEN,
                       place->account);
    }
    if (url) {
        url = bg_arena_copy(arena, url, (size_t)bg_url_base_size(url));
    } else if (authority && *authority != '.') {
        url = bg_arena_format(arena, "%s://%s/%s", scheme, authority, place->account);
    } else if (authority || !host || !strchr(host, '.')) {
        url = bg_arena_format(arena, "%s://%s%s", scheme, place->account,
                              bg_either(authority, ".blob.core.windows.net"));
    } else if (is_azure_host(host)) {
        url = bg_arena_format(arena, "%s://%s", scheme, host);
    } else {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "%s is no host of Azure: to trust it, name it in adls.account-host", host);
    }
    place->endpoint = with_blob_service(url, arena);
    BG_TRY_ALLOC(place->endpoint, error);
    return BERGY_OK;
}

bergy_status bg_azure_locate(const bg_azure *self, const char *bucket, bg_arena *arena, bg_azure_place *place,
                             bergy_error *error) {
    const char *at = strchr(bucket, '@');
    const char *host = at ? at + 1 : NULL;
    const char *named = bg_setting(&self->properties, BG_AZURE_ACCOUNT_NAME);
    if (!host && !named && !self->endpoint) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the location names no account, and " BG_AZURE_ACCOUNT_NAME " is not set");
    }
    const char *name = bg_either(host, named);
    name = name ? name : (const char *)bg_url_parse(self->endpoint).host.data;
    *place = (bg_azure_place){bg_arena_copy(arena, name, strcspn(name, host || named ? "." : ".:/")),
                              bg_arena_copy(arena, bucket, strcspn(bucket, "@"))};
    BG_TRY_ALLOC(place->account && place->container, error);
    if (!*place->container || *place->container == '.' || !*place->account ||
        strpbrk(place->account, "@:$/?#")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the location names no valid container and account");
    }
    place->is_foreign = named && strcmp(named, place->account) != 0;
    return find_endpoint(self, host, arena, place, error);
}
