#include "spec/statistics_files.h"

#include "base/text.h"
#include "spec/metadata_keys.h"

static bergy_status check_size(const bg_json *file, const char *key, bergy_error *error) {
    int64_t size;
    BG_TRY(bg_json_get_int64(file, key, BG_REQUIRED, &size, error));
    return size >= 0 ? BERGY_OK : BG_FAIL(error, BERGY_CORRUPT, "%s is negative", key);
}

static bergy_status check_blob(const bg_json *blob, bergy_error *error) {
    const bg_json *member;
    int64_t number;
    BG_TRY(bg_json_get(blob, "type", BG_JSON_STRING, BG_REQUIRED, &member, error));
    BG_TRY(bg_json_get_int64(blob, KEY_SNAPSHOT_ID, BG_REQUIRED, &number, error));
    BG_TRY(bg_json_get_int64(blob, KEY_SEQUENCE_NUMBER, BG_REQUIRED, &number, error));
    BG_TRY(bg_json_get(blob, "fields", BG_JSON_ARRAY, BG_REQUIRED, &member, error));
    for (const bg_json *id = member->first; id; id = id->next) {
        if (id->kind != BG_JSON_NUMBER || !bg_json_to_int64(id, &number) || number != (int32_t)number) {
            return BG_FAIL(error, BERGY_CORRUPT, "the fields of a blob must be field ids");
        }
    }

    member = bg_json_empty();
    BG_TRY(bg_json_get(blob, KEY_PROPERTIES, BG_JSON_OBJECT, BG_OPTIONAL, &member, error));
    for (const bg_json *property = member->first; property; property = property->next) {
        if (property->kind != BG_JSON_STRING) {
            return BG_FAIL(error, BERGY_CORRUPT, "the property %s of a blob must be text", property->key);
        }
    }
    return BERGY_OK;
}

bergy_status bg_statistics_file_check(const bg_json *file, int64_t *snapshot_id, bergy_error *error) {
    const bg_json *member;
    BG_TRY(bg_json_get_int64(file, KEY_SNAPSHOT_ID, BG_REQUIRED, snapshot_id, error));
    BG_TRY(bg_json_get(file, KEY_STATISTICS_PATH, BG_JSON_STRING, BG_REQUIRED, &member, error));
    BG_TRY(check_size(file, "file-size-in-bytes", error));
    BG_TRY(check_size(file, "file-footer-size-in-bytes", error));
    BG_TRY(bg_json_get(file, "blob-metadata", BG_JSON_ARRAY, BG_REQUIRED, &member, error));
    for (const bg_json *blob = member->first; blob; blob = blob->next) {
        BG_TRY(check_blob(blob, error));
    }
    return BERGY_OK;
}

static bergy_status parse_members(const bergy_metadata *table, bg_arena *arena, const bg_json **root,
                                  bergy_error *error) {
    const char *object = bg_arena_format(arena, "{%s}", table->other_members ? table->other_members : "");
    BG_TRY_ALLOC(object, error);
    return bg_json_parse(bg_bytes_of_text(object), arena, root, error);
}

static const bg_json *first_of(const bg_json *root, const char *key) {
    const bg_json *list = bg_json_member(root, key);
    return list ? list->first : NULL;
}

static bool read_snapshot_id(const bg_json *file, int64_t *id) {
    return bg_json_get_int64(file, KEY_SNAPSHOT_ID, BG_REQUIRED, id, NULL) == BERGY_OK;
}

static const bg_json *find_file(const bg_json *root, int64_t snapshot_id) {
    const bg_json *file = first_of(root, KEY_STATISTICS);
    for (int64_t id; file && !(read_snapshot_id(file, &id) && id == snapshot_id);) {
        file = file->next;
    }
    return file;
}

bergy_status bg_metadata_find_statistics(const bergy_metadata *table, int64_t snapshot_id, bg_arena *arena,
                                         const bg_json **file, bergy_error *error) {
    const bg_json *root;
    BG_TRY(parse_members(table, arena, &root, error));
    *file = find_file(root, snapshot_id);
    return BERGY_OK;
}

typedef struct rewriting {
    bergy_metadata *draft;
    bg_snapshot_test *is_removed;
    const void *context;
    bool spares_partition_statistics;
    const bg_json *added;
    bergy_error *error;
    bg_buffer out;
} rewriting;

