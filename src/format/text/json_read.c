/* The second pass over JSON: values to columns. */
#include "format/text/json.h"

#include <inttypes.h>

typedef struct json_reader {
    bg_json_lexer lexer;
    const char *null_text;
    bg_buffer bytes;          /* of the last value */
    size_t weight;            /* of what was appended */
    const bg_binding *failed; /* the innermost field with a failure */
    const bg_binding *cell;   /* the column whose CSV cell is being read, or NULL */
} json_reader;

static const bg_value NULL_VALUE = {.is_null = true};

static bergy_status read_value(json_reader *self, const bg_binding *binding, bg_appender *out);

static bergy_status blame(json_reader *self, const bg_binding *binding, bergy_status status) {
    self->failed = status != BERGY_OK && !self->failed ? binding : self->failed;
    return status;
}

static const bg_binding *find_member(const bg_binding *parent, bg_bytes key, size_t guess) {
    const bg_type *type = parent->field->type;
    for (size_t i = 0; i < type->field_count; i++, guess++) {
        guess = guess < type->field_count ? guess : 0;
        if (bg_bytes_equal(parent->children[guess].key, key)) {
            return &parent->children[guess];
        }
    }
    const bergy_field *field = bg_find_field_alike(type, key);
    return field ? &parent->children[field - type->fields] : NULL;
}

/* As elsewhere, a default is for a field that the whole file lacks. */
static bergy_status append_missing(json_reader *self, const bg_binding *binding, bg_appender *out) {
    const bergy_field *field = binding->field;
    if (binding->filler) {
        bg_append_null(out);
        return BERGY_OK;
    }
    const bool takes_default = !binding->shape && field->write_default && !bg_type_is_nested(field->type) &&
                               !bg_type_is_opaque(field->type);
    return blame(self, binding,
                 bg_append_checked(binding, takes_default ? field->write_default : &NULL_VALUE, out,
                                   self->lexer.error));
}

static bergy_status read_struct(json_reader *self, const bg_binding *binding, bg_appender *out) {
    const size_t field_count = binding->field->type->field_count;
    size_t count = 0;
    for (size_t guess = 0;; count++) {
        bg_bytes key = {0};
        bool has_item;
        BG_TRY(bg_json_next_item(&self->lexer, count, &key, &has_item));
        if (!has_item) {
            break;
        }
        const bg_binding *member = find_member(binding, key, guess);
        if (!member) {
            return bg_fail_unknown_key(binding, key, self->lexer.error);
        }
        const size_t index = (size_t)(member - binding->children);
        if (out->children[index].length > out->length) {
            return blame(self, member,
                         BG_FAIL(self->lexer.error, BERGY_INVALID_DATA, "the object has its key twice"));
        }
        BG_TRY(blame(self, member, read_value(self, member, &out->children[index])));
        guess = index + 1;
    }

    for (size_t i = 0; count < field_count && i < field_count; i++) {
        if (out->children[i].length == out->length) {
            BG_TRY(append_missing(self, &binding->children[i], &out->children[i]));
        }
    }
    bg_append_nested(out);
    return BERGY_OK;
}

static bergy_status read_text_as_json(json_reader *self, const bg_binding *binding, bg_bytes text,
                                      bg_appender *out) {
    const bg_json_lexer outer = self->lexer;
    bg_buffer copy = {0};
    uint8_t *start = bg_buffer_reserve(&copy, text.size + BG_BLOCK_PADDING);
    BG_TRY_ALLOC(start, outer.error);
    memset((uint8_t *)memcpy(start, text.data, text.size) + text.size, 0, BG_BLOCK_PADDING);

    self->lexer.at = start;
    self->lexer.end = start + text.size;
    bergy_status status = read_value(self, binding, out);
    bg_json_peek(&self->lexer);
    if (status == BERGY_OK && self->lexer.at < self->lexer.end) {
        status = bg_json_fail(&self->lexer, "nothing after the value");
    }
    self->lexer = outer;
    bg_buffer_release(&copy);
    return status;
}

static bergy_status read_scalar(json_reader *self, const bg_binding *binding, const bg_json_token *token,
                                bg_appender *out) {
    const bg_type *type = binding->field->type;
    const bool is_string = token->kind == BG_JSON_STRING;
    const bg_convention convention = is_string ? binding->convention : BG_CONVENTION_FIRST;
    bg_value value = {.bytes = token->text};
    if (type->id != BG_STRING) {
        _Alignas(bg_int128) uint8_t plain[sizeof(bg_int128)] = {0};
        if (bg_store_plain(type->id, type, token->text, bg_decimal_mark(convention), plain)) {
            bg_buffer_append(&out->values, plain, out->field->width);
            bg_append_written(out, 1);
            return BERGY_OK;
        }
        /* A number's digits are not hexadecimal. */
        if (!is_string && bg_value_kind_of(type) == BG_KIND_BYTES) {
            return BG_FAIL(self->lexer.error, BERGY_INVALID_DATA, "'%.*s' is not a string",
                           BG_SHOW(token->text));
        }
        BG_TRY(bg_read_value(binding, bg_trim(token->text), convention, &self->bytes, &value,
                             self->lexer.error));
    }
    return bg_append_checked(binding, &value, out, self->lexer.error);
}

