#include "base/json_escape.h"

#include "base/text.h"

#define UNIT_SIZE (sizeof "\\u0000" - 1)

static bool read_code_unit(bg_bytes from, size_t at, uint32_t *unit) {
    uint8_t bytes[2];
    if (from.size < at + UNIT_SIZE || memcmp(from.data + at, "\\u", 2) != 0 ||
        !bg_parse_hex(bg_bytes_of(from.data + at + 2, 4), bytes)) {
        return false;
    }
    *unit = (uint32_t)bytes[0] << 8 | bytes[1];
    return true;
}

size_t bg_json_append_unescaped(bg_buffer *text, bg_bytes from) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const int letter = from.size > 1 ? bg_index_in(letters, from.data[1]) : -1;
    if (letter >= 0) {
        bg_buffer_append(text, &meanings[letter], 1);
        return 2;
    }

    uint32_t point;
    uint32_t low;
    if (!read_code_unit(from, 0, &point)) {
        return 0;
    }
    const bool is_pair = point >= BG_FIRST_HIGH_SURROGATE && point <= BG_LAST_SURROGATE;
    if (is_pair && (!read_code_unit(from, UNIT_SIZE, &low) || !bg_join_surrogates(point, low, &point))) {
        return 0;
    }
    bg_append_code_point(text, point);
    return is_pair ? 2 * UNIT_SIZE : UNIT_SIZE;
}
