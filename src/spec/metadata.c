#include "spec/metadata.h"

bergy_status bg_metadata_draft(bergy_metadata *base, bergy_metadata **draft, bergy_error *error) {
    bergy_metadata *view = bg_calloc(1, sizeof *view);
    BG_TRY_ALLOC(view, error);
    if (base) {
        /* Other threads may be counting references, so the copy starts after that. */
        const size_t start = offsetof(bergy_metadata, format_version);
        memcpy((uint8_t *)view + start, (const uint8_t *)base + start, sizeof *view - start);
    }
    view->references = 1;
    view->base = bg_metadata_retain(base);
    *draft = view;
    return BERGY_OK;
}

void bergy_metadata_free(bergy_metadata *metadata) {
    while (metadata && bg_references_drop(&metadata->references)) {
        bergy_metadata *base = metadata->base;
        bg_arena_release(&metadata->arena);
        bg_free(metadata);
        metadata = base;
    }
}

const bg_schema *bg_metadata_find_schema(const bergy_metadata *metadata, int32_t id) {
    for (size_t i = 0; i < metadata->schema_count; i++) {
        if (metadata->schemas[i].id == id) {
            return &metadata->schemas[i];
        }
    }
    return NULL;
}

const bg_partition_spec *bg_metadata_find_spec(const bergy_metadata *metadata, int32_t id) {
    for (size_t i = 0; i < metadata->spec_count; i++) {
        if (metadata->specs[i].id == id) {
            return &metadata->specs[i];
        }
    }
    return NULL;
}

const bg_snapshot *bg_metadata_find_snapshot(const bergy_metadata *metadata, int64_t id) {
    /* The newest come last, and are asked for most. */
    for (size_t i = metadata->snapshot_count; i > 0; i--) {
        if (metadata->snapshots[i - 1].id == id) {
            return &metadata->snapshots[i - 1];
        }
    }
    return NULL;
}

const bg_snapshot *bg_metadata_parent(const bergy_metadata *metadata, const bg_snapshot *snapshot) {
    if (!snapshot->has_parent) {
        return NULL;
    }
    /* It is mostly the one before, which keeps a walk through the history linear. */
    const bool is_adjacent = snapshot > metadata->snapshots && snapshot[-1].id == snapshot->parent_id;
    return is_adjacent ? snapshot - 1 : bg_metadata_find_snapshot(metadata, snapshot->parent_id);
}

const bg_ref *bg_metadata_find_ref(const bergy_metadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->ref_count; i++) {
        if (strcmp(metadata->refs[i].name, name) == 0) {
            return &metadata->refs[i];
        }
    }
    return NULL;
}

const bg_snapshot *bg_metadata_head(const bergy_metadata *metadata, const char *ref_name) {
    const bg_ref *ref = bg_metadata_find_ref(metadata, ref_name);
    return ref ? bg_metadata_find_snapshot(metadata, ref->snapshot_id) : NULL;
}

bool bg_metadata_has_logged(const bergy_metadata *metadata, const char *file) {
    for (size_t i = 0; i < metadata->metadata_log_count; i++) {
        if (strcmp(metadata->metadata_log[i].file, file) == 0) {
            return true;
        }
    }
    return false;
}

bool bg_metadata_follows(const bergy_metadata *metadata, const bergy_metadata *earlier) {
    return metadata->metadata_log_count > 0 &&
           strcmp(metadata->metadata_log[metadata->metadata_log_count - 1].file, earlier->file) == 0;
}

bool bg_snapshot_is(const bg_snapshot *snapshot, const char *operation) {
    const char *own = bergy_properties_get(&snapshot->summary, BG_SUMMARY_OPERATION);
    return own && strcmp(own, operation) == 0;
}
