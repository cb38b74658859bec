/* The alter command. Properties go first, and then the rest as it is given: options of one kind that stand
 * together make one new schema or spec. */
#include "command.h"

#include <string.h>
#include <strings.h>

#define NOT_NULL " not null"
#define DEFAULT " default "

static const option_spec add_column = {"add-column", "DEFINITION",
                                       "as in \"qty int\", \"at.z long\" or \"n int not null default 0\""};
static const option_spec drop_column = {"drop-column", "COLUMN", "its values stay in old files, unread"};
static const option_spec rename_column = {"rename-column", "OLD=NEW", "NEW has no path"};
static const option_spec set_type = {"set-type", "COLUMN=TYPE", "widen a type, such as int to long"};
static const option_spec make_optional = {"make-optional", "COLUMN", "allow nulls"};
static const option_spec make_required = {"make-required", "COLUMN",
                                          "forbid nulls; needs --allow-incompatible"};
static const option_spec set_doc = {"set-doc", "COLUMN=TEXT", "describe a column"};
static const option_spec set_default = {"set-default", "COLUMN=VALUE", "for new rows that lack the column"};
static const option_spec drop_default = {"drop-default", "COLUMN", "such rows get null again"};
static const option_spec move_first = {"move-first", "COLUMN", "to the start of its table or struct"};
static const option_spec move_before = {"move-before", "COLUMN=OTHER", "to just before another column"};
static const option_spec move_after = {"move-after", "COLUMN=OTHER", "to just after another column"};
static const option_spec drop_key = {"drop-key", NULL, "have no identifier fields"};
static const option_spec allow_incompatible = {
    "allow-incompatible", NULL, "require a column that old rows may lack, and then cannot be read"};
static const option_spec add_partition = {"add-partition", "TERM", "for new files, such as \"day(ts)\""};
static const option_spec drop_partition = {"drop-partition", "NAME", "a partition field, such as ts_day"};
static const option_spec rename_partition = {"rename-partition", "OLD=NEW", "a partition field"};
static const option_spec sort_by = {"sort-by", "TERMS",
                                    "for new files, such as \"region,ts desc nulls last\""};
static const option_spec unsorted = {"unsorted", NULL, "have no sort order"};
static const option_spec unset_property = {"unset-property", "KEY", "remove a table property"};

static const option_spec *const column_options[] = {
    [BERGY_COLUMN_ADD] = &add_column,
    [BERGY_COLUMN_DROP] = &drop_column,
    [BERGY_COLUMN_RENAME] = &rename_column,
    [BERGY_COLUMN_PROMOTE] = &set_type,
    [BERGY_COLUMN_MAKE_OPTIONAL] = &make_optional,
    [BERGY_COLUMN_MAKE_REQUIRED] = &make_required,
    [BERGY_COLUMN_SET_DOC] = &set_doc,
    [BERGY_COLUMN_SET_DEFAULT] = &set_default,
    [BERGY_COLUMN_MOVE_FIRST] = &move_first,
    [BERGY_COLUMN_MOVE_BEFORE] = &move_before,
    [BERGY_COLUMN_MOVE_AFTER] = &move_after,
    [BERGY_COLUMN_SET_IDENTIFIERS] = &identifier_option,
    NULL,
};

static const option_spec *const partition_options[] = {
    [BERGY_SPEC_ADD_FIELD] = &add_partition,
    [BERGY_SPEC_REMOVE_FIELD] = &drop_partition,
    [BERGY_SPEC_RENAME_FIELD] = &rename_partition,
    NULL,
};

/* The changes that are gathered but not yet staged. At most one of the counts is above zero. */
typedef struct pending {
    bergy_schema_change *columns;
    size_t column_count;
    bergy_spec_change *partitions;
    size_t partition_count;
} pending;

/* -1 when it is none of them. */
static int kind_of(const given_option *given, const option_spec *const *kinds) {
    for (int kind = 0; kinds[kind]; kind++) {
        if (is_option(given, kinds[kind])) {
            return kind;
        }
    }
    return -1;
}

static int column_kind_of(const given_option *given) {
    if (is_option(given, &drop_key)) {
        return BERGY_COLUMN_SET_IDENTIFIERS;
    }
    return is_option(given, &drop_default) ? BERGY_COLUMN_SET_DEFAULT : kind_of(given, column_options);
}

/* NAME TYPE [not null] [default VALUE], where NAME may stand in double quotes, and then has no path. */
static bergy_status read_new_column(invocation *call, const char *text, bergy_schema_change *change) {
    const bool is_quoted = *text == '"';
    char *name = copy_text(call, text + is_quoted, strlen(text + is_quoted));
    if (!name) {
        return BERGY_NO_MEMORY;
    }
    char *type = strchr(name, is_quoted ? '"' : ' ');
    if (!type) {
        return MISUSE(call, "--%s is '%s', but must be a name and a type", add_column.name, text);
    }
    *type++ = '\0';
    char *dot = is_quoted ? NULL : strrchr(name, '.');
    if (dot) {
        *dot = '\0';
    }

    char *value = strcasestr(type, DEFAULT);
    if (value) {
        *value = '\0';
        change->default_value = value + strlen(DEFAULT);
    }
    char *tail = strlen(type) > strlen(NOT_NULL) ? type + strlen(type) - strlen(NOT_NULL) : type;
    change->is_required = strcasecmp(tail, NOT_NULL) == 0;
    if (change->is_required) {
        *tail = '\0';
    }
    change->column = dot ? name : NULL;
    change->name = dot ? dot + 1 : name;
    change->type = type;
    return BERGY_OK;
}