/* JSON's keys are strings, so a key of another type is its text. */
static bergy_status read_key(json_reader *self, const bg_binding *binding, bg_bytes key, bg_appender *out) {
    const bg_type *type = binding->field->type;
    return blame(self, binding,
                 bg_type_is_nested(type) || type->id == BG_VARIANT
                     ? read_text_as_json(self, binding, key, out)
                     : read_scalar(self, binding, &(bg_json_token){BG_JSON_STRING, .text = key}, out));
}

static bergy_status read_items(json_reader *self, const bg_binding *binding, bg_appender *out) {
    const bool is_map = binding->field->type->id == BG_MAP;
    const bg_binding *item = &binding->children[is_map];
    for (size_t count = 0;; count++) {
        bg_bytes key = {0};
        bool has_item;
        BG_TRY(bg_json_next_item(&self->lexer, count, is_map ? &key : NULL, &has_item));
        if (!has_item) {
            bg_append_nested(out);
            return BERGY_OK;
        }
        BG_TRY(is_map ? read_key(self, binding->children, key, out->children) : BERGY_OK);
        BG_TRY(blame(self, item, read_value(self, item, &out->children[is_map])));
        self->weight += item->weight;
    }
}

static bergy_status read_value(json_reader *self, const bg_binding *binding, bg_appender *out) {
    const bg_type_id id = binding->field->type->id;
    bg_json_token token;
    BG_TRY(bg_json_take_token(&self->lexer, &token));
    /* A variant can hold JSON's null, and must where it is required, or where an empty cell is the null. */
    const bool keeps_null = id == BG_VARIANT && (binding->field->required || binding == self->cell);
    if ((token.kind == BG_JSON_NULL && !keeps_null) ||
        (self->null_text && token.kind != BG_JSON_OBJECT && token.kind != BG_JSON_ARRAY &&
         bg_bytes_equal(token.text, bg_bytes_of_text(self->null_text)))) {
        return bg_append_checked(binding, &NULL_VALUE, out, self->lexer.error);
    }
    if (id == BG_VARIANT) {
        return bg_json_read_variant(&self->lexer, &token, out);
    }
    if (id >= BG_STRUCT && token.kind == (id == BG_LIST ? BG_JSON_ARRAY : BG_JSON_OBJECT)) {
        return id == BG_STRUCT ? read_struct(self, binding, out) : read_items(self, binding, out);
    }
    if (token.kind == BG_JSON_OBJECT || token.kind == BG_JSON_ARRAY) {
        BG_TRY(bg_json_take_whole(&self->lexer, &token));
    }
    return read_scalar(self, binding, &token, out);
}

static bergy_status read_records(json_reader *self, bg_text_job *job) {
    const bg_binding *root = &job->file->binding;
    for (;; self->weight += root->weight) {
        bool has_record;
        BG_TRY(bg_json_next_record(job, &self->lexer, &has_record));
        if (!has_record) {
            return BERGY_OK;
        }
        if (self->weight >= BG_TEXT_BATCH_WEIGHT) {
            job->position = (size_t)(self->lexer.at - 1 - job->chunk.text.data);
            return BERGY_OK;
        }
        BG_TRY(read_struct(self, root, &job->rows));
    }
}

bergy_status bg_json_read(bg_text_job *job, bergy_error *error) {
    json_reader self = {bg_json_lexer_of(job, error), job->file->options->null_text};
    const bergy_status status = read_records(&self, job);
    bg_buffer_release(&self.bytes);
    BG_TRY_IN(status, error, "line %" PRId64 "%s%s", bg_chunk_line_at(&job->chunk, self.lexer.at),
              self.failed ? ", column " : "", self.failed ? self.failed->path : "");
    return BERGY_OK;
}

bergy_status bg_json_read_cell(const bg_binding *binding, const bg_cell *cell, const bg_text_file *file,
                               bg_buffer *scratch, bg_appender *out, bergy_error *error) {
    json_reader self = {{.scratch = scratch, .error = error}, .cell = binding};
    const bg_bytes text = bg_cell_text(cell, file->csv.dialect, scratch);
    BG_TRY(bg_buffer_check(scratch, error));
    const bergy_status status = read_text_as_json(&self, binding, text, out);
    bg_buffer_release(&self.bytes);
    if (self.failed) {
        bg_error_add_context(error, "field %s", self.failed->path);
    }
    return status;
}
