/* The server may apply a commit to a later version than its base. A change may have read any ref, and was
 * checked against the layout, so all of those are asserted. The server itself refuses sequence numbers and
 * row ids that have been used meanwhile. */
#include "catalog/rest/updates.h"

#include "base/text.h"
#include "spec/metadata_diff.h"
#include "spec/statistics_files.h"

/* In place of an id: the one that the server gave to what was last added. */
#define LAST_ADDED (-1)

static void open_tagged(bg_buffer *out, const char *key, const char *tag) {
    bg_json_open(out, NULL, '{');
    bg_json_put_text(out, key, tag);
}

static void require_number(bg_buffer *out, const char *type, const char *key, int64_t value) {
    open_tagged(out, "type", type);
    bg_json_put_int(out, key, value);
    bg_json_close(out, '}');
}

static void require_ref(bg_buffer *out, const char *name, const bg_ref *ref) {
    open_tagged(out, "type", "assert-ref-snapshot-id");
    bg_json_put_text(out, "ref", name);
    if (ref) {
        bg_json_put_int(out, "snapshot-id", ref->snapshot_id);
    } else {
        bg_json_begin_value(out, "snapshot-id");
        bg_buffer_append_text(out, "null");
    }
    bg_json_close(out, '}');
}

static void require_unchanged(bg_buffer *out, const bergy_metadata *base, const bergy_metadata *draft) {
    if (base->uuid) {
        open_tagged(out, "type", "assert-table-uuid");
        bg_json_put_text(out, "uuid", base->uuid);
        bg_json_close(out, '}');
    }
    require_ref(out, BG_MAIN_BRANCH, bg_metadata_find_ref(base, BG_MAIN_BRANCH));
    for (const bg_ref *ref = base->refs; ref < base->refs + base->ref_count; ref++) {
        if (strcmp(ref->name, BG_MAIN_BRANCH) != 0) {
            require_ref(out, ref->name, ref);
        }
    }
    for (const bg_ref *ref = draft->refs; ref < draft->refs + draft->ref_count; ref++) {
        if (strcmp(ref->name, BG_MAIN_BRANCH) != 0 && !bg_metadata_find_ref(base, ref->name)) {
            require_ref(out, ref->name, NULL);
        }
    }

    require_number(out, "assert-current-schema-id", "current-schema-id", base->schema->id);
    require_number(out, "assert-default-spec-id", "default-spec-id", base->spec->id);
    require_number(out, "assert-default-sort-order-id", "default-sort-order-id", base->sort_order->id);
    if (draft->schema_count > base->schema_count) {
        require_number(out, "assert-last-assigned-field-id", "last-assigned-field-id", base->last_column_id);
    }
    if (draft->spec_count > base->spec_count) {
        require_number(out, "assert-last-assigned-partition-id", "last-assigned-partition-id",
                       base->last_partition_id);
    }
}

void bg_rest_put_requirements(bg_buffer *out, const bergy_metadata *base, const bergy_metadata *draft) {
    bg_json_open(out, "requirements", '[');
    if (base->file) {
        require_unchanged(out, base, draft);
    } else {
        open_tagged(out, "type", "assert-create");
        bg_json_close(out, '}');
    }
    bg_json_close(out, ']');
}

/* The updates so far, and the table as the server has it after them. */
typedef struct script {
    bg_buffer *out;
    int32_t format_version;
    const bg_schema *schema;
} script;

static void update_number(const script *state, const char *action, const char *key, int64_t value) {
    open_tagged(state->out, "action", action);
    bg_json_put_int(state->out, key, value);
    bg_json_close(state->out, '}');
}

static void update_text(const script *state, const char *action, const char *key, const char *value) {
    open_tagged(state->out, "action", action);
    bg_json_put_text(state->out, key, value);
    bg_json_close(state->out, '}');
}

static void upgrade(script *state, int32_t format_version) {
    if (format_version > state->format_version) {
        update_number(state, "upgrade-format-version", "format-version", format_version);
        state->format_version = format_version;
    }
}

/* A table only adds to its schemas, specs and orders, so those of `from` come first in `to`. */
typedef struct layouts {
    const bergy_metadata *from; /* with no schema for a new table */
    const bergy_metadata *to;
} layouts;

