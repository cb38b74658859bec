/* The read plan has found that the file can be read. These checks are stricter, since a scan forgives what
 * old writers did, and would take a column that is misnamed for one that is missing. */
#include "change/adopt/adoption.h"

#include "column/import.h"
#include "column/stream.h"
#include "spec/arrow_schema.h"

#define FAIL_IN_COLUMN(stored, error, ...)                                                                   \
    (bg_error_set((error), BERGY_INVALID_DATA, __VA_ARGS__), bg_stored_field_blame((stored), (error)),       \
     BERGY_INVALID_DATA)

static bergy_status check_type(const bg_adoption *adoption, const bg_output_node *leaf, bergy_error *error) {
    const bg_arrow_field stored = bg_stored_leaf_type(leaf->stored);
    const bg_arrow_field *wanted = leaf->arrow;
    char stored_name[BG_ARROW_TYPE_NAME_SIZE];
    char wanted_name[BG_TYPE_NAME_SIZE];
    if ((bg_arrow_field_is_temporal(&stored) || bg_arrow_field_is_temporal(wanted)) &&
        stored.type != wanted->type) {
        return FAIL_IN_COLUMN(leaf->stored, error, "the file has %s, but the table has %s",
                              bg_arrow_field_type_name(&stored, stored_name),
                              bg_type_name(leaf->type, wanted_name));
    }
    if (!stored.zone != !wanted->zone && leaf->stored->element->type != BG_PARQUET_INT96) {
        return FAIL_IN_COLUMN(leaf->stored, error, "the file has timestamps %s a zone, but the table has %s",
                              stored.zone ? "with" : "without", bg_type_name(leaf->type, wanted_name));
    }
    if (stored.type != BG_ARROW_UINT || stored.width < wanted->width) {
        return BERGY_OK;
    }

    /* A bound that does not fit the table's type counts as absent. */
    const bg_footer_summary known = bg_summarise_column(adoption, leaf);
    if (leaf->stored->repetition > 0 ||
        (!known.has_bounds && known.null_count != adoption->file->record_count)) {
        return FAIL_IN_COLUMN(
            leaf->stored, error, "the file has %s, and no statistics that show it to fit %s",
            bg_arrow_field_type_name(&stored, stored_name), bg_type_name(leaf->type, wanted_name));
    }
    return BERGY_OK;
}

