/* A value's key is its grant's prefix, a line break, and its own name. Those from `config` have no prefix, so
 * they serve where no other does. */
#include "catalog/rest/grants.h"

#include "base/number.h"
#include "base/text.h"
#include "catalog/rest/client.h"
#include "storage/location.h"

#define MOST_NAMES 6
/* Stands for a prefix that is no location, such as "s3" or "gcp": it covers its whole store. */
#define WHOLE_STORE "*"

static const struct {
    const char *schemes[2];        /* how they start */
    const char *names[MOST_NAMES]; /* how those of its credentials start */
} STORES[] = {
    {{"s3"}, {"s3.access-key-id", "s3.secret-access-key", "s3.session-token"}},
    {{"gs", "gcs"}, {"gcs.oauth2.token"}},
    {{"abfs", "wasb"},
     {"adls.sas-token", "adls.token", "adls.account-key", "adls.connection-string", "adls.auth.shared-key"}},
};

static bool starts_with_any(const char *text, const char *const *starts, size_t most) {
    bool starts_so = false;
    for (size_t i = 0; i < most && starts[i]; i++) {
        starts_so |= bg_text_after(text, starts[i]) != NULL;
    }
    return starts_so;
}

/* For the location's store, or with NULL for any. */
static bool is_credential(const char *name, const char *location) {
    bool is_one = false;
    for (size_t i = 0; i < BG_COUNT_OF(STORES); i++) {
        is_one |=
            (!location || starts_with_any(location, STORES[i].schemes, BG_COUNT_OF(STORES[i].schemes))) &&
            starts_with_any(name, STORES[i].names, MOST_NAMES);
    }
    return is_one;
}

static const char *name_in(const char *key) {
    return key + strcspn(key, "\n") + 1;
}

static bool add_grant(const char *prefix, const bg_json *config, bg_arena *arena, bg_credentials *grants) {
    bergy_properties values = {0};
    bool is_added = bg_rest_read_properties(config, arena, &values);
    for (const bg_property *value = values.items; is_added && value < values.items + values.count; value++) {
        const char *key = bg_arena_format(arena, "%s\n%s", prefix, value->key);
        is_added = key && bg_properties_set(&grants->values, arena, key, value->value);

        int64_t expires_ms;
        const bool is_expiry =
            strstr(value->key, "-expires-at") || strcmp(value->key, "expiration-time") == 0;
        if (is_expiry && bg_parse_int64(bg_bytes_of_text(value->value), &expires_ms) && expires_ms > 0) {
            grants->expires_ms = grants->expires_ms ? BG_MIN(grants->expires_ms, expires_ms) : expires_ms;
        }
    }
    return is_added;
}

bool bg_grants_read(const bg_json *reply, bg_arena *arena, bg_credentials *grants) {
    grants->source = "credentials vended by the catalog";
    bool is_read = add_grant("", bg_json_member(reply, "config"), arena, grants);
    const bg_json *list = bg_json_member(reply, "storage-credentials");
    for (const bg_json *item = list ? list->first : NULL; is_read && item; item = item->next) {
        const char *prefix = bg_json_string(bg_json_member(item, "prefix"));
        if (prefix && !strchr(prefix, '\n')) {
            prefix = strstr(prefix, "://") ? bg_location_resolve(arena, prefix) : WHOLE_STORE;
            is_read = prefix && add_grant(prefix, bg_json_member(item, "config"), arena, grants);
        }
    }
    return is_read;
}

bool bg_grants_reach_a_store(const bg_credentials *grants) {
    bool reaches = false;
    for (size_t i = 0; i < grants->values.count; i++) {
        reaches |= is_credential(name_in(grants->values.items[i].key), NULL);
    }
    return reaches;
}

const char *bg_grants_token(const bg_credentials *grants) {
    return bergy_properties_get(&grants->values, "\n" BG_REST_TOKEN);
}

/* Both are resolved, and the schemes of one store are alike, so only what follows them counts. */
static bool covers(const char *key, const char *location) {
    const char *prefix = strstr(key, "://");
    const char *end = name_in(key) - 1;
    const char *place = strstr(location, "://");
    return !prefix || prefix > end || (place && strncmp(prefix, place, (size_t)(end - prefix)) == 0);
}

bool bg_grants_choose(const bg_credentials *grants, const char *location, bool only_settings, bg_arena *arena,
                      bergy_properties *values) {
    const bg_property *const all = grants->values.items;
    location = strstr(location, "://") ? bg_location_resolve(arena, location) : location;
    if (!location) {
        return false;
    }
    const char *best = NULL;
    size_t best_size = 0;
    for (const bg_property *value = all; value < all + grants->values.count; value++) {
        const size_t size = (size_t)(name_in(value->key) - value->key);
        if (size > best_size && is_credential(name_in(value->key), location) &&
            covers(value->key, location)) {
            best = value->key;
            best_size = size;
        }
    }

    bool is_set = true;
    for (const bg_property *value = all; best && is_set && value < all + grants->values.count; value++) {
        const char *name = name_in(value->key);
        if (strncmp(value->key, best, best_size) == 0 && !(only_settings && is_credential(name, NULL))) {
            is_set = bg_properties_set(values, arena, name, value->value);
        }
    }
    return is_set;
}
