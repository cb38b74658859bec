#include "storage/aws/profile.h"

#include "base/text.h"
#include "storage/identity.h"

typedef struct reader {
    const char *kind; /* "" in the credentials file, whose sections have only names */
    const char *name;
    bg_arena *arena;
    bergy_properties *settings;
    bool is_inside;
    const char *parent; /* the setting whose value was empty, under which deeper lines nest */
    size_t parent_indent;
} reader;

static bool is_wanted(const reader *self, bg_bytes title) {
    const size_t kind_size = strlen(self->kind);
    const bool has_kind = kind_size > 0 && title.size > kind_size &&
                          bg_bytes_starts_with(title, bg_bytes_of_text(self->kind)) &&
                          bg_is_space(title.data[kind_size]);
    bg_bytes name = has_kind ? bg_trim(bg_bytes_of(title.data + kind_size, title.size - kind_size)) : title;
    if (name.size >= 2 && name.data[0] == '"' && name.data[name.size - 1] == '"') {
        name = bg_bytes_of(name.data + 1, name.size - 2);
    }
    const bool is_default = strcmp(self->kind, "profile") == 0 && strcmp(self->name, "default") == 0;
    return (has_kind || kind_size == 0 || is_default) && bg_bytes_equal(name, bg_bytes_of_text(self->name));
}

static bg_bytes without_comment(bg_bytes line) {
    for (size_t i = 0; i < line.size; i++) {
        if (bg_index_in("#;", line.data[i]) >= 0 && (i == 0 || bg_is_space(line.data[i - 1]))) {
            return bg_bytes_of(line.data, i);
        }
    }
    return line;
}

/* False when out of memory. */
static bool take_line(reader *self, bg_bytes whole) {
    const bg_bytes line = bg_trim(without_comment(whole));
    if (line.size > 0 && line.data[0] == '[') {
        const uint8_t *end = memchr(line.data, ']', line.size);
        self->is_inside =
            end && is_wanted(self, bg_trim(bg_bytes_of(line.data + 1, (size_t)(end - line.data) - 1)));
        self->parent = NULL;
        return true;
    }
    const uint8_t *equals = self->is_inside ? memchr(line.data, '=', line.size) : NULL;
    if (!equals) {
        return true;
    }
    const size_t indent = (size_t)(line.data - whole.data);
    const bg_bytes name = bg_trim(bg_bytes_of(line.data, (size_t)(equals - line.data)));
    const bg_bytes text = bg_trim(bg_bytes_of(equals + 1, (size_t)(line.data + line.size - equals) - 1));
    const bool is_nested = self->parent && indent > self->parent_indent;
    char *key = bg_arena_format(self->arena, "%s%s%.*s", is_nested ? self->parent : "", is_nested ? "." : "",
                                BG_SHOW(name));
    const char *value = bg_arena_copy(self->arena, text.data, text.size);
    if (!key || !value) {
        return false;
    }
    bg_make_lower(key);
    if (!is_nested) {
        self->parent = text.size == 0 ? key : NULL;
        self->parent_indent = indent;
    }
    return bg_properties_set(self->settings, self->arena, key, value);
}

static bergy_status read_file(const char *variable, const char *usual, reader self, bergy_error *error) {
    const char *path = bg_variable(variable) ? bg_variable(variable) : usual;
    const char *in_home = bg_text_after(path, "~/");
    const char *home = bg_variable("HOME");
    if (in_home && home) {
        path = bg_arena_format(self.arena, "%s/%s", home, in_home);
        BG_TRY_ALLOC(path, error);
    }
    const char *text;
    const bergy_status status = bg_identity_read_file(path, true, self.arena, &text, error);
    if (status != BERGY_OK) {
        return status == BERGY_NO_SUCH_FILE ? BERGY_OK : status;
    }
    while (*text) {
        const size_t size = strcspn(text, "\n");
        BG_TRY_ALLOC(take_line(&self, bg_bytes_of(text, size)), error);
        text += size + (text[size] == '\n');
    }
    return BERGY_OK;
}

bergy_status bg_aws_section_read(const char *kind, const char *name, bg_arena *arena,
                                 bergy_properties *settings, bergy_error *error) {
    *settings = (bergy_properties){0};
    BG_TRY(read_file("AWS_CONFIG_FILE", "~/.aws/config", (reader){kind, name, arena, settings}, error));
    return strcmp(kind, "profile") == 0 ? read_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials",
                                                    (reader){"", name, arena, settings}, error)
                                        : BERGY_OK;
}