static bergy_status read_column_change(invocation *call, const given_option *given,
                                       bergy_schema_change *change) {
    *change = (bergy_schema_change){sizeof *change, (bergy_schema_change_kind)column_kind_of(given),
                                    .allows_incompatible = option(call, &allow_incompatible),
                                    .column = given->value};
    if (change->kind == BERGY_COLUMN_ADD) {
        return read_new_column(call, given->value, change);
    }
    if (is_option(given, &identifier_option)) {
        word_list key;
        TRY(option_list(call, &identifier_option, &key));
        change->columns = key.items;
        change->column_count = key.count;
    } else if (given->spec->value && strchr(given->spec->value, '=')) {
        /* Each kind reads the one member that it needs. */
        TRY(split_pair(call, given->spec, given->value, &change->column, &change->name));
        change->type = change->doc = change->default_value = change->name;
    }
    return BERGY_OK;
}

static bergy_status read_spec_change(invocation *call, const given_option *given, bergy_spec_change *change) {
    *change = (bergy_spec_change){sizeof *change, (bergy_spec_change_kind)kind_of(given, partition_options),
                                  given->value};
    return change->kind == BERGY_SPEC_RENAME_FIELD
               ? split_pair(call, given->spec, given->value, &change->subject, &change->name)
               : BERGY_OK;
}

static bergy_status stage_pending(invocation *call, pending *changes) {
    TRY(bergy_transaction_update_schema(call->transaction, changes->columns, changes->column_count,
                                        &call->error));
    TRY(bergy_transaction_update_spec(call->transaction, changes->partitions, changes->partition_count,
                                      &call->error));
    changes->column_count = changes->partition_count = 0;
    return BERGY_OK;
}

static bergy_status take(invocation *call, const given_option *given, pending *changes) {
    if (column_kind_of(given) >= 0) {
        TRY(changes->partition_count > 0 ? stage_pending(call, changes) : BERGY_OK);
        return read_column_change(call, given, &changes->columns[changes->column_count++]);
    }
    if (kind_of(given, partition_options) >= 0) {
        TRY(changes->column_count > 0 ? stage_pending(call, changes) : BERGY_OK);
        return read_spec_change(call, given, &changes->partitions[changes->partition_count++]);
    }
    if (is_option(given, &sort_by) || is_option(given, &unsorted)) {
        word_list terms;
        TRY(option_list(call, &sort_by, &terms));
        TRY(stage_pending(call, changes));
        return bergy_transaction_update_sort_order(call->transaction, terms.items, terms.count, &call->error);
    }
    return BERGY_OK;
}

static bergy_status check_changes(invocation *call) {
    if ((option(call, &sort_by) && option(call, &unsorted)) ||
        (option(call, &identifier_option) && option(call, &drop_key))) {
        return MISUSE(call, "--sort-by excludes --unsorted, and --key excludes --drop-key");
    }
    for (size_t i = 0; i < call->option_count; i++) {
        if (kind_of(&call->options[i], call->command->options) >= 0 &&
            !is_option(&call->options[i], &allow_incompatible)) {
            return BERGY_OK;
        }
    }
    return MISUSE(call, "alter needs something to change");
}

/* A rollback moves the snapshot, and leaves the schema as it is. */
static bergy_status confirm_drops(invocation *call) {
    char names[LONGEST_LINE] = "";
    size_t position = 0;
    for (const char *name; (name = next_value(call, &drop_column, &position));) {
        const size_t used = strlen(names);
        (void)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
    }
    return *names ? confirm(call, "drop %s from the columns of %s, which no rollback undoes", names,
                            call->operands.items[0])
                  : BERGY_OK;
}

static bergy_status run_alter(invocation *call) {
    word_list removals;
    pending changes = {allocate(call, call->option_count * sizeof *changes.columns), 0,
                       allocate(call, call->option_count * sizeof *changes.partitions), 0};
    TRY(changes.columns && changes.partitions ? check_changes(call) : BERGY_NO_MEMORY);
    TRY(read_table_properties(call));
    TRY(option_list(call, &unset_property, &removals));

    TRY(begin_transaction(call));
    if (bergy_properties_count(call->table_properties) + removals.count > 0) {
        TRY(bergy_transaction_update_properties(call->transaction, call->table_properties, removals.items,
                                                removals.count, &call->error));
    }
    for (size_t i = 0; i < call->option_count; i++) {
        TRY(take(call, &call->options[i], &changes));
    }
    TRY(stage_pending(call, &changes));
    TRY(confirm_drops(call));
    return commit_and_report(call, "Altered");
}

const command alter_command = {
    "alter",
    "TABLE",
    1,
    1,
    OPTIONS(&add_column, &drop_column, &rename_column, &set_type, &make_optional, &make_required, &set_doc,
            &set_default, &drop_default, &move_first, &move_before, &move_after, &identifier_option,
            &drop_key, &allow_incompatible, &add_partition, &drop_partition, &rename_partition, &sort_by,
            &unsorted, &property_option, &unset_property, &format_version_option),
    "change columns, partitioning, sort order or properties",
    EXAMPLES("alter shop.orders --add-column 'note string' --add-partition 'day(ts)'",
             "alter shop.orders --rename-column ts=placed_at --set-type id=long"),
    run_alter,
};
