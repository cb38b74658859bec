/* JSON token by token, for files of any size; base/json.h makes trees of small ones. It also takes NaN and
 * Infinity, as Python writes them, and a comma after the last item. */
#ifndef BG_FORMAT_TEXT_JSON_LEXER_H
#define BG_FORMAT_TEXT_JSON_LEXER_H

#include "base/json.h"
#include "format/text/plain.h"

/* The text is padded, and a zero byte follows it. */
typedef struct bg_json_lexer {
    const uint8_t *at;
    const uint8_t *end;
    bg_buffer *scratch; /* holds the last string, if that had escapes */
    bergy_error *error;
} bg_json_lexer;

typedef struct bg_json_token {
    bg_json_kind kind;
    const uint8_t *start;
    bg_bytes text; /* padded: what a string stands for, or a literal's spelling */
} bg_json_token;

void bg_json_set_error(const bg_json_lexer *lexer, const char *expected);

static inline bergy_status bg_json_fail(const bg_json_lexer *lexer, const char *expected) {
    bg_json_set_error(lexer, expected);
    return BERGY_INVALID_DATA;
}

/* The next byte that is no space. */
static inline uint8_t bg_json_peek(bg_json_lexer *lexer) {
    while (*lexer->at <= ' ' && bg_is_space(*lexer->at)) {
        lexer->at++;
    }
    return *lexer->at;
}

/* The first quote, backslash or control character. */
static inline const uint8_t *bg_json_find_special(const uint8_t *at) {
    for (;; at += sizeof(uint64_t)) {
        const uint64_t word = bg_load_u64(at);
        const uint64_t below = ((word ^ BG_EVERY_BYTE('"')) - BG_EVERY_BYTE(1)) |
                               ((word ^ BG_EVERY_BYTE('\\')) - BG_EVERY_BYTE(1)) |
                               (word - BG_EVERY_BYTE(' '));
        const uint64_t found = below & ~word & BG_EVERY_BYTE(0x80);
        if (found) {
            return at + __builtin_ctzll(found) / 8;
        }
    }
}

bergy_status bg_json_take_escaped_string(bg_json_lexer *lexer, bg_bytes *text);

/* At its opening quote. */
static inline bergy_status bg_json_take_string(bg_json_lexer *lexer, bg_bytes *text) {
    const uint8_t *start = ++lexer->at;
    const uint8_t *special = bg_json_find_special(start);
    if (*special != '"') {
        return bg_json_take_escaped_string(lexer, text);
    }
    *text = bg_bytes_of(start, (size_t)(special - start));
    lexer->at = special + 1;
    return BERGY_OK;
}

bergy_status bg_json_take_unquoted(bg_json_lexer *lexer, bg_json_token *token);

/* Takes a whole value, but of an object or array only the opening bracket. */
static inline bergy_status bg_json_take_token(bg_json_lexer *lexer, bg_json_token *token) {
    const bool is_string = bg_json_peek(lexer) == '"';
    token->kind = BG_JSON_STRING;
    token->start = lexer->at;
    return is_string ? bg_json_take_string(lexer, &token->text) : bg_json_take_unquoted(lexer, token);
}

/* Inside an object or array of which `count` items are taken: moves to the next one's value, or past the end.
 * `key` is NULL for an array. */
BG_ALWAYS_INLINE bergy_status bg_json_next_item(bg_json_lexer *lexer, size_t count, bg_bytes *key,
                                                bool *has_item) {
    const uint8_t closer = key ? '}' : ']';
    if (count > 0 && bg_json_peek(lexer) != closer) {
        if (*lexer->at != ',') {
            return bg_json_fail(lexer, key ? "a comma or }" : "a comma or ]");
        }
        lexer->at++;
    }
    *has_item = bg_json_peek(lexer) != closer;
    if (!*has_item || !key) {
        lexer->at += !*has_item;
        return BERGY_OK;
    }

    BG_TRY(*lexer->at == '"' ? bg_json_take_string(lexer, key)
                             : bg_json_fail(lexer, "a key in double quotes"));
    if (bg_json_peek(lexer) != ':') {
        return bg_json_fail(lexer, "a colon");
    }
    lexer->at++;
    return BERGY_OK;
}

/* Takes the rest of an object or array, whose source becomes the token's text. Other tokens stay as they are.
 */
bergy_status bg_json_take_whole(bg_json_lexer *lexer, bg_json_token *token);

#endif
