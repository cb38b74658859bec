/* The public view of metadata and fields. */
#include "spec/metadata.h"

#include "base/sized.h"
#include "spec/arrow_schema.h"
#include "spec/term.h"

bergy_status bergy_metadata_to_json(const bergy_metadata *metadata, char **json, bergy_error *error) {
    bg_buffer out = {0};
    bg_metadata_put_json(&out, metadata);
    *json = bg_buffer_detach(&out);
    BG_TRY_ALLOC(*json, error);
    return BERGY_OK;
}

const char *bergy_metadata_file(const bergy_metadata *metadata) {
    return metadata->file;
}

const char *bergy_metadata_location(const bergy_metadata *metadata) {
    return metadata->location;
}

const char *bergy_metadata_uuid(const bergy_metadata *metadata) {
    return metadata->uuid;
}

int bergy_metadata_format_version(const bergy_metadata *metadata) {
    return metadata->format_version;
}

const bergy_properties *bergy_metadata_properties(const bergy_metadata *metadata) {
    return &metadata->properties;
}

const bergy_field *bergy_metadata_schema(const bergy_metadata *metadata) {
    return &metadata->schema->root;
}

int32_t bergy_field_id(const bergy_field *field) {
    return field->id;
}

const char *bergy_field_name(const bergy_field *field) {
    return field->name;
}

bool bergy_field_is_required(const bergy_field *field) {
    return field->required;
}

const char *bergy_field_doc(const bergy_field *field) {
    return field->doc;
}

bergy_status bergy_field_describe_type(const bergy_field *field, char **text, bergy_error *error) {
    bg_buffer name = {0};
    bg_type_append_name(&name, field->type);
    *text = bg_buffer_detach(&name);
    BG_TRY_ALLOC(*text, error);
    return BERGY_OK;
}

size_t bergy_field_child_count(const bergy_field *field) {
    return field->type->field_count;
}

const bergy_field *bergy_field_child_at(const bergy_field *field, size_t index) {
    return index < field->type->field_count ? &field->type->fields[index] : NULL;
}

bergy_status bergy_field_to_arrow(const bergy_field *field, struct ArrowSchema *schema, bergy_error *error) {
    bg_arena arena = {0};
    bg_arrow_field arrow;
    bergy_status status = bg_field_to_arrow(field, &arena, &arrow, error);
    if (status == BERGY_OK) {
        status = bg_arrow_field_export(&arrow, schema, error);
    }
    bg_arena_release(&arena);
    return status;
}

bergy_status bergy_schema_to_arrow(const char *schema_json, struct ArrowSchema *schema, bergy_error *error) {
    bg_arena arena = {0};
    bg_schema parsed;
    bergy_status status = bg_schema_parse(schema_json, &arena, &parsed, error);
    if (status == BERGY_OK) {
        status = bergy_field_to_arrow(&parsed.root, schema, error);
    }
    bg_arena_release(&arena);
    return status;
}

bergy_status bergy_schema_from_arrow(const struct ArrowSchema *schema, char **schema_json,
                                     bergy_error *error) {
    return bergy_schema_from_arrow_in_version(schema, BG_DEFAULT_FORMAT_VERSION, schema_json, error);
}

bergy_status bergy_schema_from_arrow_in_version(const struct ArrowSchema *schema, int format_version,
                                                char **schema_json, bergy_error *error) {
    bg_arena arena = {0};
    bg_schema imported;
    bergy_status status = bg_schema_import(schema, bg_kept_types(format_version), &arena, &imported, error);
    if (status == BERGY_OK) {
        status = bg_schema_to_text(&imported, schema_json, error);
    }
    bg_arena_release(&arena);
    return status;
}

bergy_status bergy_metadata_partition_terms(const bergy_metadata *metadata, bergy_names **terms,
                                            bergy_error *error) {
    BG_TRY(bg_names_create(terms, error));
    for (size_t i = 0; i < metadata->spec->field_count; i++) {
        const bg_partition_field *field = &metadata->spec->fields[i];
        bg_buffer term = {0};
        bg_term_append(&term, metadata->schema->root.type, field->source_id, &field->transform);
        if (!bg_names_add_buffer(*terms, &term)) {
            return bg_names_finish(BG_FAIL_MEMORY(error), terms);
        }
    }
    return BERGY_OK;
}

bergy_status bergy_metadata_sort_terms(const bergy_metadata *metadata, bergy_names **terms,
                                       bergy_error *error) {
    BG_TRY(bg_names_create(terms, error));
    for (size_t i = 0; i < metadata->sort_order->field_count; i++) {
        const bg_sort_field *field = &metadata->sort_order->fields[i];
        bg_buffer term = {0};
        bg_term_append(&term, metadata->schema->root.type, field->source_id, &field->transform);
        bg_buffer_append_format(&term, " %s nulls %s", field->is_descending ? "desc" : "asc",
                                field->nulls_last ? "last" : "first");
        if (!bg_names_add_buffer(*terms, &term)) {
            return bg_names_finish(BG_FAIL_MEMORY(error), terms);
        }
    }
    return BERGY_OK;
}

bool bg_snapshot_describe(const bg_snapshot *snapshot, bergy_snapshot_info *info) {
    if (!snapshot) {
        return false;
    }
    const bergy_snapshot_info full = {
        .snapshot_id = snapshot->id,
        .has_parent = snapshot->has_parent,
        .parent_snapshot_id = snapshot->parent_id,
        .sequence_number = snapshot->sequence_number,
        .timestamp_ms = snapshot->timestamp_ms,
        .operation = bergy_properties_get(&snapshot->summary, BG_SUMMARY_OPERATION),
        .summary = &snapshot->summary,
    };
    bg_sized_write(info, &full, sizeof full);
    return true;
}

bool bergy_metadata_current_snapshot(const bergy_metadata *metadata, bergy_snapshot_info *info) {
    return bg_snapshot_describe(bg_metadata_head(metadata, BG_MAIN_BRANCH), info);
}

bool bergy_metadata_snapshot_at(const bergy_metadata *metadata, size_t index, bergy_snapshot_info *info) {
    return bg_snapshot_describe(index < metadata->snapshot_count ? &metadata->snapshots[index] : NULL, info);
}

bool bergy_metadata_ref_at(const bergy_metadata *metadata, size_t index, bergy_ref_info *info) {
    if (index >= metadata->ref_count) {
        return false;
    }
    const bg_ref *ref = &metadata->refs[index];
    const bergy_ref_info full = {.name = ref->name,
                                 .is_tag = ref->is_tag,
                                 .snapshot_id = ref->snapshot_id,
                                 .max_ref_age_ms = ref->max_ref_age_ms,
                                 .max_snapshot_age_ms = ref->max_snapshot_age_ms,
                                 .min_snapshots_to_keep = ref->min_snapshots_to_keep};
    bg_sized_write(info, &full, sizeof full);
    return true;
}
