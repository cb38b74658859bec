#include "scan/files/folder_columns.h"

#include "format/constant.h"
#include "storage/http/url.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

static bergy_status decode(bg_bytes encoded, bg_arena *arena, bg_bytes *text, bergy_error *error) {
    bg_buffer decoded = {0};
    bg_url_append_decoded(&decoded, encoded);
    text->size = decoded.size;
    text->data = (const uint8_t *)bg_buffer_move_to_arena(&decoded, arena);
    BG_TRY_ALLOC(text->data, error);
    if (!bg_utf8_is_valid(*text)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "the '%.*s' in its folder's name is not UTF-8",
                       BG_SHOW(encoded));
    }
    return BERGY_OK;
}

static bool has_column(const bg_shape *columns, bg_bytes name) {
    for (size_t i = 0; columns && i < columns->field_count; i++) {
        if (bg_names_are_alike(columns->fields[i].name, name)) {
            return true;
        }
    }
    return false;
}

/* The size of the key, or 0 for any other folder. */
static size_t measure_key(bg_bytes folder) {
    const uint8_t *equals = memchr(folder.data, '=', folder.size);
    return equals ? (size_t)(equals - folder.data) : 0;
}

static bergy_status add_column(bg_folder_columns *found, bg_bytes key, bg_folder_value value,
                               const char *null_text, bg_arena *arena, bergy_error *error) {
    const size_t count = found->columns.field_count;
    if (has_column(&found->columns, key)) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "two of its folders name the column %.*s", BG_SHOW(key));
    }
    if (bg_bytes_equal(value.text, bg_bytes_of_text(HIVE_NULL)) ||
        (null_text && bg_bytes_equal(value.text, bg_bytes_of_text(null_text)))) {
        value.text = (bg_bytes){0};
    }
    found->values = bg_arena_grow(arena, found->values, count, sizeof value);
    BG_TRY_ALLOC(found->values, error);
    found->values[count] = value;

    bg_shape *column;
    BG_TRY(bg_shape_member(&found->columns, key, 0, true, arena, &column, error));
    BG_TRY_ALLOC(bg_shape_observe(column, bg_trim(value.text), BG_AS_CELL, NULL, NULL, arena), error);
    /* Programs name such folders, and use no decimal commas. */
    column->settled_readings =
        column->readings[0] | (column->readings[1] & BG_READS_INSTANT ? column->readings[1] : 0);
    return BERGY_OK;
}

/* Where the folders start that may give columns. */
static size_t find_first_folder(const bg_found_file *file) {
    const char *name = file->name;
    size_t first = 0;
    for (size_t start = 0; start < file->named_size;) {
        const size_t size = strcspn(name + start, "/");
        const bool is_folder = name[start + size] == '/';
        first = is_folder && size > 0 && !measure_key(bg_bytes_of(name + start, size)) ? start + size : first;
        start += size + 1;
    }
    return first;
}

bergy_status bg_find_folder_columns(const bg_found_file *file, const bg_shape *own,
                                    const bergy_read_options *options, bg_arena *arena,
                                    bg_folder_columns *found, bergy_error *error) {
    *found = (bg_folder_columns){bg_shape_start(bg_bytes_of_text(""))};
    const char *name = file->name;
    for (size_t start = find_first_folder(file); strchr(name + start, '/');
         start += strcspn(name + start, "/") + 1) {
        const bg_bytes folder = bg_bytes_of(name + start, strcspn(name + start, "/"));
        const size_t key_size = measure_key(folder);
        if (key_size == 0) {
            continue;
        }
        bg_bytes key;
        bg_folder_value value = {.was_named = start < file->named_size};
        BG_TRY(decode(bg_bytes_of(folder.data, key_size), arena, &key, error));
        BG_TRY(decode(bg_bytes_of(folder.data + key_size + 1, folder.size - key_size - 1), arena, &value.text,
                      error));
        BG_TRY(has_column(own, key) ? BERGY_OK
                                    : add_column(found, key, value, options->null_text, arena, error));
    }
    return BERGY_OK;
}

typedef struct folder_filler {
    bg_filler filler;
    bg_binding binding;
    const bg_arrow_field *arrow;
    bg_bytes text;
} folder_filler;

/* The value is read only here, since a Parquet file may turn out to have the column itself. */
static bergy_status fill(const bg_filler *filler, size_t length, bg_column *column, bergy_error *error) {
    const folder_filler *self = (const folder_filler *)filler;
    const bergy_field *field = self->binding.field;
    bg_buffer scratch = {0};
    bg_value value = {.is_null = !self->text.data, .bytes = self->text};
    bergy_status status = BERGY_OK;
    if (!value.is_null && field->type->id != BG_STRING) {
        status = bg_read_value(&self->binding, bg_trim(self->text), self->binding.convention, &scratch,
                               &value, error);
    }
    if (status == BERGY_OK) {
        status = value.is_null && field->required
                     ? BG_FAIL(error, BERGY_INVALID_DATA, "it is required, but has no value")
                     : bg_constant_column(self->arrow, value.is_null ? NULL : field->type, &value, length,
                                          column, error);
    }
    bg_buffer_release(&scratch);
    BG_TRY_IN(status, error, "from its folder");
    return BERGY_OK;
}

bergy_status bg_fill_from_folders(const bg_folder_columns *found, const bergy_read_options *options,
                                  const bg_type *columns, bg_arena *arena, bg_arrow_field *schema,
                                  bergy_error *error) {
    if (found->columns.field_count == 0) {
        return BERGY_OK;
    }
    schema->children = bg_arena_copy(arena, schema->children, schema->child_count * sizeof *schema->children);
    BG_TRY_ALLOC(schema->children, error);

    const bergy_read_options for_dates = {.date_order = options->date_order};
    for (size_t i = 0; i < found->columns.field_count; i++) {
        const bg_bytes name = found->columns.fields[i].name;
        const bergy_field *field = bg_find_field_alike(columns, name);
        if (!field && found->values[i].was_named) {
            continue;
        }
        if (!field) {
            return bg_fail_unknown_key(&(bg_binding){&(bergy_field){.type = columns}, ""}, name, error);
        }
        bg_arrow_field *arrow = &schema->children[field - columns->fields];
        folder_filler *self = BG_NEW(arena, folder_filler, 1);
        BG_TRY_ALLOC(self, error);
        *self = (folder_filler){{fill, found->values[i].text.size}, {field}, arrow, found->values[i].text};
        BG_TRY(bg_choose_convention(&(bg_clues){&for_dates}, NULL, field->type, &self->binding.convention,
                                    error));
        arrow->filler = &self->filler;
    }
    return BERGY_OK;
}
