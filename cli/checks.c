/* --check: reading checks from their text, and reporting their results. */
#include "command.h"
#include "print.h"

#include <stdlib.h>
#include <string.h>

const option_spec check_option = {
    "check", "CHECK",
    "publish only if the table then passes: not_empty, not_null(COLUMNS), unique(COLUMNS), "
    "between(COLUMN, LOW, HIGH), row_count_within(FACTOR), schema(NAME TYPE, ...) or a filter; may be "
    "repeated"};

/* Gives the text in the parentheses, "" without any, or NULL when it is no call of that name. */
static const char *match_call(const char *text, const char *name, size_t *size) {
    text += strspn(text, " ");
    for (; *name; name++, text++) {
        if (*text != *name && (*text != '-' || *name != '_')) {
            return NULL;
        }
    }
    text += strspn(text, " ");
    const char *end = strrchr(text, ')');
    if (*text != '(' || !end || end[1 + strspn(end + 1, " ")]) {
        *size = 0;
        return *text ? NULL : text;
    }
    *size = (size_t)(end - text - 1);
    return text + 1;
}

/* Ends the item that starts the text, without its quotes or spaces. Returns what follows, or NULL. */
static char *cut_item(char *text) {
    char *end = text;
    const char quote = strchr("'\"", *text) ? *text : '\0';
    if (!quote) {
        text += strcspn(text, ",");
        for (char *at = end; at < text; at++) {
            end = *at == ' ' ? end : at + 1;
        }
    } else {
        for (text++; *text && (*text != quote || text[1] == quote); text += 1 + (*text == quote)) {
            *end++ = *text;
        }
        if (!*text) {
            return NULL;
        }
        text += 1 + strspn(text + 1, " ");
    }
    char *rest = *text == ',' ? text + 1 : text;
    const bool is_whole = *text == ',' ? rest[strspn(rest, " ")] != '\0' : !*text;
    *end = '\0';
    return is_whole ? rest : NULL;
}

static bergy_status split_arguments(invocation *call, bergy_check *check, const char *text, size_t size) {
    const char **items = allocate(call, (size + 1) * sizeof *items);
    char *rest = copy_text(call, text, size);
    if (!items || !rest) {
        return BERGY_NO_MEMORY;
    }
    check->columns = items;
    while (*(rest += strspn(rest, " "))) {
        items[check->column_count++] = rest;
        rest = cut_item(rest);
        if (!rest) {
            return MISUSE(call, "--check %s has an open quote, or a comma too few or too many", check->name);
        }
    }
    return BERGY_OK;
}

/* Text is read as the column's type. A number may also lie between that type's values. */
static bergy_literal read_bound(const char *text, bool may_be_number) {
    if (!*text || strcmp(text, "null") == 0) {
        return (bergy_literal){BERGY_LITERAL_NULL};
    }
    char *end;
    (void)strtod(text, &end);
    const bool is_number = may_be_number && !*end && !text[strspn(text, "+-.0123456789eE")];
    return (bergy_literal){is_number ? BERGY_LITERAL_DECIMAL : BERGY_LITERAL_STRING, .bytes = text,
                           .byte_count = strlen(text)};
}

static bergy_status read_schema(invocation *call, bergy_check *check, const char *text, size_t size) {
    const size_t room = size + sizeof "struct<>";
    char *schema = allocate(call, room);
    check->schema = schema;
    return schema && snprintf(schema, room, "struct<%.*s>", (int)size, text) > 0 ? BERGY_OK : BERGY_NO_MEMORY;
}

static bergy_status read_arguments(invocation *call, bergy_check *check, const char *text, size_t size) {
    if (check->kind == BERGY_CHECK_SCHEMA) {
        return read_schema(call, check, text, size);
    }
    TRY(split_arguments(call, check, text, size));
    const size_t count = check->column_count;
    bool fits = check->kind != BERGY_CHECK_NOT_EMPTY || count == 0;
    if (check->kind == BERGY_CHECK_ROW_COUNT_WITHIN) {
        char *end = NULL;
        check->factor = count == 1 ? strtod(check->columns[0], &end) : 0;
        fits = end && !*end;
    } else if (check->kind == BERGY_CHECK_BETWEEN && count == 3) {
        const bool has_no_quotes = !memchr(text, '\'', size);
        check->lower = read_bound(check->columns[1], has_no_quotes);
        check->upper = read_bound(check->columns[2], has_no_quotes);
        check->column_count = 1;
    } else if (check->kind == BERGY_CHECK_BETWEEN) {
        fits = false;
    }
    return fits ? BERGY_OK : MISUSE(call, "--check %s has the wrong arguments", check->name);
}