static void choose_schema(script *state, const layouts *change, const bg_schema *schema) {
    const bergy_metadata *to = change->to;
    if (!state->schema || state->schema->id != schema->id) {
        const bool is_last_added =
            to->schema_count > change->from->schema_count && schema == &to->schemas[to->schema_count - 1];
        update_number(state, "set-current-schema", "schema-id", is_last_added ? LAST_ADDED : schema->id);
        state->schema = schema;
    }
}

static bool has_sources(const bg_schema *schema, const bg_partition_spec *spec, const bg_sort_order *order) {
    bool has_all = true;
    for (size_t i = 0; spec && i < spec->field_count; i++) {
        has_all &= bg_type_find_field(schema->root.type, spec->fields[i].source_id) != NULL;
    }
    for (size_t i = 0; order && i < order->field_count; i++) {
        has_all &= bg_type_find_field(schema->root.type, order->fields[i].source_id) != NULL;
    }
    return has_all;
}

/* The server binds a spec or an order to its current schema, and a later step may have dropped its columns.
 */
static void choose_schema_for(script *state, const layouts *change, const bg_partition_spec *spec,
                              const bg_sort_order *order) {
    const bergy_metadata *to = change->to;
    const bg_schema *schema = to->schema;
    for (size_t i = to->schema_count; i > 0 && !has_sources(schema, spec, order); i--) {
        schema = has_sources(&to->schemas[i - 1], spec, order) ? &to->schemas[i - 1] : schema;
    }
    choose_schema(state, change, schema);
}

static void put_layout(script *state, const layouts *change) {
    const bergy_metadata *from = change->from;
    const bergy_metadata *to = change->to;
    bg_buffer *out = state->out;
    for (size_t i = from->schema_count; i < to->schema_count; i++) {
        open_tagged(out, "action", "add-schema");
        bg_schema_put_json(out, "schema", &to->schemas[i]);
        bg_json_put_int(out, "last-column-id", to->last_column_id);
        bg_json_close(out, '}');
    }
    for (size_t i = from->spec_count; i < to->spec_count; i++) {
        choose_schema_for(state, change, &to->specs[i], NULL);
        open_tagged(out, "action", "add-spec");
        bg_json_begin_value(out, "spec");
        bg_partition_spec_put_json(out, &to->specs[i]);
        bg_json_close(out, '}');
    }
    for (size_t i = from->sort_order_count; i < to->sort_order_count; i++) {
        choose_schema_for(state, change, NULL, &to->sort_orders[i]);
        open_tagged(out, "action", "add-sort-order");
        bg_json_begin_value(out, "sort-order");
        bg_sort_order_put_json(out, &to->sort_orders[i]);
        bg_json_close(out, '}');
    }

    choose_schema(state, change, to->schema);
    if (!from->spec || from->spec->id != to->spec->id) {
        const bool is_last_added =
            to->spec_count > from->spec_count && to->spec == &to->specs[to->spec_count - 1];
        update_number(state, "set-default-spec", "spec-id", is_last_added ? LAST_ADDED : to->spec->id);
    }
    if (!from->sort_order || from->sort_order->id != to->sort_order->id) {
        const bool is_last_added = to->sort_order_count > from->sort_order_count &&
                                   to->sort_order == &to->sort_orders[to->sort_order_count - 1];
        update_number(state, "set-default-sort-order", "sort-order-id",
                      is_last_added ? LAST_ADDED : to->sort_order->id);
    }
}

static int32_t version_written_in(const bg_snapshot *snapshot) {
    if (snapshot->first_row_id >= 0) {
        return 3;
    }
    return snapshot->sequence_number > 0 ? 2 : 1;
}

/* Adds those from `first` on that were written before format version `end`, and returns the next. */
static size_t add_snapshots(script *state, const bergy_metadata *draft, size_t first, int32_t end) {
    for (; first < draft->snapshot_count && version_written_in(&draft->snapshots[first]) < end; first++) {
        upgrade(state, version_written_in(&draft->snapshots[first]));
        open_tagged(state->out, "action", "add-snapshot");
        bg_json_begin_value(state->out, "snapshot");
        bg_snapshot_put_json(state->out, &draft->snapshots[first], state->format_version);
        bg_json_close(state->out, '}');
    }
    return first;
}