static bergy_status put_file(rewriting *state, const bg_json *file) {
    bergy_metadata *draft = state->draft;
    bg_json_put_tree(&state->out, NULL, file);
    return bg_json_get_text(file, KEY_STATISTICS_PATH, BG_REQUIRED, &draft->arena,
                            &draft->statistics_files[draft->statistics_file_count++], state->error);
}

static bergy_status put_list(rewriting *state, const bg_json *root, const char *key, bool is_spared,
                             const bg_json *added) {
    bg_json_open(&state->out, key, '[');
    for (const bg_json *file = first_of(root, key); file; file = file->next) {
        int64_t id;
        BG_TRY(bg_json_get_int64(file, KEY_SNAPSHOT_ID, BG_REQUIRED, &id, state->error));
        BG_TRY(is_spared || !state->is_removed(state->context, id) ? put_file(state, file) : BERGY_OK);
    }
    BG_TRY(added ? put_file(state, added) : BERGY_OK);
    bg_json_close(&state->out, ']');
    return BERGY_OK;
}

static bergy_status rewrite(rewriting *state) {
    bergy_metadata *draft = state->draft;
    const bg_json *root;
    BG_TRY(parse_members(draft, &draft->arena, &root, state->error));
    draft->statistics_files = BG_NEW(&draft->arena, const char *, draft->statistics_file_count + 1);
    draft->statistics_file_count = 0;
    BG_TRY_ALLOC(draft->statistics_files, state->error);

    for (const bg_json *member = root->first; member; member = member->next) {
        if (!bg_text_equal(member->key, KEY_STATISTICS) &&
            !bg_text_equal(member->key, KEY_PARTITION_STATISTICS)) {
            bg_json_put_tree(&state->out, member->key, member);
        }
    }
    bergy_status status = put_list(state, root, KEY_STATISTICS, false, state->added);
    if (status == BERGY_OK) {
        status = put_list(state, root, KEY_PARTITION_STATISTICS, state->spares_partition_statistics, NULL);
    }
    draft->other_members = bg_buffer_move_to_arena(&state->out, &draft->arena);
    return status == BERGY_OK && !draft->other_members ? BG_FAIL_MEMORY(state->error) : status;
}

static bool is_that_snapshot(const void *context, int64_t snapshot_id) {
    return *(const int64_t *)context == snapshot_id;
}

bergy_status bg_metadata_set_statistics(bergy_metadata *draft, int64_t snapshot_id, const bg_json *file,
                                        bergy_error *error) {
    return rewrite(&(rewriting){draft, is_that_snapshot, &snapshot_id, true, file, error});
}

bergy_status bg_metadata_remove_statistics(bergy_metadata *draft, bg_snapshot_test *is_removed,
                                           const void *context, bergy_error *error) {
    return draft->statistics_file_count > 0
               ? rewrite(&(rewriting){draft, is_removed, context, .error = error})
               : BERGY_OK;
}

bool bg_draft_visit_statistics(const bergy_metadata *base, const bergy_metadata *draft,
                               bg_statistics_visitor *visit, void *context) {
    if (base->other_members == draft->other_members) {
        return true;
    }
    bg_arena arena = {0};
    const bg_json *before = NULL;
    const bg_json *after = NULL;
    bool goes_on = parse_members(base, &arena, &before, NULL) == BERGY_OK &&
                   parse_members(draft, &arena, &after, NULL) == BERGY_OK;

    int64_t id;
    for (const bg_json *file = first_of(after, KEY_STATISTICS); goes_on && file; file = file->next) {
        if (read_snapshot_id(file, &id)) {
            const bg_json *old = find_file(before, id);
            goes_on = (old && bg_bytes_equal(old->text, file->text)) || visit(context, id, file);
        }
    }
    for (const bg_json *file = first_of(before, KEY_STATISTICS); goes_on && file; file = file->next) {
        if (read_snapshot_id(file, &id) && !find_file(after, id)) {
            const bool has_expired =
                bg_metadata_find_snapshot(base, id) && !bg_metadata_find_snapshot(draft, id);
            goes_on = has_expired || visit(context, id, NULL);
        }
    }
    bg_arena_release(&arena);
    return goes_on;
}
