/* The options that several files' commands share, and reading the values of any. */
#include "command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const option_spec warehouse_option = {"warehouse", "DIR",
                                      "the folder of an embedded catalog (default: ./warehouse)", 'w'};
const option_spec catalog_option = {"catalog", "NAME", "a configured catalog"};
const option_spec json_option = {"json", NULL, "print the result as JSON"};
const option_spec yes_option = {"yes", NULL, "do not ask before destroying something", 'y'};
const option_spec help_option = {"help", NULL, "show this help", 'h'};
const option_spec version_option = {"version", NULL, "show the version"};

const option_spec where_option = {"where", "FILTER",
                                  "only the rows that match, such as \"day >= '2026-07-01'\""};
const option_spec limit_option = {"limit", "N", "stop after this many", 'n'};
const option_spec dry_run_option = {"dry-run", NULL, "only report what would be done"};
const option_spec branch_option = {"branch", "BRANCH", "commit to this branch, not to main"};
const option_spec snapshot_property_option = {"snapshot-property", "KEY=VALUE",
                                              "record this in the snapshot; may be repeated"};
const option_spec property_option = {"property", "KEY=VALUE", "set a table property; may be repeated"};
const option_spec format_version_option = {"format-version", "N", "the Iceberg format version: 1, 2 or 3"};
const option_spec partition_by_option = {"partition-by", "TERMS",
                                         "for a new table, such as \"region,day(ts),bucket(8, id)\""};
const option_spec sort_by_option = {"sort-by", "TERMS",
                                    "for a new table, such as \"region,ts desc nulls last\""};
const option_spec identifier_option = {"key", "COLUMNS", "the identifier fields, which upserts match on"};

bool is_option(const given_option *given, const option_spec *spec) {
    return strcmp(given->spec->name, spec->name) == 0;
}

const char *next_value(const invocation *call, const option_spec *spec, size_t *position) {
    while (*position < call->option_count) {
        const given_option *given = &call->options[(*position)++];
        if (is_option(given, spec)) {
            return given->value;
        }
    }
    return NULL;
}

const char *option(const invocation *call, const option_spec *spec) {
    const char *last = NULL;
    size_t position = 0;
    for (const char *value; (value = next_value(call, spec, &position));) {
        last = value;
    }
    return last;
}

static size_t length_of_item(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++) {
        depth += (text[length] == '(') - (text[length] == ')');
    }
    return length;
}

bergy_status option_list(invocation *call, const option_spec *spec, word_list *list) {
    size_t most = 0;
    size_t position = 0;
    for (const char *value; (value = next_value(call, spec, &position));) {
        most += strlen(value) + 1;
    }
    *list = (word_list){allocate(call, most * sizeof *list->items)};
    char *copy = allocate(call, most);
    if (!list->items || !copy) {
        return BERGY_NO_MEMORY;
    }

    position = 0;
    for (const char *at = next_value(call, spec, &position); at;) {
        at += strspn(at, " ");
        const size_t length = length_of_item(at);
        size_t kept = length;
        while (kept > 0 && at[kept - 1] == ' ') {
            kept--;
        }
        if (kept == 0) {
            return MISUSE(call, "--%s has an empty item", spec->name);
        }
        list->items[list->count++] = memcpy(copy, at, kept);
        copy += kept + 1;
        at = at[length] ? at + length + 1 : next_value(call, spec, &position);
    }
    return BERGY_OK;
}

bergy_status parse_number(invocation *call, const option_spec *spec, const char *text, int64_t *number) {
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno || end == text || *end || (spec == &limit_option && *number < 0)) {
        return MISUSE(call, "--%s is '%s', but must be a whole number", spec->name, text);
    }
    return BERGY_OK;
}

bergy_status option_number(invocation *call, const option_spec *spec, bool *is_given, int64_t *number) {
    const char *text = option(call, spec);
    *is_given = text != NULL;
    return text ? parse_number(call, spec, text, number) : BERGY_OK;
}

bergy_status option_count(invocation *call, const option_spec *spec, int64_t *count) {
    bool is_given;
    *count = 0;
    TRY(option_number(call, spec, &is_given, count));
    return is_given && *count < 1 ? MISUSE(call, "--%s must be at least 1", spec->name) : BERGY_OK;
}

bergy_status option_choice(invocation *call, const option_spec *spec, size_t *index) {
    const char *text = option(call, spec);
    for (*index = 0; text && *index < spec->choice_count; ++*index) {
        if (spec->choices[*index] && strcmp(text, spec->choices[*index]) == 0) {
            return BERGY_OK;
        }
    }
    if (!text) {
        return BERGY_OK;
    }
    const bergy_status status = MISUSE(call, "--%s cannot be '%s': %s", spec->name, text, spec->help);
    suggest_choice(call, text, spec->choices, spec->choice_count);
    return status;
}

bergy_status split_pair(invocation *call, const option_spec *spec, const char *text, const char **left,
                        const char **right) {
    const char *sign = strchr(text, '=');
    if (!sign || sign == text) {
        return MISUSE(call, "--%s is '%s', but must be %s", spec->name, text, spec->value);
    }
    *left = copy_text(call, text, (size_t)(sign - text));
    *right = sign + 1;
    return *left ? BERGY_OK : BERGY_NO_MEMORY;
}

static bergy_status read_properties(invocation *call, const option_spec *spec,
                                    bergy_properties **properties) {
    TRY(bergy_properties_create(properties, &call->error));
    size_t position = 0;
    for (const char *text; (text = next_value(call, spec, &position));) {
        const char *key;
        const char *value;
        TRY(split_pair(call, spec, text, &key, &value));
        TRY(bergy_properties_set(*properties, key, value, &call->error));
    }
    return BERGY_OK;
}

bergy_status read_table_properties(invocation *call) {
    const char *version = option(call, &format_version_option);
    TRY(read_properties(call, &property_option, &call->table_properties));
    return version ? bergy_properties_set(call->table_properties, format_version_option.name, version,
                                          &call->error)
                   : BERGY_OK;
}

bergy_status read_filter(invocation *call) {
    size_t position = 0;
    for (const char *text; (text = next_value(call, &where_option, &position));) {
        bergy_filter *terms[2] = {call->filter};
        const size_t earlier = call->filter != NULL;
        TRY(bergy_filter_parse(text, &terms[earlier], &call->error));
        call->filter = NULL;
        const bergy_status status = bergy_filter_and(terms, earlier + 1, &call->filter, &call->error);
        bergy_filter_free(terms[0]);
        bergy_filter_free(terms[1]);
        TRY(status);
    }
    return BERGY_OK;
}

bergy_status read_definition(invocation *call, bergy_table_definition *definition) {
    word_list partition_by;
    word_list sort_by;
    TRY(read_table_properties(call));
    TRY(option_list(call, &partition_by_option, &partition_by));
    TRY(option_list(call, &sort_by_option, &sort_by));
    *definition = (bergy_table_definition){sizeof *definition,
                                           .partition_by = partition_by.items,
                                           .partition_by_count = partition_by.count,
                                           .properties = call->table_properties,
                                           .sort_by = sort_by.items,
                                           .sort_by_count = sort_by.count};
    return BERGY_OK;
}

bergy_status read_write_options(invocation *call, bergy_write_options *options) {
    TRY(read_properties(call, &snapshot_property_option, &call->snapshot_properties));
    TRY(read_filter(call));
    *options =
        (bergy_write_options){sizeof *options, .branch = option(call, &branch_option),
                              .snapshot_properties = call->snapshot_properties, .filter = call->filter};
    return BERGY_OK;
}
