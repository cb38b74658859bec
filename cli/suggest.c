/* "Did you mean", for commands, options, their values, and tables. The library does it for columns. */
#include "command.h"

#include <string.h>

/* A catalog may be large and far away, and this is only a courtesy. */
#define MOST_NAMESPACES_SEARCHED 40
#define COST_OF_OTHER_NAMESPACE 3

typedef struct guess {
    const char *typed;
    size_t distance;
    char best[LONGEST_LINE];
    bool wants_tables;
    bool wants_namespaces;
} guess;

static void keep_if_closer(guess *state, const char *known, size_t distance) {
    if (distance < state->distance && strlen(known) < sizeof state->best &&
        strcmp(known, state->typed) != 0) {
        state->distance = distance;
        memcpy(state->best, known, strlen(known) + 1);
    }
}

static void consider(guess *state, const char *known) {
    keep_if_closer(state, known, bergy_text_distance(state->typed, known));
}

static void add_to_error(invocation *call, const guess *state, const char *dashes) {
    const size_t used = strlen(call->error.message);
    if (state->distance != SIZE_MAX) {
        (void)snprintf(call->error.message + used, sizeof call->error.message - used,
                       "; did you mean '%s%s'?", dashes, state->best);
    }
}

void suggest_command(invocation *call, const char *typed) {
    /* What other tools call them. */
    static const struct {
        const char *word;
        const command *meant;
    } habits[] = {
        {"import", &load_command},      {"insert", &load_command},     {"append", &load_command},
        {"upsert", &load_command},      {"cat", &scan_command},        {"head", &scan_command},
        {"export", &scan_command},      {"query", &sql_command},       {"explain", &plan_command},
        {"list", &ls_command},          {"schema", &describe_command}, {"history", &log_command},
        {"optimize", &compact_command}, {"vacuum", &maintain_command},
    };
    guess state = {typed, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        keep_if_closer(&state, habits[i].meant->name, strcmp(typed, habits[i].word) == 0 ? 0 : SIZE_MAX);
    }
    for (size_t i = 0; commands[i]; i++) {
        consider(&state, commands[i]->name);
    }
    add_to_error(call, &state, "");
}

static void consider_options(guess *state, const option_spec *const *list) {
    for (; *list; list++) {
        consider(state, (*list)->name);
    }
}

void suggest_option(invocation *call, const char *typed) {
    typed += strspn(typed, "-");
    char name[LONGEST_LINE];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    guess state = {name, SIZE_MAX};
    for (size_t i = 0; commands[i]; i++) {
        if (!call->command || call->command == commands[i]) {
            consider_options(&state, commands[i]->options);
        }
    }
    consider_options(&state, global_options);
    add_to_error(call, &state, "--");
}

void suggest_choice(invocation *call, const char *typed, const char *const *choices, size_t count) {
    guess state = {typed, SIZE_MAX};
    for (size_t i = 0; i < count; i++) {
        if (choices[i]) {
            consider(&state, choices[i]);
        }
    }
    add_to_error(call, &state, "");
}

typedef struct search {
    bergy_catalog *catalog;
    name_visitor *visit;
    void *context;
    size_t namespaces_left;
} search;

static bool visit_namespace(search *state, const char *parent) {
    bergy_names *tables = NULL;
    bergy_names *children = NULL;
    state->namespaces_left--;
    const bool exists = bergy_catalog_list_tables(state->catalog, parent, &tables, NULL) == BERGY_OK &&
                        bergy_catalog_list_namespaces(state->catalog, parent, &children, NULL) == BERGY_OK;
    for (size_t i = 0; exists && i < bergy_names_count(tables); i++) {
        state->visit(state->context, bergy_names_at(tables, i), true);
    }
    for (size_t i = 0; i < bergy_names_count(children); i++) {
        state->visit(state->context, bergy_names_at(children, i), false);
        if (state->namespaces_left > 0) {
            visit_namespace(state, bergy_names_at(children, i));
        }
    }
    bergy_names_free(children);
    bergy_names_free(tables);
    return exists;
}

void visit_nearby_names(bergy_catalog *catalog, const char *name, name_visitor *visit, void *context) {
    search state = {catalog, visit, context, MOST_NAMESPACES_SEARCHED};
    const char *dot = strrchr(name, '.');
    char parent[LONGEST_LINE];
    (void)snprintf(parent, sizeof parent, "%.*s", dot ? (int)(dot - name) : 0, name);
    if (!*parent || !visit_namespace(&state, parent)) {
        visit_namespace(&state, NULL);
    }
}

static const char *last_level(const char *name) {
    return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static void consider_name(void *context, const char *name, bool is_table) {
    guess *state = context;
    const size_t own = bergy_text_distance(last_level(state->typed), last_level(name));
    if (own != SIZE_MAX && (is_table ? state->wants_tables : state->wants_namespaces)) {
        keep_if_closer(state, name,
                       SMALLER(bergy_text_distance(state->typed, name), own + COST_OF_OTHER_NAMESPACE));
    }
}

void suggest_table(invocation *call) {
    guess state = {call->operands.items[0], SIZE_MAX,
                   .wants_tables = strstr(call->command->operands, "TABLE"),
                   .wants_namespaces = strstr(call->command->operands, "NAMESPACE")};
    visit_nearby_names(call->catalog, state.typed, consider_name, &state);
    if (state.distance == SIZE_MAX && strchr(state.typed, '.')) {
        visit_nearby_names(call->catalog, "", consider_name, &state);
    }
    add_to_error(call, &state, "");
}
