/* UTF-8, hexadecimal and UUID text. */
#ifndef BG_BASE_TEXT_H
#define BG_BASE_TEXT_H

#include "base/buffer.h"

#define BG_UUID_SIZE 16
#define BG_UUID_TEXT_SIZE 37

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

/* These two know the case of ASCII letters only. */
static inline int bg_to_lower(int character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool bg_equal_ignoring_case(bg_bytes a, const char *b);

static inline bool bg_text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* What follows the prefix, or NULL when the text does not start with it. */
const char *bg_text_after(const char *text, const char *prefix);
bool bg_text_ends_with(const char *text, const char *suffix);
bg_bytes bg_trim(bg_bytes text);

/* -1 for a character that is no hexadecimal digit. */
int bg_hex_digit(int character);
/* Writes half as many bytes as the text has. */
bool bg_parse_hex(bg_bytes text, uint8_t *to);
void bg_append_hex(bg_buffer *text, bg_bytes bytes);

bool bg_parse_uuid(bg_bytes text, uint8_t uuid[BG_UUID_SIZE]);
void bg_format_uuid(const uint8_t uuid[BG_UUID_SIZE], char text[BG_UUID_TEXT_SIZE]);

#endif
