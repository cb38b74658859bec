/* The values that a shell offers for the last word of a command line, one a line. What the help calls a value
 * says what it is. A failure only leaves the list short. */
#include "command.h"
#include "print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct request {
    invocation *call;
    const char *typed;
    size_t kept_size; /* of the earlier items, when it is a list */
    bool wants_tables;
    bool wants_namespaces;
} request;

static void offer(const request *asked, const char *value) {
    const char *start = asked->typed + asked->kept_size;
    if (value && strncmp(value, start, strlen(start)) == 0 && is_printable(value)) {
        print("%.*s%s\n", (int)asked->kept_size, asked->typed, value);
    }
}

static void offer_name(void *context, const char *name, bool is_table) {
    const request *asked = context;
    if (is_table ? asked->wants_tables : asked->wants_namespaces) {
        offer(asked, name);
    }
}

static void offer_columns(request *asked) {
    const char *comma = strrchr(asked->typed, ',');
    asked->kept_size = comma ? (size_t)(comma + 1 - asked->typed) : 0;
    const bergy_field *schema = bergy_metadata_schema(asked->call->metadata);
    for (size_t i = 0; i < bergy_field_child_count(schema); i++) {
        offer(asked, bergy_field_name(bergy_field_child_at(schema, i)));
    }
}

static void offer_refs(const request *asked, bool wants_branches, bool wants_tags) {
    bergy_ref_info ref = BERGY_INIT(bergy_ref_info);
    for (size_t i = 0; bergy_metadata_ref_at(asked->call->metadata, i, &ref); i++) {
        if (ref.is_tag ? wants_tags : wants_branches) {
            offer(asked, ref.name);
        }
    }
}

static void offer_snapshots(const request *asked) {
    bergy_snapshot_info snapshot = BERGY_INIT(bergy_snapshot_info);
    for (size_t i = 0; bergy_metadata_snapshot_at(asked->call->metadata, i, &snapshot); i++) {
        offer(asked, spell("%" PRId64, snapshot.snapshot_id).text);
    }
}

static bool has_table(invocation *call) {
    return call->command && strncmp(call->command->operands, "TABLE", strlen("TABLE")) == 0 &&
           call->operands.count > 0 && open_table(call) == BERGY_OK;
}

static void offer_values(request *asked, const char *kind, const char *const *choices, size_t choice_count) {
    for (size_t i = 0; i < choice_count; i++) {
        offer(asked, choices[i]);
    }
    asked->wants_tables = strstr(kind, "TABLE");
    asked->wants_namespaces = strstr(kind, "NAMESPACE");
    const bool wants_branches = strstr(kind, "BRANCH") || strstr(kind, "REF");
    const bool wants_tags = strstr(kind, "TAG") || strstr(kind, "REF");

    if ((asked->wants_tables || asked->wants_namespaces) && open_catalog(asked->call) == BERGY_OK) {
        visit_nearby_names(asked->call->catalog, asked->typed, offer_name, asked);
    } else if ((strstr(kind, "COLUMN") || strstr(kind, "TERM") || strstr(kind, "FILTER")) &&
               has_table(asked->call)) {
        offer_columns(asked);
    } else if ((wants_branches || wants_tags) && has_table(asked->call)) {
        offer_refs(asked, wants_branches, wants_tags);
    } else if (strcmp(kind, "ID") == 0 && has_table(asked->call)) {
        offer_snapshots(asked);
    }
}

static void offer_operands(request *asked) {
    const command *chosen = asked->call->command;
    const size_t place = asked->call->operands.count;
    const char *kind = chosen->operands;
    for (size_t i = 1; i < place && strchr(kind, ' '); i++) {
        kind = strchr(kind, ' ') + 1;
    }
    if (place <= chosen->most_operands) {
        offer_values(asked, spell("%.*s", (int)strcspn(kind, " "), kind).text, chosen->choices,
                     place == chosen->most_operands ? chosen->choice_count : 0);
    }
}

/* Shells hand over the words as they were typed. */
static bergy_status expand_home(invocation *call, char **word) {
    const char *home = getenv("HOME");
    if (!home || strncmp(*word, "~/", 2) != 0) {
        return BERGY_OK;
    }
    const size_t size = strlen(home) + strlen(*word);
    char *path = allocate(call, size);
    if (!path || snprintf(path, size, "%s%s", home, *word + 1) < 0) {
        return BERGY_NO_MEMORY;
    }
    *word = path;
    return BERGY_OK;
}

bergy_status print_candidates(invocation *call, int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        TRY(expand_home(call, &arguments[i]));
    }
    TRY(parse_unfinished_arguments(call, count, arguments));

    const char *last = arguments[count - 1];
    if (call->operands.count > 0 && call->operands.items[call->operands.count - 1] == last) {
        offer_operands(&(request){call, last});
    } else if (call->option_count > 0 && call->options[call->option_count - 1].spec->value) {
        const given_option *given = &call->options[call->option_count - 1];
        offer_values(&(request){call, given->value}, given->spec->value, given->spec->choices,
                     given->spec->choice_count);
    }
    return BERGY_OK;
}