/* Whether the table has, or ever had, a field of this id and name. */
static bool was_ever_named(const bergy_metadata *table, int32_t id, const char *name) {
    for (size_t i = table->schema_count; i-- > 0;) {
        const bergy_field *field = bg_type_find_field(table->schemas[i].root.type, id);
        if (field && strcmp(field->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether the table's own files give the field this name, which is made fit for Avro. */
static bool is_stored_as(const bg_write_settings *settings, int32_t id, const char *name) {
    for (size_t i = 0; i < settings->layout.leaf_count; i++) {
        const bg_parquet_leaf *leaf = &settings->layout.leaves[i];
        const bg_type *type = settings->request.schema;
        for (size_t step = 0; step < leaf->step_count && type->field_count > 0; step++) {
            const bergy_field *field = &type->fields[leaf->steps[step].child];
            if (field->id == id) {
                return strcmp(leaf->steps[step].name, name) == 0;
            }
            type = field->type;
        }
    }
    return false;
}

/* The place of a field in a struct, or else the number of fields. It is mostly at `guess`. */
static size_t place_of_field(const bg_type *type, int32_t id, size_t guess) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[(guess + i) % type->field_count].id == id) {
            return (guess + i) % type->field_count;
        }
    }
    return type->field_count;
}

static bergy_status fail_as_unknown(const bg_type *parent, const bg_stored_field *stored,
                                    bergy_error *error) {
    for (size_t i = 0; i < parent->field_count; i++) {
        if (strcmp(parent->fields[i].name, stored->name) != 0) {
            continue;
        }
        return stored->has_field_id
                   ? FAIL_IN_COLUMN(stored, error, "the file gives it field id %d, but the table gives it %d",
                                    (int)stored->element->field_id, (int)parent->fields[i].id)
                   : FAIL_IN_COLUMN(stored, error,
                                    "the table's name mapping lacks it (schema.name-mapping.default)");
    }
    return FAIL_IN_COLUMN(stored, error, "the file has it, but the table does not");
}

/* Sets `*node` to what a struct's child is read as, or to NULL for a column that the table has dropped. */
static bergy_status match_field(const bg_adoption *adoption, const bg_output_node *parent, size_t index,
                                const bg_name_mapping *mapping, const bg_output_node **node,
                                bergy_error *error) {
    const bg_stored_field *stored = &parent->stored->children[index];
    const bool is_mapped = mapping && mapping->has_field_id;
    if (!stored->has_field_id && !is_mapped) {
        return fail_as_unknown(parent->type, stored, error);
    }

    const int32_t id = stored->has_field_id ? stored->element->field_id : mapping->field_id;
    const size_t place = place_of_field(parent->type, id, index);
    const bool keeps_name =
        place < parent->type->field_count && strcmp(parent->type->fields[place].name, stored->name) == 0;
    if (!stored->has_field_id && !keeps_name && bg_type_field_named(parent->type, stored->name)) {
        return FAIL_IN_COLUMN(stored, error,
                              "the table's name mapping keeps that name for another column, field %d; load "
                              "the file instead",
                              (int)id);
    }

    const bool is_present = place < parent->type->field_count;
    const bool agrees = (is_mapped && mapping->field_id == id) ||
                        is_stored_as(&adoption->adopter->settings, id, stored->name) ||
                        was_ever_named(adoption->adopter->table, id, stored->name);
    if (!agrees || (!is_present && bg_type_find_field(adoption->plan.root.type, id))) {
        return fail_as_unknown(parent->type, stored, error);
    }
    *node = is_present ? &parent->children[place] : NULL;
    return *node && (*node)->stored && (*node)->stored != stored
               ? FAIL_IN_COLUMN(stored, error, "the file has it more than once")
               : BERGY_OK;
}

static bergy_status check_item_id(const bg_stored_field *stored, const bergy_field *field,
                                  bergy_error *error) {
    return stored->has_field_id && stored->element->field_id != field->id
               ? FAIL_IN_COLUMN(stored, error, "the file gives it field id %d, but the table gives it %d",
                                (int)stored->element->field_id, (int)field->id)
               : BERGY_OK;
}

static bergy_status check_node(const bg_adoption *adoption, const bg_output_node *node,
                               const bg_name_mapping *mapping, bergy_error *error) {
    if (!node || !node->stored || !node->type) {
        return BERGY_OK;
    }
    if (node->stored->kind == BG_STORED_LEAF) {
        return check_type(adoption, node, error);
    }

    const bool is_struct = node->stored->kind == BG_STORED_STRUCT;
    for (size_t i = 0; i < node->stored->child_count; i++) {
        const bg_stored_field *stored = &node->stored->children[i];
        /* Java uses the name mapping only for a file that has no ids at all. */
        if (adoption->parquet.schema.has_field_ids && !stored->has_field_id) {
            return FAIL_IN_COLUMN(stored, error, "it has no field id, but other columns of the file do");
        }

        const bg_name_mapping *own =
            bg_name_mapping_find(mapping, is_struct ? stored->name : node->type->fields[i].name);
        const bg_output_node *child = is_struct ? NULL : &node->children[i];
        BG_TRY(is_struct ? match_field(adoption, node, i, own, &child, error)
                         : check_item_id(stored, &node->type->fields[i], error));
        BG_TRY(check_node(adoption, child, own, error));
    }
    return BERGY_OK;
}

/* Whether the footer leaves it open that a required field, at or under the node, has a null. */
static bool may_hide_nulls(const bg_adoption *adoption, const bg_output_node *node) {
    if (!node->stored) {
        return false;
    }
    if (!node->arrow->nullable && node->stored->is_optional) {
        const bool is_counted = node->stored->kind == BG_STORED_LEAF && node->stored->repetition == 0;
        if (!is_counted || bg_summarise_column(adoption, node).null_count != 0) {
            return true;
        }
    }
    for (size_t i = 0; node->type && i < node->type->field_count; i++) {
        if (may_hide_nulls(adoption, &node->children[i])) {
            return true;
        }
    }
    return false;
}

/* Import refuses a null in a required field, as it does for rows that are written. */
static bergy_status import_batch(void *context, bg_column *batch, bergy_error *error) {
    const bg_import_plan *plan = context;
    struct ArrowArray array;
    bg_foreign *foreign = NULL;
    BG_TRY(bg_column_export(batch, &array, error));
    BG_TRY(bg_foreign_adopt(plan->source, &array, &foreign, error));

    bg_column rows = {0};
    const bergy_status status = bg_import_rows(plan, foreign, 0, (size_t)foreign->array.length, &rows, error);
    bg_column_release(&rows);
    bg_block_release(&foreign->block);
    return status;
}

static bergy_status read_for_nulls(const bg_adoption *adoption, const bergy_field *column,
                                   bergy_error *error) {
    const bg_type projection = {BG_STRUCT, .fields = column, .field_count = 1};
    bg_arrow_field lenient;
    bg_arrow_field strict;
    bg_import_plan plan;
    BG_TRY(bg_struct_to_arrow(&projection, adoption->arena, &lenient, error));
    BG_TRY(bg_struct_to_arrow(&projection, adoption->arena, &strict, error));
    bg_arrow_field_make_nullable(lenient.children);
    BG_TRY(bg_import_plan_create(&lenient, &strict, adoption->arena, &plan, error));
    return bg_adopt_read(adoption, &projection, &lenient, import_batch, &plan, error);
}

bergy_status bg_adopt_check_columns(const bg_adoption *adoption, bergy_error *error) {
    const bg_output_node *root = &adoption->plan.root;
    BG_TRY(check_node(adoption, root, adoption->adopter->name_mapping, error));
    for (size_t i = 0; i < root->type->field_count; i++) {
        if (may_hide_nulls(adoption, &root->children[i])) {
            BG_TRY(read_for_nulls(adoption, &root->type->fields[i], error));
        }
    }
    return BERGY_OK;
}