static void put_refs(const script *state, const bergy_metadata *base, const bergy_metadata *draft) {
    for (const bg_ref *ref = draft->refs; ref < draft->refs + draft->ref_count; ref++) {
        if (!bg_ref_is_same(ref, bg_metadata_find_ref(base, ref->name))) {
            open_tagged(state->out, "action", "set-snapshot-ref");
            bg_json_put_text(state->out, "ref-name", ref->name);
            bg_ref_put_json_members(state->out, ref);
            bg_json_close(state->out, '}');
        }
    }
    for (const bg_ref *ref = base->refs; ref < base->refs + base->ref_count; ref++) {
        if (!bg_metadata_find_ref(draft, ref->name)) {
            update_text(state, "remove-snapshot-ref", "ref-name", ref->name);
        }
    }
}

/* One in each update, as Java sends them: older servers take no more. */
static void remove_snapshots(const script *state, const bergy_metadata *base, const bergy_metadata *draft) {
    size_t kept = 0;
    for (size_t i = 0; i < base->snapshot_count; i++) {
        if (kept < draft->snapshot_count && draft->snapshots[kept].id == base->snapshots[i].id) {
            kept++;
            continue;
        }
        open_tagged(state->out, "action", "remove-snapshots");
        bg_json_open(state->out, "snapshot-ids", '[');
        bg_json_put_int(state->out, NULL, base->snapshots[i].id);
        bg_json_close(state->out, ']');
        bg_json_close(state->out, '}');
    }
}

/* Older servers want the snapshot's id beside the file too. */
static bool put_statistics(void *out, int64_t snapshot_id, const bg_json *file) {
    open_tagged(out, "action", file ? "set-statistics" : "remove-statistics");
    bg_json_put_int(out, "snapshot-id", snapshot_id);
    if (file) {
        bg_json_put_tree(out, "statistics", file);
    }
    bg_json_close(out, '}');
    return true;
}

static void set_properties(bg_buffer *out, const bergy_properties *from, const bergy_properties *to) {
    const size_t start = out->size;
    open_tagged(out, "action", "set-properties");
    bg_json_open(out, "updates", '{');
    const size_t empty = out->size;
    for (const bg_property *property = to->items; property < to->items + to->count; property++) {
        if (!bg_text_equal(property->value, bergy_properties_get(from, property->key))) {
            bg_json_put_text(out, property->key, property->value);
        }
    }
    const bool has_any = out->size > empty;
    bg_buffer_append_text(out, "}}");
    out->size = has_any ? out->size : start;
}

static void remove_properties(bg_buffer *out, const bergy_properties *from, const bergy_properties *to) {
    const size_t start = out->size;
    open_tagged(out, "action", "remove-properties");
    bg_json_open(out, "removals", '[');
    const size_t empty = out->size;
    for (const bg_property *property = from->items; property < from->items + from->count; property++) {
        if (!bergy_properties_get(to, property->key)) {
            bg_json_put_text(out, NULL, property->key);
        }
    }
    const bool has_any = out->size > empty;
    bg_buffer_append_text(out, "]}");
    out->size = has_any ? out->size : start;
}

void bg_rest_put_updates(bg_buffer *out, const bergy_metadata *base, const bergy_metadata *draft) {
    static const bergy_metadata nothing;
    const bergy_metadata *committed = base->file ? base : &nothing;
    script state = {out, committed->format_version, committed->schema};
    bg_json_open(out, "updates", '[');
    if (draft->uuid && !committed->uuid) {
        update_text(&state, "assign-uuid", "uuid", draft->uuid);
    }
    if (!base->file) {
        upgrade(&state, base->format_version);
        put_layout(&state, &(layouts){&nothing, base});
    }
    if (!bg_text_equal(committed->location, draft->location)) {
        update_text(&state, "set-location", "location", draft->location);
    }

    /* A snapshot must arrive under the format version that it was written in. */
    const size_t next =
        add_snapshots(&state, draft, bg_draft_first_new_snapshot(base, draft), draft->format_version);
    upgrade(&state, draft->format_version);
    put_layout(&state, &(layouts){base, draft});
    (void)add_snapshots(&state, draft, next, INT32_MAX);
    put_refs(&state, base, draft);
    if (!bg_draft_visit_statistics(base, draft, put_statistics, out)) {
        out->failed = true;
    }
    remove_snapshots(&state, base, draft);
    set_properties(out, &committed->properties, &draft->properties);
    remove_properties(out, &committed->properties, &draft->properties);
    bg_json_close(out, ']');
}
