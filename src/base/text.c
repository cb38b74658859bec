#include "base/text.h"

#define ASCII_MASK UINT64_C(0x8080808080808080)

static const char hex_digits[] = "0123456789abcdef";

static bool is_continuation(uint8_t byte) {
    return (byte & 0xC0) == 0x80;
}

size_t bg_utf8_decode(bg_bytes text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t lead = text.data[0];
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }

    const size_t size = (size_t)2 + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead < 0xC0 || lead >= 0xF8 || size > text.size) {
        return 0;
    }
    uint32_t point = lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text.data[i])) {
            return 0;
        }
        point = point << 6 | (text.data[i] & 0x3FU);
    }

    *code_point = point;
    const bool is_surrogate = point >= BG_FIRST_HIGH_SURROGATE && point <= BG_LAST_SURROGATE;
    return point < smallest[size] || point > BG_LAST_CODE_POINT || is_surrogate ? 0 : size;
}

bool bg_utf8_is_valid(bg_bytes text) {
    for (size_t at = 0; at < text.size;) {
        if (at + 8 <= text.size && !(bg_load_u64(text.data + at) & ASCII_MASK)) {
            at += 8;
            continue;
        }
        uint32_t code_point;
        const size_t size = bg_utf8_decode(bg_bytes_of(text.data + at, text.size - at), &code_point);
        if (!size) {
            return false;
        }
        at += size;
    }
    return true;
}

bg_bytes bg_utf8_prefix(bg_bytes text, size_t count) {
    if (text.size <= count) {
        return text;
    }
    size_t size = 0;
    while (size < text.size && (is_continuation(text.data[size]) || count-- > 0)) {
        size++;
    }
    return bg_bytes_of(text.data, size);
}

void bg_append_code_point(bg_buffer *text, uint32_t code_point) {
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t size = (size_t)1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6) {
        bytes[i] = (uint8_t)(0x80 | (code_point & 0x3F));
    }
    bytes[0] = (uint8_t)(leads[size] | code_point);
    bg_buffer_append(text, bytes, size);
}

void bg_make_lower(char *text) {
    for (; *text; text++) {
        *text = (char)bg_to_lower(*text);
    }
}

bool bg_equal_ignoring_case(bg_bytes a, const char *b) {
    for (size_t i = 0; i < a.size; i++) {
        if (!b[i] || bg_to_lower(a.data[i]) != bg_to_lower((uint8_t)b[i])) {
            return false;
        }
    }
    return b[a.size] == '\0';
}

const char *bg_text_after(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool bg_text_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bg_bytes bg_trim(bg_bytes text) {
    while (text.size > 0 && bg_is_space(text.data[0])) {
        text = bg_bytes_of(text.data + 1, text.size - 1);
    }
    while (text.size > 0 && bg_is_space(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

/* -1 for a character that is no hexadecimal digit. */
static int hex_digit(int character) {
    return bg_index_in(hex_digits, bg_to_lower(character));
}

bool bg_parse_hex(bg_bytes text, uint8_t *to) {
    for (size_t i = 0; i + 1 < text.size; i += 2) {
        const int high = hex_digit(text.data[i]);
        const int low = hex_digit(text.data[i + 1]);
        if (high < 0 || low < 0) {
            return false;
        }
        to[i / 2] = (uint8_t)(high * 16 + low);
    }
    return text.size % 2 == 0;
}

void bg_append_hex(bg_buffer *text, bg_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        const char pair[] = {hex_digits[bytes.data[i] >> 4], hex_digits[bytes.data[i] & 0xF]};
        bg_buffer_append(text, pair, sizeof pair);
    }
}

static bool has_dash_before(size_t uuid_byte) {
    return uuid_byte == 4 || uuid_byte == 6 || uuid_byte == 8 || uuid_byte == 10;
}

bool bg_parse_uuid(bg_bytes text, uint8_t uuid[BG_UUID_SIZE]) {
    if (text.size != BG_UUID_TEXT_SIZE - 1) {
        return text.size == (size_t)2 * BG_UUID_SIZE && bg_parse_hex(text, uuid);
    }

    const uint8_t *at = text.data;
    for (size_t i = 0; i < BG_UUID_SIZE; i++, at += 2) {
        const bool lacks_dash = has_dash_before(i) && *at != '-';
        at += has_dash_before(i);
        if (lacks_dash || !bg_parse_hex(bg_bytes_of(at, 2), uuid + i)) {
            return false;
        }
    }
    return true;
}

void bg_format_uuid(const uint8_t uuid[BG_UUID_SIZE], char text[BG_UUID_TEXT_SIZE]) {
    for (size_t i = 0; i < BG_UUID_SIZE; i++) {
        if (has_dash_before(i)) {
            *text++ = '-';
        }
        *text++ = hex_digits[uuid[i] >> 4];
        *text++ = hex_digits[uuid[i] & 0xF];
    }
    *text = '\0';
}

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool bg_append_from_base64(bg_buffer *bytes, bg_bytes text) {
    while (text.size > 0 && text.data[text.size - 1] == '=') {
        text.size--;
    }
    uint32_t group = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t character = text.data[i] == '-' ? '+' : text.data[i];
        const int digit = bg_index_in(base64_digits, character == '_' ? '/' : character);
        if (digit < 0) {
            return false;
        }
        group = group << 6 | (uint32_t)digit;
        if (i % 4 > 0) {
            bg_buffer_append_byte(bytes, (uint8_t)(group >> (6 - 2 * (i % 4))));
        }
    }
    return text.size % 4 != 1;
}

void bg_append_base64(bg_buffer *text, bg_bytes bytes) {
    for (size_t at = 0; at < bytes.size; at += 3) {
        const size_t count = BG_MIN(bytes.size - at, (size_t)3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) {
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            bg_buffer_append(text, i <= count ? &base64_digits[(group >> (18 - 6 * i)) & 0x3F] : "=", 1);
        }
    }
}

void bg_append_form_encoded(bg_buffer *text, bg_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        const uint8_t byte = bytes.data[i];
        if (bg_is_letter(byte) || bg_is_digit(byte) || bg_index_in(".-*_", byte) >= 0) {
            bg_buffer_append_byte(text, byte);
        } else if (byte == ' ') {
            bg_buffer_append_byte(text, '+');
        } else {
            bg_buffer_append_format(text, "%%%02X", byte);
        }
    }
}

void bg_append_quoted(bg_buffer *text, bg_bytes bytes, char quote) {
    bg_buffer_append(text, &quote, 1);
    for (size_t i = 0; i < bytes.size; i++) {
        bg_buffer_append(text, &quote, bytes.data[i] == (uint8_t)quote);
        bg_buffer_append_byte(text, bytes.data[i]);
    }
    bg_buffer_append(text, &quote, 1);
}

const char *bg_append_unquoted(bg_buffer *text, const char *quoted) {
    const char quote = *quoted;
    for (const char *at = quoted + 1; *at; at++) {
        if (*at == quote && at[1] != quote) {
            return at + 1;
        }
        at += *at == quote;
        bg_buffer_append(text, at, 1);
    }
    return NULL;
}
