/* Filter strings: PyIceberg's row filter syntax, and a little more of SQL's.
 *
 *   any       = all {OR all}
 *   all       = factor {AND factor}
 *   factor    = NOT factor | "(" any ")" | TRUE | FALSE | literal comparer column | column [test]
 *             | BBOX_INTERSECTS "(" column {"," column} 4 * ("," number) ")"
 *   test      = comparer literal | IS [NOT] (NULL | NAN)
 *             | [NOT] (IN "(" literal {"," literal} ")" | LIKE string | BETWEEN literal AND literal)
 *   literal   = [DATE | TIME | TIMESTAMP] string | number | TRUE | FALSE */
#include "expr/filter.h"

#include "base/limits.h"
#include "base/text.h"
#include "expr/spatial.h"

typedef struct parser {
    const char *at;
    int depth;
    bg_arena arena;
    bergy_error *error;
} parser;

typedef struct comparer {
    const char *symbol;
    bergy_operator operation;
    bergy_operator mirrored;
} comparer;

/* Longer symbols come first. */
static const comparer comparers[] = {
    {"<=", BERGY_LESS_OR_EQUAL, BERGY_GREATER_OR_EQUAL},
    {">=", BERGY_GREATER_OR_EQUAL, BERGY_LESS_OR_EQUAL},
    {"<>", BERGY_NOT_EQUAL, BERGY_NOT_EQUAL},
    {"!=", BERGY_NOT_EQUAL, BERGY_NOT_EQUAL},
    {"==", BERGY_EQUAL, BERGY_EQUAL},
    {"=", BERGY_EQUAL, BERGY_EQUAL},
    {"<", BERGY_LESS, BERGY_GREATER},
    {">", BERGY_GREATER, BERGY_LESS},
};

static const char *skip_space(const char *at) {
    while (bg_is_space(*at)) {
        at++;
    }
    return at;
}

static bergy_status fail(const parser *in, const char *expected) {
    const char *at = skip_space(in->at);
    return BG_FAIL(in->error, BERGY_INVALID_ARGUMENT, "cannot read the filter: expected %s at %s%.*s%s",
                   expected, *at ? "\"" : "its end", BG_SHOW(bg_utf8_prefix(bg_bytes_of_text(at), 40)),
                   *at ? "\"" : "");
}

static bg_bytes peek_word(const parser *in) {
    const uint8_t *start = (const uint8_t *)skip_space(in->at);
    size_t size = 0;
    while (bg_is_letter(start[size]) || start[size] == '_' || start[size] >= 0x80 ||
           (size > 0 && (bg_is_digit(start[size]) || start[size] == '$'))) {
        size++;
    }
    return bg_bytes_of(start, size);
}

static bool take_word(parser *in, const char *word) {
    const bg_bytes next = peek_word(in);
    const bool is_there = bg_equal_ignoring_case(next, word);
    in->at = is_there ? (const char *)next.data + next.size : in->at;
    return is_there;
}

static bool take_symbol(parser *in, const char *symbol) {
    const char *rest = bg_text_after(skip_space(in->at), symbol);
    in->at = rest ? rest : in->at;
    return rest != NULL;
}

static const comparer *take_comparer(parser *in) {
    for (size_t i = 0; i < BG_COUNT_OF(comparers); i++) {
        if (take_symbol(in, comparers[i].symbol)) {
            return &comparers[i];
        }
    }
    return NULL;
}

static bergy_status parse_quoted(parser *in, bg_buffer *text) {
    const char *rest = bg_append_unquoted(text, skip_space(in->at));
    if (!rest) {
        return fail(in, "a closing quote for the one");
    }
    in->at = rest;
    return BERGY_OK;
}

static bergy_status parse_column(parser *in, const char **column) {
    bg_buffer name = {0};
    bergy_status status = BERGY_OK;
    do {
        const bg_bytes word = peek_word(in);
        bg_buffer_append(&name, ".", name.size > 0);
        if (word.data[0] == '"' || word.data[0] == '`') {
            status = parse_quoted(in, &name);
        } else if (word.size > 0) {
            bg_buffer_append(&name, word.data, word.size);
            in->at = (const char *)word.data + word.size;
        } else {
            status = fail(in, "a column");
        }
    } while (status == BERGY_OK && take_symbol(in, "."));

    *column = bg_buffer_move_to_arena(&name, &in->arena);
    BG_TRY_ALLOC(*column, in->error);
    return status;
}

