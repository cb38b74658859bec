#include "catalog/database/address.h"

#include "base/number.h"
#include "base/text.h"

#define PROPERTY_PREFIX "jdbc."
/* Of Java's catalog, and not of its driver. */
#define CATALOG_SETTINGS "init-catalog-tables schema-version strict-mode"

static bool is_spelled(const char *option, const char *name) {
    for (;; option++, name++) {
        option += strspn(option, "-_");
        name += strspn(name, "-_");
        if (!*name || *name == ' ') {
            return !*option;
        }
        if (bg_to_lower(*option) != bg_to_lower(*name)) {
            return false;
        }
    }
}

bool bg_option_is(const char *option, const char *names) {
    for (; *names; names += strspn(names, " ")) {
        if (is_spelled(option, names)) {
            return true;
        }
        names += strcspn(names, " ");
    }
    return false;
}

bergy_status bg_option_number(const bg_property *option, int64_t unit, int64_t *value, bergy_error *error) {
    int64_t number;
    if (!bg_parse_int64(bg_bytes_of_text(option->value), &number) || number < 0 || number > INT32_MAX) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the option '%s' must be a whole number", option->key);
    }
    *value = number > 0 ? number * unit : *value;
    return BERGY_OK;
}

static bergy_status set_option(bg_database_address *address, const char *key, const char *encoded,
                               bg_arena *arena, bergy_error *error) {
    const char *value = bg_decode_uri_part(bg_bytes_of_text(encoded), arena);
    BG_TRY_ALLOC(value && bg_properties_set(&address->options, arena, key, value), error);
    return BERGY_OK;
}

static bergy_status read_query(char *query, bg_arena *arena, bg_database_address *address,
                               bergy_error *error) {
    for (char *plus = query ? strchr(query, '+') : NULL; plus; plus = strchr(plus, '+')) {
        *plus = ' ';
    }
    while (query) {
        char *value = strsep(&query, "&");
        const char *key = strsep(&value, "=");
        if (*key && !value && !bg_option_is(key, "ssl")) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                           "the catalog's URI has an option with no value, or a password that is not "
                           "percent-encoded");
        }
        if (*key) {
            BG_TRY(set_option(address, key, value ? value : "true", arena, error));
        }
    }
    return BERGY_OK;
}

/* SQLAlchemy lets a password hold a bare slash or question mark, and JDBC lets an option hold a bare @. */
static char *find_end_of_user(char *text) {
    char *end = NULL;
    for (char *at = text; *at && (*at != '?' || at[strcspn(at, "=@")] != '='); at++) {
        end = *at == '@' ? at : end;
    }
    return end;
}

static bergy_status read_user(char *text, bg_arena *arena, bg_database_address *address, bergy_error *error) {
    const char *user = strsep(&text, ":");
    if (*user) {
        BG_TRY(set_option(address, BG_DATABASE_USER, user, arena, error));
    }
    return text ? set_option(address, BG_DATABASE_PASSWORD, text, arena, error) : BERGY_OK;
}

bergy_status bg_database_address_parse(const char *uri, const bergy_properties *properties, bg_arena *arena,
                                       bg_database_address *address, bergy_error *error) {
    for (size_t i = 0; i < properties->count; i++) {
        const char *key = bg_text_after(properties->items[i].key, PROPERTY_PREFIX);
        if (key && !bg_option_is(key, CATALOG_SETTINGS)) {
            BG_TRY_ALLOC(bg_properties_set(&address->options, arena, key, properties->items[i].value), error);
        }
    }

    uri += bg_text_after(uri, BG_JDBC_PREFIX) ? strlen(BG_JDBC_PREFIX) : 0;
    uri = bg_text_after(uri + strcspn(uri, ":"), "://");
    if (!uri) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "the catalog's URI must have the form postgresql://user:password@host:port/database");
    }
    char *rest = bg_arena_text(arena, uri);
    BG_TRY_ALLOC(rest, error);
    char *end_of_user = find_end_of_user(rest);
    if (end_of_user) {
        *end_of_user = '\0';
        BG_TRY(read_user(rest, arena, address, error));
        rest = end_of_user + 1;
    }

    char *path = strsep(&rest, "?");
    if (strchr(path, '=')) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "options of the catalog's URI must follow a ?, with & between them");
    }
    address->shown = bg_arena_text(arena, path);
    BG_TRY(bg_hosts_add(&address->hosts, bg_bytes_of_text(strsep(&path, "/")), arena, error));
    address->database = bg_decode_uri_part(bg_bytes_of_text(path ? path : ""), arena);
    BG_TRY_ALLOC(address->shown && address->database, error);
    return read_query(rest, arena, address, error);
}
