#include "base/alloc.h"
#include "base/properties.h"
#include "base/text.h"

#include <stdlib.h>

bool bg_names_add(bergy_names *names, bg_bytes name) {
    const char *copy = bg_arena_copy(&names->arena, name.data, name.size);
    const char **items = bg_arena_grow(&names->arena, (void *)names->items, names->count, sizeof *items);
    if (!copy || !items) {
        return false;
    }
    items[names->count++] = copy;
    names->items = items;
    return true;
}

bool bg_names_add_buffer(bergy_names *names, bg_buffer *name) {
    const bool is_added = !name->failed && bg_names_add(names, bg_buffer_bytes(name));
    bg_buffer_release(name);
    return is_added;
}

void bg_names_sort(bergy_names *names) {
    if (names->count == 0) {
        return;
    }
    qsort((void *)names->items, names->count, sizeof *names->items, bg_text_compare_items);

    size_t kept = 1;
    for (size_t i = 1; i < names->count; i++) {
        if (strcmp(names->items[i], names->items[kept - 1]) != 0) {
            names->items[kept++] = names->items[i];
        }
    }
    names->count = kept;
}

bergy_status bg_names_create(bergy_names **names, bergy_error *error) {
    *names = bg_calloc(1, sizeof **names);
    BG_TRY_ALLOC(*names, error);
    return BERGY_OK;
}

bergy_status bg_names_finish(bergy_status status, bergy_names **names) {
    if (status != BERGY_OK) {
        bergy_names_free(*names);
        *names = NULL;
    }
    return status;
}

size_t bergy_names_count(const bergy_names *names) {
    return names ? names->count : 0;
}

const char *bergy_names_at(const bergy_names *names, size_t index) {
    return index < bergy_names_count(names) ? names->items[index] : NULL;
}

void bergy_names_free(bergy_names *names) {
    if (names) {
        bg_arena_release(&names->arena);
        bg_free(names);
    }
}

static bergy_status split_levels(const char *name, bergy_names *levels, bergy_error *error) {
    for (const char *at = name;; at++) {
        bg_buffer level = {0};
        if (*at == '"') {
            at = bg_append_unquoted(&level, at);
        } else {
            const size_t length = strcspn(at, ".");
            bg_buffer_append(&level, at, length);
            at += length;
        }

        const bool is_empty = level.size == 0;
        BG_TRY_ALLOC(bg_names_add_buffer(levels, &level), error);
        if (!at || (*at && *at != '.')) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the name '%s' has a misplaced quote", name);
        }
        if (is_empty) {
            return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the name '%s' has an empty level", name);
        }
        if (!*at) {
            return BERGY_OK;
        }
    }
}

bergy_status bergy_names_split(const char *name, bergy_names **levels, bergy_error *error) {
    *levels = NULL;
    if (!name || !bg_utf8_is_valid(bg_bytes_of_text(name))) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "a name must be UTF-8 text");
    }
    BG_TRY(bg_names_create(levels, error));
    return bg_names_finish(split_levels(name, *levels, error), levels);
}

void bg_append_name_level(bg_buffer *name, bg_bytes level) {
    bg_buffer_append(name, ".", name->size > 0);
    if (level.size == 0 || level.data[0] == '"' || memchr(level.data, '.', level.size)) {
        bg_append_quoted(name, level, '"');
    } else {
        bg_buffer_append(name, level.data, level.size);
    }
}

bergy_status bergy_names_join(const char *const *levels, size_t count, char **name, bergy_error *error) {
    bg_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        bg_append_name_level(&text, bg_bytes_of_text(levels[i]));
    }
    *name = bg_buffer_detach(&text);
    BG_TRY_ALLOC(*name, error);
    return BERGY_OK;
}