static bergy_status read_check(invocation *call, const char *text, bergy_check *check) {
    static const struct {
        const char *name;
        bergy_check_kind kind;
    } calls[] = {
        {"not_empty", BERGY_CHECK_NOT_EMPTY},
        {"not_null", BERGY_CHECK_NOT_NULL},
        {"unique", BERGY_CHECK_UNIQUE},
        {"between", BERGY_CHECK_BETWEEN},
        {"row_count_within", BERGY_CHECK_ROW_COUNT_WITHIN},
        {"schema", BERGY_CHECK_SCHEMA},
    };
    *check = (bergy_check){sizeof *check, BERGY_CHECK_HOLDS, text};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        size_t size;
        const char *arguments = match_call(text, calls[i].name, &size);
        if (arguments) {
            check->kind = calls[i].kind;
            return read_arguments(call, check, arguments, size);
        }
    }
    bergy_error cause;
    return bergy_filter_parse(text, &check->filter, &cause) == BERGY_OK
               ? BERGY_OK
               : MISUSE(call, "--check %s is neither a check nor a filter: %s", text, cause.message);
}

bergy_status read_checks(invocation *call) {
    call->checks = allocate(call, call->option_count * sizeof *call->checks);
    if (!call->checks) {
        return BERGY_NO_MEMORY;
    }
    size_t position = 0;
    for (const char *text; (text = next_value(call, &check_option, &position));) {
        bergy_check *check = &call->checks[call->check_count++];
        TRY(read_check(call, text, check));
        call->is_misused = bergy_check_validate(check, &call->error) != BERGY_OK;
        TRY(call->is_misused ? BERGY_INVALID_ARGUMENT : BERGY_OK);
    }
    return BERGY_OK;
}

void json_checks(const invocation *call) {
    if (!call->audit) {
        return;
    }
    json_open("checks", '[');
    const bergy_check_result *result;
    for (size_t i = 0; (result = bergy_audit_result_at(call->audit, i)); i++) {
        json_open(NULL, '{');
        json_text("name", result->name);
        json_raw("passed", result->has_passed ? "true" : "false");
        json_integer("count", result->count);
        json_text("message", result->message);
        json_open("rows", '[');
        for (size_t row = 0; row < result->row_count; row++) {
            json_raw(NULL, result->rows[row]);
        }
        json_close(']');
        json_close('}');
    }
    json_close(']');
}

static void print_offenders(const bergy_audit *audit) {
    const bergy_check_result *result;
    for (size_t i = 0; (result = bergy_audit_result_at(audit, i)); i++) {
        if (result->row_count > 0) {
            print_escaped(stderr, result->name);
            print_to(stderr, " fails on rows such as:\n");
        }
        for (size_t row = 0; row < result->row_count; row++) {
            print_to(stderr, "  ");
            print_escaped(stderr, result->rows[row]);
            print_to(stderr, "\n");
        }
    }
}

bergy_status publish_audit(invocation *call, const bergy_monitor *monitor) {
    const bergy_check **checks = allocate(call, call->check_count * sizeof(bergy_check *));
    if (!checks) {
        return BERGY_NO_MEMORY;
    }
    for (size_t i = 0; i < call->check_count; i++) {
        checks[i] = &call->checks[i];
    }
    const bergy_status status =
        bergy_audit_publish(call->audit, checks, call->check_count, monitor, &call->error);
    if (status == BERGY_CHECK_FAILED && option(call, &json_option)) {
        json_open(NULL, '{');
        json_text("table", call->operands.items[0]);
        json_text("snapshot_id", NULL);
        json_checks(call);
        json_close('}');
    } else if (status == BERGY_CHECK_FAILED) {
        print_offenders(call->audit);
    }
    return status;
}
