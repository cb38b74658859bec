/* Where the records of a JSON file start and end. */
#include "format/text/json.h"

/* How far from the end a break between two lines of JSON Lines is looked for. */
#define LONGEST_USUAL_LINE (64 * BG_KIB)

bool bg_json_find_layout(bg_text_file *file, bg_bytes text) {
    bg_json_lexer lexer = {text.data + file->data_start, text.data + text.size};
    const uint8_t first = bg_json_peek(&lexer);
    lexer.at += lexer.at < lexer.end;
    const size_t inside = (size_t)(lexer.at - text.data);
    const uint8_t second = bg_json_peek(&lexer);

    const bool looks_like_json = (first == '{' && (second == '"' || second == '}')) ||
                                 (first == '[' && (second == '{' || second == ']'));
    const bool is_told = file->options->format != BERGY_INPUT_DETECT;
    file->is_json = file->format == BERGY_INPUT_JSON || (looks_like_json && !is_told);
    file->is_array = file->is_json && first == '[';
    file->data_start = file->is_array ? inside : file->data_start;
    return file->is_json;
}

/* Only between records do } and { have nothing but a line break between them: no string holds one. */
static size_t find_end_of_lines(bg_bytes text) {
    for (size_t at = text.size; at > 3 && text.size - at < LONGEST_USUAL_LINE; at--) {
        const uint8_t *opener = text.data + at - 1;
        if (*opener == '{' && opener[-1] == '\n' && opener[opener[-2] == '\r' ? -3 : -2] == '}') {
            return at - 1;
        }
    }
    return 0;
}

bergy_status bg_json_find_end_of_records(bg_bytes text, bg_pile *memory, size_t *end, bergy_error *error) {
    *end = find_end_of_lines(text);
    if (*end > 0) {
        return BERGY_OK;
    }
    const uint64_t *marks = bg_mark_bytes(text, (const uint8_t[]){'"', '\\', '{', '}'}, memory);
    BG_TRY_ALLOC(marks, error);

    size_t depth = 0;
    size_t escaped = SIZE_MAX;
    bool is_in_string = false;
    bg_mark_cursor cursor = bg_marks_from(marks, 0);
    for (size_t at = bg_next_mark(&cursor); at < text.size; at = bg_next_mark(&cursor)) {
        const uint8_t byte = text.data[at];
        if (byte == '"') {
            is_in_string ^= at != escaped;
        } else if (is_in_string) {
            escaped = byte == '\\' && at != escaped ? at + 1 : escaped;
        } else if (byte == '{') {
            depth++;
        } else if (byte == '}') {
            depth -= depth > 0;
            *end = depth == 0 ? at + 1 : *end;
        }
    }
    return BERGY_OK;
}

bergy_status bg_json_next_record(bg_text_job *job, bg_json_lexer *lexer, bool *has_record) {
    while (bg_json_peek(lexer) == ',') {
        lexer->at++;
    }
    *has_record = *lexer->at == '{';
    if (*has_record) {
        lexer->at++;
        return BERGY_OK;
    }

    const bool closes = job->file->is_array && *lexer->at == ']';
    lexer->at += closes;
    bg_json_peek(lexer);
    if (lexer->at < lexer->end) {
        return bg_json_fail(lexer, closes ? "nothing after the array" : "an object for each row");
    }
    if (job->file->is_array && job->is_last && !closes) {
        return bg_json_fail(lexer, "the ] that closes the array");
    }
    job->position = job->chunk.text.size;
    return BERGY_OK;
}