/* A whole number is a decimal too, since an integer would pass for a count of days or microseconds. */
static bool take_number(parser *in, bergy_literal *literal) {
    const char *start = skip_space(in->at);
    const char *end = start + (*start == '-' || *start == '+');
    end += strspn(end, "0123456789.");
    if (end > start && bg_to_lower(*end) == 'e') {
        end += 1 + (end[1] == '-' || end[1] == '+');
        end += strspn(end, "0123456789");
    }

    const bg_bytes digits = bg_bytes_of(start, (size_t)(end - start));
    bg_int128 unused;
    if (bg_parse_decimal(digits, 0, &unused) == BG_DECIMAL_INVALID) {
        return false;
    }
    *literal = (bergy_literal){BERGY_LITERAL_DECIMAL, .bytes = start, .byte_count = digits.size};
    in->at = end;
    return true;
}

/* Leaves the literal null when none is there. */
static bergy_status try_literal(parser *in, bergy_literal *literal) {
    const char *start = in->at;
    *literal = (bergy_literal){.integer = take_word(in, "true")};
    if (literal->integer || take_word(in, "false")) {
        literal->kind = BERGY_LITERAL_BOOLEAN;
        return BERGY_OK;
    }
    if (take_number(in, literal)) {
        return BERGY_OK;
    }

    /* The column's type decides how a string is read, so a type before it adds nothing. */
    (void)(take_word(in, "date") || take_word(in, "time") || take_word(in, "timestamp"));
    if (*skip_space(in->at) != '\'') {
        in->at = start;
        return BERGY_OK;
    }
    bg_buffer text = {0};
    const bergy_status status = parse_quoted(in, &text);
    *literal = (bergy_literal){BERGY_LITERAL_STRING, .byte_count = text.size};
    literal->bytes = bg_buffer_move_to_arena(&text, &in->arena);
    BG_TRY_ALLOC(literal->bytes, in->error);
    return status;
}

static bergy_status parse_literal(parser *in, bergy_literal *literal) {
    BG_TRY(try_literal(in, literal));
    if (literal->kind != BERGY_LITERAL_NULL) {
        return BERGY_OK;
    }
    return fail(in, bg_equal_ignoring_case(peek_word(in), "null") ? "a value (to find nulls, use IS NULL)"
                                                                  : "a value (text goes in single quotes)");
}

static bergy_status parse_is(parser *in, const char *column, bergy_filter **filter) {
    const bool is_negated = take_word(in, "not");
    const bergy_operator operation = take_word(in, "null") ? BERGY_IS_NULL : BERGY_IS_NAN;
    if (operation == BERGY_IS_NAN && !take_word(in, "nan")) {
        return fail(in, "NULL or NAN");
    }
    return bergy_filter_predicate(column, is_negated ? bg_operator_opposite(operation) : operation, NULL, 0,
                                  filter, in->error);
}

static bergy_status parse_in(parser *in, const char *column, bergy_filter **filter) {
    if (!take_symbol(in, "(")) {
        return fail(in, "a list in parentheses");
    }
    bergy_literal *literals = NULL;
    size_t count = 0;
    do {
        literals = bg_arena_grow(&in->arena, literals, count, sizeof *literals);
        BG_TRY_ALLOC(literals, in->error);
        BG_TRY(parse_literal(in, &literals[count++]));
    } while (take_symbol(in, ","));

    if (!take_symbol(in, ")")) {
        return fail(in, "a comma or a closing parenthesis");
    }
    return bergy_filter_predicate(column, BERGY_IN, literals, count, filter, in->error);
}

