#include "base/properties.h"

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>

typedef struct owned_properties {
    bergy_properties properties;
    bg_arena arena;
} owned_properties;

static bg_property *find(const bergy_properties *properties, const char *key) {
    for (size_t i = 0; i < bergy_properties_count(properties); i++) {
        if (strcmp(properties->items[i].key, key) == 0) {
            return &properties->items[i];
        }
    }
    return NULL;
}

bg_arena *bg_properties_arena(bergy_properties *created) {
    return &((owned_properties *)created)->arena;
}

bool bg_properties_set(bergy_properties *properties, bg_arena *arena, const char *key, const char *value) {
    value = value ? bg_arena_text(arena, value) : NULL;
    if (!value) {
        return false;
    }
    bg_property *existing = find(properties, key);
    if (existing) {
        existing->value = value;
        return true;
    }

    key = bg_arena_text(arena, key);
    bg_property *items = bg_arena_grow(arena, properties->items, properties->count, sizeof *items);
    if (!key || !items) {
        return false;
    }
    items[properties->count++] = (bg_property){key, value};
    properties->items = items;
    return true;
}

bool bg_properties_set_all(bergy_properties *properties, bg_arena *arena, const bergy_properties *from) {
    for (size_t i = 0; i < bergy_properties_count(from); i++) {
        if (!bg_properties_set(properties, arena, from->items[i].key, from->items[i].value)) {
            return false;
        }
    }
    return true;
}

void bg_properties_remove(bergy_properties *properties, const char *key) {
    bg_property *item = find(properties, key);
    if (item) {
        properties->count--;
        memmove(item, item + 1, (size_t)(properties->items + properties->count - item) * sizeof *item);
    }
}

bergy_status bg_properties_get_bool(const bergy_properties *properties, const char *key, bool *value,
                                    bergy_error *error) {
    const char *text = bergy_properties_get(properties, key);
    if (!text) {
        return BERGY_OK;
    }

    const bg_bytes word = bg_trim(bg_bytes_of_text(text));
    *value = bg_equal_ignoring_case(word, "true");
    if (!*value && !bg_equal_ignoring_case(word, "false")) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "property %s is '%s', but must be true or false", key,
                       text);
    }
    return BERGY_OK;
}

bergy_status bg_properties_get_choice(const bergy_properties *properties, const char *key, const char *usual,
                                      const char *other, bool *is_other, bergy_error *error) {
    const char *text = bergy_properties_get(properties, key);
    const bg_bytes word = bg_trim(bg_bytes_of_text(text ? text : usual));
    *is_other = bg_equal_ignoring_case(word, other);
    if (!*is_other && !bg_equal_ignoring_case(word, usual)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the property %s must be %s or %s, not '%.*s'", key,
                       usual, other, BG_SHOW(word));
    }
    return BERGY_OK;
}

bergy_status bg_properties_get_int(const bergy_properties *properties, const char *key, int64_t minimum,
                                   int64_t maximum, int64_t *value, bergy_error *error) {
    const char *text = bergy_properties_get(properties, key);
    if (text &&
        !(bg_parse_int64(bg_trim(bg_bytes_of_text(text)), value) && *value >= minimum && *value <= maximum)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "property %s is '%s', but must be a whole number from %" PRId64 " to %" PRId64, key,
                       text, minimum, maximum);
    }
    return BERGY_OK;
}

bergy_status bergy_properties_create(bergy_properties **properties, bergy_error *error) {
    *properties = bg_calloc(1, sizeof(owned_properties));
    BG_TRY_ALLOC(*properties, error);
    return BERGY_OK;
}

bergy_status bergy_properties_set(bergy_properties *properties, const char *key, const char *value,
                                  bergy_error *error) {
    if (!key || !value || !bg_utf8_is_valid(bg_bytes_of_text(key)) ||
        !bg_utf8_is_valid(bg_bytes_of_text(value))) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a property needs a key and a value, both in UTF-8");
    }
    BG_TRY_ALLOC(bg_properties_set(properties, bg_properties_arena(properties), key, value), error);
    return BERGY_OK;
}

const char *bergy_properties_get(const bergy_properties *properties, const char *key) {
    const bg_property *item = find(properties, key);
    return item ? item->value : NULL;
}

size_t bergy_properties_count(const bergy_properties *properties) {
    return properties ? properties->count : 0;
}

const char *bergy_properties_key_at(const bergy_properties *properties, size_t index) {
    return index < bergy_properties_count(properties) ? properties->items[index].key : NULL;
}

const char *bergy_properties_value_at(const bergy_properties *properties, size_t index) {
    return index < bergy_properties_count(properties) ? properties->items[index].value : NULL;
}

void bergy_properties_free(bergy_properties *properties) {
    if (properties) {
        bg_arena_release(bg_properties_arena(properties));
        bg_free(properties);
    }
}
