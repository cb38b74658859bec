/* JSON: parsed into a tree in an arena, and written straight into a buffer.
 *
 * In the tree, U+0000 is BERGY_ESCAPED_ZERO, so every key and string is a whole C string. Writing undoes
 * that. */
#ifndef BG_BASE_JSON_H
#define BG_BASE_JSON_H

#include <bergy/strings.h>

#include "base/buffer.h"

typedef enum bg_json_kind {
    BG_JSON_NULL,
    BG_JSON_BOOLEAN,
    BG_JSON_NUMBER,
    BG_JSON_STRING,
    BG_JSON_ARRAY,
    BG_JSON_OBJECT,
} bg_json_kind;

typedef struct bg_json {
    bg_json_kind kind;
    const char *key; /* of an object's member */
    /* A string's content, with a zero byte after it. For the other kinds, their source text, which
     * keeps numbers exact and lives only as long as what was parsed. */
    bg_bytes text;
    const struct bg_json *first; /* item or member */
    size_t count;
    const struct bg_json *next;
} bg_json;

/* Bad syntax is BERGY_CORRUPT, with its offset. */
bergy_status bg_json_parse(bg_bytes text, bg_arena *arena, const bg_json **root, bergy_error *error);

/* NULL when `object` is no object, or the member is missing or null. */
const bg_json *bg_json_member(const bg_json *object, const char *key);

/* A list with no items, to stand for one that is missing. */
static inline const bg_json *bg_json_empty(void) {
    static const bg_json empty = {BG_JSON_ARRAY};
    return &empty;
}

bool bg_json_to_int64(const bg_json *json, int64_t *value);

static inline bool bg_json_is_true(const bg_json *json) {
    return json && json->kind == BG_JSON_BOOLEAN && json->text.data[0] == 't';
}

static inline const char *bg_json_string(const bg_json *json) {
    return json && json->kind == BG_JSON_STRING ? (const char *)json->text.data : NULL;
}

/* Appends text from the tree as data, with real zero bytes. */
void bg_json_append_with_zeros(bg_buffer *data, const char *text);
/* Its text as data, with real zero bytes. False when out of memory. */
bool bg_json_to_bytes(const bg_json *json, bg_arena *arena, bg_bytes *bytes);

/* Typed members, whose errors name the key. A missing optional one leaves `*value` as it is. */
typedef enum bg_presence {
    BG_OPTIONAL,
    BG_REQUIRED,
} bg_presence;

bergy_status bg_json_get(const bg_json *object, const char *key, bg_json_kind kind, bg_presence presence,
                         const bg_json **value, bergy_error *error);
bergy_status bg_json_get_int64(const bg_json *object, const char *key, bg_presence presence, int64_t *value,
                               bergy_error *error);
bergy_status bg_json_get_int32(const bg_json *object, const char *key, bg_presence presence, int32_t *value,
                               bergy_error *error);
/* Copies a name or a path into `arena`, so that it outlives the tree. Neither may hold U+0000. */
bergy_status bg_json_get_text(const bg_json *object, const char *key, bg_presence presence, bg_arena *arena,
                              const char **value, bergy_error *error);

/* Writing. `key` is NULL for an array's item or the root, and commas take care of themselves. */
void bg_json_begin_value(bg_buffer *out, const char *key);
/* `bracket` is one of {[ and then its partner. */
void bg_json_open(bg_buffer *out, const char *key, char bracket);
void bg_json_close(bg_buffer *out, char bracket);
void bg_json_put_int(bg_buffer *out, const char *key, int64_t value);
void bg_json_put_bool(bg_buffer *out, const char *key, bool value);
/* Writes nothing for NULL. */
void bg_json_put_text(bg_buffer *out, const char *key, const char *value);
void bg_json_put_tree(bg_buffer *out, const char *key, const bg_json *value);
void bg_json_append_string(bg_buffer *out, bg_bytes text);

#endif