/* As in PyIceberg, a final % is the only wildcard. Those who know SQL escape _ all the same. */
static bergy_status parse_like(parser *in, const char *column, bergy_filter **filter) {
    bergy_literal pattern;
    BG_TRY(parse_literal(in, &pattern));
    if (pattern.kind != BERGY_LITERAL_STRING) {
        return BG_FAIL(in->error, BERGY_INVALID_ARGUMENT,
                       "cannot read the filter: LIKE takes text in single quotes");
    }

    char *text = (char *)pattern.bytes;
    bergy_operator operation = BERGY_EQUAL;
    pattern.byte_count = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && at[1]) {
            return BG_FAIL(in->error, BERGY_INVALID_ARGUMENT,
                           "LIKE expressions only support the wildcard '%%' at the end of a string");
        }
        if (*at == '%') {
            operation = BERGY_STARTS_WITH;
        } else {
            at += at[0] == '\\' && (at[1] == '%' || at[1] == '_');
            text[pattern.byte_count++] = *at;
        }
    }
    return bergy_filter_predicate(column, operation, &pattern, 1, filter, in->error);
}

static bergy_status parse_between(parser *in, const char *column, bergy_filter **filter) {
    bergy_literal low;
    bergy_literal high;
    BG_TRY(parse_literal(in, &low));
    if (!take_word(in, "and")) {
        return fail(in, "AND");
    }
    BG_TRY(parse_literal(in, &high));

    bergy_status status;
    bergy_filter *ends[2] = {NULL, NULL};
    BG_TRY_OR_DONE(bergy_filter_predicate(column, BERGY_GREATER_OR_EQUAL, &low, 1, &ends[0], in->error));
    BG_TRY_OR_DONE(bergy_filter_predicate(column, BERGY_LESS_OR_EQUAL, &high, 1, &ends[1], in->error));
    status = bergy_filter_and(ends, BG_COUNT_OF(ends), filter, in->error);
done:
    bergy_filter_free(ends[0]);
    bergy_filter_free(ends[1]);
    return status;
}

static bergy_status negate(const parser *in, bergy_filter **filter) {
    bergy_filter *term = *filter;
    const bergy_status status = bergy_filter_not(term, filter, in->error);
    bergy_filter_free(term);
    return status;
}

static bool is_at_end_of_factor(const parser *in) {
    const bg_bytes word = peek_word(in);
    return !*word.data || *word.data == ')' || bg_equal_ignoring_case(word, "and") ||
           bg_equal_ignoring_case(word, "or");
}

static bergy_status parse_test(parser *in, const char *column, bergy_filter **filter) {
    bergy_literal literal = {BERGY_LITERAL_BOOLEAN, .integer = 1};
    if (is_at_end_of_factor(in)) {
        return bergy_filter_predicate(column, BERGY_EQUAL, &literal, 1, filter, in->error);
    }
    const comparer *comparison = take_comparer(in);
    if (comparison) {
        BG_TRY(parse_literal(in, &literal));
        return bergy_filter_predicate(column, comparison->operation, &literal, 1, filter, in->error);
    }
    if (take_word(in, "is")) {
        return parse_is(in, column, filter);
    }

    const bool is_negated = take_word(in, "not");
    if (take_word(in, "in")) {
        BG_TRY(parse_in(in, column, filter));
    } else if (take_word(in, "like")) {
        BG_TRY(parse_like(in, column, filter));
    } else if (take_word(in, "between")) {
        BG_TRY(parse_between(in, column, filter));
    } else {
        return fail(in, "a comparison, IS, IN, LIKE or BETWEEN");
    }
    if (is_negated && (*filter)->kind == BG_EXPR_PREDICATE) {
        (*filter)->operation = bg_operator_opposite((*filter)->operation);
        return BERGY_OK;
    }
    return is_negated ? negate(in, filter) : BERGY_OK;
}

