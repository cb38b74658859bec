#include "storage/http/url.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

bg_url bg_url_parse(const char *text) {
    bg_url url = {bg_bytes_of(text, 0), bg_bytes_of(text, 0)};
    const size_t scheme_size = strcspn(text, "/?") - (strcspn(text, "/?") > 0);
    if (bg_text_after(text + scheme_size, "://")) {
        url.scheme.size = scheme_size;
        text += scheme_size + strlen("://");
    }
    const char *const path = text + strcspn(text, "/?");
    const char *const at = memrchr(text, '@', (size_t)(path - text));
    if (at) {
        url.user = bg_bytes_of(text, (size_t)(at - text));
        text = at + 1;
    }
    url.host = bg_bytes_of(text, (size_t)(path - text));
    url.path = bg_bytes_of(path, strcspn(path, "?"));
    url.query = bg_bytes_of_text(path + url.path.size + (path[url.path.size] == '?'));
    return url;
}

bg_shown_url bg_url_shown(const char *text) {
    const bg_url url = bg_url_parse(text);
    bg_shown_url shown;
    (void)snprintf(shown.text, sizeof shown.text, "%.*s%s%.*s%.*s", (int)url.scheme.size, url.scheme.data,
                   url.scheme.size ? "://" : "", (int)url.host.size, url.host.data, (int)url.path.size,
                   url.path.data);
    return shown;
}

void bg_url_append_encoded(bg_buffer *url, bg_bytes text, const char *kept) {
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (bg_is_letter(byte) || bg_is_digit(byte) || bg_index_in("-._~", byte) >= 0 ||
            bg_index_in(kept, byte) >= 0) {
            bg_buffer_append_byte(url, byte);
        } else {
            bg_buffer_append_format(url, "%%%02X", byte);
        }
    }
}

void bg_url_append_decoded(bg_buffer *text, bg_bytes encoded) {
    for (size_t i = 0; i < encoded.size; i++) {
        uint8_t byte = encoded.data[i];
        uint8_t meant;
        if (byte == '%' && encoded.size - i > 2 &&
            bg_parse_hex(bg_bytes_of(encoded.data + i + 1, 2), &meant)) {
            byte = meant;
            i += 2;
        }
        bg_buffer_append_byte(text, byte);
    }
}

static void append_pair(bg_buffer *to, const char *before, const char *key, const char *value) {
    if (value) {
        bg_buffer_append_text(to, before);
        bg_url_append_encoded(to, bg_bytes_of_text(key), "");
        bg_buffer_append_byte(to, '=');
        bg_url_append_encoded(to, bg_bytes_of_text(value), "");
    }
}

void bg_url_append_parameter(bg_buffer *url, const char *key, const char *value) {
    append_pair(url, url->size > 0 && memchr(url->data, '?', url->size) ? "&" : "?", key, value);
}

void bg_form_append(bg_buffer *form, const char *key, const char *value) {
    append_pair(form, form->size > 0 ? "&" : "", key, value);
}

static int compare_parameters(const void *a, const void *b) {
    const bg_property *first = a;
    const bg_property *second = b;
    const int order = strcmp(first->key, second->key);
    return order ? order : strcmp(first->value, second->value);
}

static const char *respell(bg_bytes text, bool is_encoded, bg_arena *arena) {
    bg_buffer decoded = {0};
    bg_url_append_decoded(&decoded, text);
    if (!is_encoded || !decoded.data) {
        return bg_buffer_move_to_arena(&decoded, arena);
    }
    bg_buffer encoded = {.failed = decoded.failed};
    bg_url_append_encoded(&encoded, bg_buffer_bytes(&decoded), "");
    bg_buffer_release(&decoded);
    return bg_buffer_move_to_arena(&encoded, arena);
}

bool bg_url_sorted_parameters(const char *url, bool is_encoded, bg_arena *arena, bergy_properties *sorted) {
    *sorted = (bergy_properties){0};
    for (const char *next = (const char *)bg_url_parse(url).query.data; *next; next += *next == '&') {
        const size_t size = strcspn(next, "&");
        const size_t key_size = strcspn(next, "&=");
        const size_t value_start = BG_MIN(key_size + 1, size);
        if (size > 0) {
            const bg_property parameter = {
                respell(bg_bytes_of(next, key_size), is_encoded, arena),
                respell(bg_bytes_of(next + value_start, size - value_start), is_encoded, arena)};
            sorted->items = bg_arena_grow(arena, sorted->items, sorted->count, sizeof parameter);
            if (!sorted->items || !parameter.key || !parameter.value) {
                return false;
            }
            sorted->items[sorted->count++] = parameter;
        }
        next += size;
    }
    bg_sort_pairs(sorted);
    return true;
}

void bg_sort_pairs(bergy_properties *pairs) {
    if (pairs->count > 1) {
        qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_parameters);
    }
}
