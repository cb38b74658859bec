/* JSON's part in reading text files. Each record is an object. They follow each other, as in JSON Lines, or
 * are the items of one array. */
#ifndef BG_FORMAT_TEXT_JSON_H
#define BG_FORMAT_TEXT_JSON_H

#include "format/text/json_lexer.h"
#include "format/text/pass.h"

/* Whether a file is JSON, by its first text. If so, moves `data_start` into any array. */
bool bg_json_find_layout(bg_text_file *file, bg_bytes text);

/* Where the last whole record of padded text ends; or 0. */
bergy_status bg_json_find_end_of_records(bg_bytes text, bg_pile *memory, size_t *end, bergy_error *error);

static inline bg_json_lexer bg_json_lexer_of(bg_text_job *job, bergy_error *error) {
    const bg_bytes text = job->chunk.text;
    return (bg_json_lexer){text.data + job->position, text.data + text.size, &job->scratch, error};
}

/* Takes the opening bracket of the chunk's next record, if it has one more. */
bergy_status bg_json_next_record(bg_text_job *job, bg_json_lexer *lexer, bool *has_record);

bergy_status bg_json_survey(bg_text_job *job, bergy_error *error);
bergy_status bg_json_read(bg_text_job *job, bergy_error *error);

/* Appends the nested value or variant that a CSV cell holds as JSON. */
bergy_status bg_json_read_cell(const bg_binding *binding, const bg_cell *cell, const bg_text_file *file,
                               bg_buffer *scratch, bg_appender *out, bergy_error *error);

/* Appends the value that starts with the token as a variant. */
bergy_status bg_json_read_variant(bg_json_lexer *lexer, const bg_json_token *token, bg_appender *out);

#endif
