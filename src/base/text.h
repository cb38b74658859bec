/* UTF-8 text, and the ways in which bytes are spelled in it. */
#ifndef BG_BASE_TEXT_H
#define BG_BASE_TEXT_H

#include "base/buffer.h"

#define BG_UUID_SIZE 16
#define BG_UUID_TEXT_SIZE 37

#define BG_BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BG_FIRST_HIGH_SURROGATE 0xD800U
#define BG_FIRST_LOW_SURROGATE 0xDC00U
#define BG_LAST_SURROGATE 0xDFFFU
#define BG_LAST_CODE_POINT 0x10FFFFU

/* False unless the two UTF-16 units are a pair. */
static inline bool bg_join_surrogates(uint32_t high, uint32_t low, uint32_t *code_point) {
    *code_point = 0x10000 + ((high - BG_FIRST_HIGH_SURROGATE) << 10) + (low - BG_FIRST_LOW_SURROGATE);
    return high >= BG_FIRST_HIGH_SURROGATE && high < BG_FIRST_LOW_SURROGATE &&
           low >= BG_FIRST_LOW_SURROGATE && low <= BG_LAST_SURROGATE;
}

/* The first code point of text that is not empty. Returns its size, or 0 when it is invalid. */
size_t bg_utf8_decode(bg_bytes text, uint32_t *code_point);
bool bg_utf8_is_valid(bg_bytes text);
/* The first `count` code points. */
bg_bytes bg_utf8_prefix(bg_bytes text, size_t count);
void bg_append_code_point(bg_buffer *text, uint32_t code_point);

static inline bool bg_is_digit(int character) {
    return character >= '0' && character <= '9';
}

static inline bool bg_is_space(int character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

/* Where a character stands in `set`, or -1. Unlike strchr, it never finds the terminator. */
static inline int bg_index_in(const char *set, int character) {
    const char *found = character ? strchr(set, character) : NULL;
    return found ? (int)(found - set) : -1;
}

/* These four know the case of ASCII letters only. */
static inline int bg_to_lower(int character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static inline bool bg_is_letter(int character) {
    return bg_to_lower(character) >= 'a' && bg_to_lower(character) <= 'z';
}

void bg_make_lower(char *text);
bool bg_equal_ignoring_case(bg_bytes a, const char *b);

static inline bool bg_text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* For qsort, on an array of texts. */
static inline int bg_text_compare_items(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* What follows the prefix, or NULL when the text does not start with it. */
const char *bg_text_after(const char *text, const char *prefix);
bool bg_text_ends_with(const char *text, const char *suffix);
bg_bytes bg_trim(bg_bytes text);

/* Writes half as many bytes as the text has. */
bool bg_parse_hex(bg_bytes text, uint8_t *to);
void bg_append_hex(bg_buffer *text, bg_bytes bytes);

bool bg_parse_uuid(bg_bytes text, uint8_t uuid[BG_UUID_SIZE]);
void bg_format_uuid(const uint8_t uuid[BG_UUID_SIZE], char text[BG_UUID_TEXT_SIZE]);

void bg_append_base64(bg_buffer *text, bg_bytes bytes);
/* Takes the alphabet for URLs too, with or without padding. False for anything else. */
bool bg_append_from_base64(bg_buffer *bytes, bg_bytes text);
/* As Java's URLEncoder does. */
void bg_append_form_encoded(bg_buffer *text, bg_bytes bytes);

/* SQL's quoting, in which a quote inside is doubled. */
void bg_append_quoted(bg_buffer *text, bg_bytes bytes, char quote);
/* `quoted` starts at its quote. Returns what follows the closing one, or NULL when there is none. */
const char *bg_append_unquoted(bg_buffer *text, const char *quoted);

#endif
