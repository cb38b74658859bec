/* Fitting a schema to another by name: to an Iceberg struct, or to the Arrow struct of rows to be written. */
#include "spec/schema_edit.h"

#include "base/text.h"
#include "column/cast.h"
#include "spec/arrow_schema.h"
#include "spec/metadata_update.h"

static bergy_status unite_types(bg_schema_editor *editor, const bergy_field *field, const bg_type *incoming,
                                bool ignore_case);

static bergy_status unite_field(bg_schema_editor *editor, const bergy_field *field,
                                const bergy_field *incoming, bool ignore_case) {
    BG_TRY(unite_types(editor, field, incoming->type, ignore_case));
    if ((field->required && !incoming->required) ||
        (incoming->doc && !bg_text_equal(field->doc, incoming->doc))) {
        bergy_field *changed;
        BG_TRY(bg_schema_editor_unlock(editor, field, &changed));
        changed->required &= incoming->required;
        changed->doc = incoming->doc ? incoming->doc : field->doc;
    }
    /* A date's value would mean something else to a timestamp. */
    const bool takes_default =
        incoming->write_default && (incoming->type->id == BG_DATE) == (field->type->id == BG_DATE);
    return takes_default ? bg_schema_editor_set_default(editor, field, incoming->write_default) : BERGY_OK;
}

/* Fields deeper down get their ids first, as in Java. */
static bergy_status unite_structs(bg_schema_editor *editor, const bergy_field *parent,
                                  const bg_type *incoming, bool ignore_case) {
    for (size_t i = 0; i < incoming->field_count; i++) {
        const bergy_field *field =
            bg_schema_editor_child(parent->type, incoming->fields[i].name, ignore_case);
        BG_TRY(field ? unite_field(editor, field, &incoming->fields[i], ignore_case) : BERGY_OK);
    }
    for (size_t i = 0; i < incoming->field_count; i++) {
        bergy_field added = incoming->fields[i];
        added.required = false;
        if (!bg_schema_editor_child(parent->type, added.name, ignore_case)) {
            BG_TRY(bg_schema_editor_add(editor, parent, added));
        }
    }
    return BERGY_OK;
}

static bergy_status unite_types(bg_schema_editor *editor, const bergy_field *field, const bg_type *incoming,
                                bool ignore_case) {
    const bg_type *type = field->type;
    if (!bg_type_is_nested(type) || type->id != incoming->id) {
        return bg_type_reads_as(incoming, type) ? BERGY_OK
                                                : bg_schema_editor_promote(editor, field, incoming);
    }
    if (type->id == BG_STRUCT) {
        return unite_structs(editor, field, incoming, ignore_case);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        BG_TRY(unite_field(editor, &type->fields[i], &incoming->fields[i], ignore_case));
    }
    return BERGY_OK;
}

bergy_status bg_schema_editor_union(bg_schema_editor *editor, const bg_type *incoming, bool ignore_case) {
    return unite_structs(editor, &editor->schema.root, incoming, ignore_case);
}

static void make_all_optional(bergy_field *field) {
    field->required = false;
    for (size_t i = field->type->id == BG_MAP; i < field->type->field_count; i++) {
        make_all_optional((bergy_field *)&field->type->fields[i]);
    }
}

static bergy_status convert(bg_schema_editor *editor, const bg_arrow_field *incoming, bergy_field *field) {
    const bg_arrow_field wrapper = {"", .type = BG_ARROW_STRUCT, .children = (bg_arrow_field *)incoming,
                                    .child_count = 1};
    const bg_type *columns;
    BG_TRY(bg_metadata_columns_from_arrow(editor->table, &wrapper, &editor->arena, &columns, editor->error));
    *field = columns->fields[0];
    make_all_optional(field);
    return BERGY_OK;
}

static bergy_status merge_field(bg_schema_editor *editor, const bergy_field *field,
                                const bg_arrow_field *incoming, bool drops_missing);

static bergy_status merge_struct(bg_schema_editor *editor, const bergy_field *parent,
                                 const bg_arrow_field *incoming, bool drops_missing) {
    for (size_t i = parent->type->field_count; i > 0; i--) {
        const bergy_field *field = &parent->type->fields[i - 1];
        if (bg_arrow_field_has_child(incoming, field->name)) {
            continue;
        }
        if (drops_missing) {
            BG_TRY(bg_schema_editor_drop(editor, field));
        } else if (field->required && !field->write_default) {
            bergy_field *changed;
            BG_TRY(bg_schema_editor_unlock(editor, field, &changed));
            changed->required = false;
        }
    }

    for (const bg_arrow_field *child = incoming->children; child < incoming->children + incoming->child_count;
         child++) {
        const bergy_field *field = bg_type_field_named(parent->type, child->name);
        bergy_field added;
        BG_TRY(field ? merge_field(editor, field, child, drops_missing) : convert(editor, child, &added));
        BG_TRY(field ? BERGY_OK : bg_schema_editor_add(editor, parent, added));
    }
    return BERGY_OK;
}

static bergy_status merge_leaf(bg_schema_editor *editor, const bergy_field *field,
                               const bg_arrow_field *incoming) {
    bg_arrow_field current;
    bergy_field wanted;
    BG_TRY(bg_field_to_arrow(field, &editor->arena, &current, editor->error));
    const bool casts = bg_cast_find(incoming, &current) != NULL;
    const bergy_status status = convert(editor, incoming, &wanted);
    if (status != BERGY_OK) {
        return casts && status != BERGY_NO_MEMORY ? BERGY_OK : status;
    }
    const bool widens = field->type->id != BG_DATE && bg_type_reads_as(field->type, wanted.type);
    return casts && !widens ? BERGY_OK : bg_schema_editor_promote(editor, field, wanted.type);
}

static bergy_status merge_field(bg_schema_editor *editor, const bergy_field *field,
                                const bg_arrow_field *incoming, bool drops_missing) {
    bg_arrow_field plain = *incoming;
    while (plain.type == BG_ARROW_DICTIONARY || plain.type == BG_ARROW_RUN_END) {
        plain = plain.children[1];
    }
    plain.name = field->name;
    const bg_type *type = field->type;
    /* Libraries that have no maps give lists of keys and values. */
    if (type->id == BG_MAP && plain.type == BG_ARROW_LIST && plain.children->child_count == 2) {
        plain = *plain.children;
        plain.type = BG_ARROW_MAP;
    }

    if (plain.type == BG_ARROW_NULL || type->id == BG_VARIANT) {
        return BERGY_OK;
    }
    if (type->id == BG_STRUCT && plain.type == BG_ARROW_STRUCT) {
        return merge_struct(editor, field, &plain, drops_missing);
    }
    if ((type->id == BG_LIST && plain.type == BG_ARROW_LIST) ||
        (type->id == BG_MAP && plain.type == BG_ARROW_MAP)) {
        const size_t last = type->field_count - 1;
        return merge_field(editor, &type->fields[last], &plain.children[last], drops_missing);
    }
    return merge_leaf(editor, field, &plain);
}

bergy_status bg_schema_editor_merge(bg_schema_editor *editor, const bg_arrow_field *incoming,
                                    bool drops_missing) {
    if (incoming->type != BG_ARROW_STRUCT) {
        return BG_FAIL(editor->error, BERGY_INVALID_ARGUMENT, "an Arrow schema must be a struct of columns");
    }
    return merge_struct(editor, &editor->schema.root, incoming, drops_missing);
}
