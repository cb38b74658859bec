/* What each key of a JSON file can hold. */
#include "format/text/json.h"

#include "base/limits.h"

#include <inttypes.h>

/* What lies deeper stays JSON text. Parquet takes two levels for a list. */
#define DEEPEST_TYPE (BG_MAX_TYPE_DEPTH / 4)

typedef struct surveyor {
    bg_json_lexer lexer;
    bg_arena *arena;
    const char *null_text;
} surveyor;

static bergy_status survey_value(surveyor *self, bg_shape *shape, int depth);

static bergy_status survey_object(surveyor *self, bg_shape *shape, int depth) {
    shape->has_object = true;
    for (size_t count = 0, guess = 0;; count++) {
        bg_bytes key = {0};
        bool has_item;
        BG_TRY(bg_json_next_item(&self->lexer, count, &key, &has_item));
        if (!has_item) {
            return BERGY_OK;
        }

        bg_shape *member;
        if (guess < shape->field_count && bg_bytes_equal(shape->fields[guess].name, key)) {
            member = &shape->fields[guess];
        } else {
            BG_TRY(bg_shape_member(shape, key, guess, depth == 0, self->arena, &member, self->lexer.error));
        }
        guess = shape->is_map ? 0 : (size_t)(member - shape->fields) + 1;
        BG_TRY(survey_value(self, member, depth + 1));
    }
}

static bergy_status survey_array(surveyor *self, bg_shape *shape, int depth) {
    shape->has_array = true;
    for (size_t count = 0;; count++) {
        bool has_item;
        bg_shape *item;
        BG_TRY(bg_json_next_item(&self->lexer, count, NULL, &has_item));
        if (!has_item) {
            return BERGY_OK;
        }
        BG_TRY(bg_shape_item(shape, self->arena, &item, self->lexer.error));
        BG_TRY(survey_value(self, item, depth + 1));
    }
}

static bergy_status survey_value(surveyor *self, bg_shape *shape, int depth) {
    bg_json_token token;
    BG_TRY(bg_json_take_token(&self->lexer, &token));
    if (token.kind == BG_JSON_OBJECT || token.kind == BG_JSON_ARRAY) {
        if (depth < DEEPEST_TYPE) {
            return token.kind == BG_JSON_OBJECT ? survey_object(self, shape, depth)
                                                : survey_array(self, shape, depth);
        }
        shape->has_text = true;
        shape->has_object = true;
        return bg_json_take_whole(&self->lexer, &token);
    }
    if (token.kind == BG_JSON_NULL || bg_shape_is_text(shape)) {
        return BERGY_OK;
    }

    const bg_value_form form = token.kind == BG_JSON_STRING ? BG_AS_STRING : BG_AS_LITERAL;
    if (bg_shape_covers(shape, token.text, form)) {
        shape->typed_count++;
        return BERGY_OK;
    }
    BG_TRY_ALLOC(
        bg_shape_observe(shape, bg_trim(token.text), form, self->null_text, token.start, self->arena),
        self->lexer.error);
    return BERGY_OK;
}

static bergy_status survey_records(surveyor *self, bg_text_job *job) {
    for (;;) {
        bool has_record;
        BG_TRY(bg_json_next_record(job, &self->lexer, &has_record));
        if (!has_record) {
            return BERGY_OK;
        }
        BG_TRY(survey_object(self, &job->columns, 0));
    }
}

bergy_status bg_json_survey(bg_text_job *job, bergy_error *error) {
    surveyor self = {bg_json_lexer_of(job, error), &job->arena, job->file->options->null_text};
    BG_TRY_IN(survey_records(&self, job), error, "line %" PRId64,
              bg_chunk_line_at(&job->chunk, self.lexer.at));
    return BERGY_OK;
}