static bergy_status parse_box(parser *in, bergy_filter **filter) {
    const char *columns[BG_BOX_NUMBERS];
    bergy_literal literals[BG_BOX_NUMBERS];
    size_t count = 0;
    while (!take_number(in, &literals[0])) {
        BG_TRY(count < BG_BOX_NUMBERS ? parse_column(in, &columns[count++]) : fail(in, "a number"));
        BG_TRY(take_symbol(in, ",") ? BERGY_OK : fail(in, "a comma"));
    }
    for (size_t i = 1; i < BG_BOX_NUMBERS; i++) {
        if (!take_symbol(in, ",") || !take_number(in, &literals[i])) {
            return fail(in, "four numbers: xmin, ymin, xmax, ymax");
        }
    }
    BG_TRY(take_symbol(in, ")") ? BERGY_OK : fail(in, "a closing parenthesis"));

    bg_value values[BG_BOX_NUMBERS];
    BG_TRY(bg_box_from_literals(literals, true, &in->arena, values, in->error));
    const double box[] = {values[0].real, values[1].real, values[2].real, values[3].real};
    return bergy_filter_box_intersects(columns, count, box, filter, in->error);
}

static bergy_status parse_predicate(parser *in, bergy_filter **filter) {
    const char *start = in->at;
    if (take_word(in, "bbox_intersects") && take_symbol(in, "(")) {
        return parse_box(in, filter);
    }
    in->at = start;

    bergy_literal literal;
    const char *column;
    BG_TRY(try_literal(in, &literal));
    if (literal.kind == BERGY_LITERAL_NULL) {
        BG_TRY(parse_column(in, &column));
        return parse_test(in, column, filter);
    }

    const comparer *comparison = take_comparer(in);
    if (!comparison) {
        return literal.kind == BERGY_LITERAL_BOOLEAN
                   ? bergy_filter_constant(literal.integer, filter, in->error)
                   : fail(in, "a comparison");
    }
    BG_TRY(parse_column(in, &column));
    return bergy_filter_predicate(column, comparison->mirrored, &literal, 1, filter, in->error);
}

static bergy_status parse_chain(parser *in, bg_expr_kind kind, bergy_filter **filter);

/* On failure too, `*filter` is the caller's to free. */
static bergy_status parse_factor(parser *in, bergy_filter **filter) {
    const bool is_negated = take_word(in, "not");
    if (!is_negated && !take_symbol(in, "(")) {
        return parse_predicate(in, filter);
    }
    if (++in->depth > BG_MAX_FILTER_DEPTH) {
        return BG_FAIL(in->error, BERGY_INVALID_ARGUMENT, "the filter is nested more than %d levels deep",
                       BG_MAX_FILTER_DEPTH);
    }

    BG_TRY(is_negated ? parse_factor(in, filter) : parse_chain(in, BG_EXPR_OR, filter));
    in->depth--;
    if (is_negated) {
        return negate(in, filter);
    }
    return take_symbol(in, ")") ? BERGY_OK : fail(in, "AND, OR or a closing parenthesis");
}

static bergy_status parse_chain(parser *in, bg_expr_kind kind, bergy_filter **filter) {
    const bool is_or = kind == BG_EXPR_OR;
    bergy_filter **terms = NULL;
    size_t count = 0;
    bergy_status status;
    do {
        bergy_filter **grown = bg_arena_grow(&in->arena, terms, count, sizeof(bergy_filter *));
        BG_TRY_OR_DONE(grown ? BERGY_OK : BG_FAIL_MEMORY(in->error));
        terms = grown;
        bergy_filter **term = &terms[count++];
        BG_TRY_OR_DONE(is_or ? parse_chain(in, BG_EXPR_AND, term) : parse_factor(in, term));
    } while (take_word(in, is_or ? "or" : "and"));

    if (count == 1) {
        *filter = terms[0];
        return BERGY_OK;
    }
    status = (is_or ? bergy_filter_or : bergy_filter_and)(terms, count, filter, in->error);
done:
    for (size_t i = 0; i < count; i++) {
        bergy_filter_free(terms[i]);
    }
    return status;
}

bergy_status bergy_filter_parse(const char *text, bergy_filter **filter, bergy_error *error) {
    parser in = {.at = text, .error = error};
    *filter = NULL;
    bergy_status status = parse_chain(&in, BG_EXPR_OR, filter);
    if (status == BERGY_OK && *skip_space(in.at)) {
        status = fail(&in, "AND, OR or the end");
        bergy_filter_free(*filter);
        *filter = NULL;
    }
    bg_arena_release(&in.arena);
    return status;
}
