#include "base/json.h"

#include "base/number.h"
#include "base/text.h"

static void append_escaped(bg_buffer *out, bg_bytes text) {
    static const char escaped[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = text.data[at];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            continue;
        }

        bg_buffer_append(out, text.data + start, at - start);
        start = at + 1;
        const int known = bg_index_in(escaped, byte);
        if (known >= 0) {
            bg_buffer_append_format(out, "\\%c", letters[known]);
        } else {
            bg_buffer_append_format(out, "\\u%04x", byte);
        }
    }
    if (start < text.size) {
        bg_buffer_append(out, text.data + start, text.size - start);
    }
}

void bg_json_append_string(bg_buffer *out, bg_bytes text) {
    bg_buffer_append_byte(out, '"');
    append_escaped(out, text);
    bg_buffer_append_byte(out, '"');
}

static void append_text(bg_buffer *out, const char *text) {
    bg_buffer_append_byte(out, '"');
    for (const char *zero = strstr(text, BERGY_ESCAPED_ZERO); zero; zero = strstr(text, BERGY_ESCAPED_ZERO)) {
        append_escaped(out, bg_bytes_of(text, (size_t)(zero - text)));
        bg_buffer_append_text(out, "\\u0000");
        text = zero + strlen(BERGY_ESCAPED_ZERO);
    }
    append_escaped(out, bg_bytes_of_text(text));
    bg_buffer_append_byte(out, '"');
}

void bg_json_begin_value(bg_buffer *out, const char *key) {
    const uint8_t last = out->size ? out->data[out->size - 1] : '[';
    if (last != '[' && last != '{' && last != ':') {
        bg_buffer_append_byte(out, ',');
    }
    if (key) {
        append_text(out, key);
        bg_buffer_append_byte(out, ':');
    }
}

void bg_json_open(bg_buffer *out, const char *key, char bracket) {
    bg_json_begin_value(out, key);
    bg_buffer_append(out, &bracket, 1);
}

void bg_json_close(bg_buffer *out, char bracket) {
    bg_buffer_append(out, &bracket, 1);
}

void bg_json_put_int(bg_buffer *out, const char *key, int64_t value) {
    bg_json_begin_value(out, key);
    bg_append_int64(out, value);
}

void bg_json_put_bool(bg_buffer *out, const char *key, bool value) {
    bg_json_begin_value(out, key);
    bg_buffer_append_text(out, value ? "true" : "false");
}

void bg_json_put_text(bg_buffer *out, const char *key, const char *value) {
    if (value) {
        bg_json_begin_value(out, key);
        append_text(out, value);
    }
}

void bg_json_put_tree(bg_buffer *out, const char *key, const bg_json *value) {
    bg_json_begin_value(out, key);
    if (value->kind == BG_JSON_STRING) {
        append_text(out, bg_json_string(value));
    } else {
        bg_buffer_append(out, value->text.data, value->text.size);
    }
}
