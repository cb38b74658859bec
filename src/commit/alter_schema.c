/* Staging a new schema. It is worked out once, since files staged after it depend on its field ids. */
#include "commit/alter.h"

#include "commit/transaction.h"
#include "spec/metadata_update.h"
#include "spec/schema_edit.h"

typedef struct schema_update {
    bg_operation operation;
    const char *json;
    int32_t last_column_id;
    bool joins_twin;
    bool is_staged;
    /* What it was worked out from. */
    int32_t base_schema_id;
    int32_t base_last_column_id;
} schema_update;

static bergy_status apply_schema(bg_operation *operation, bergy_transaction *transaction,
                                 bergy_metadata *draft, bergy_error *error) {
    schema_update *update = (schema_update *)operation;
    bg_schema schema;
    BG_TRY(bg_schema_parse(update->json, &draft->arena, &schema, error));
    if (draft->schema->id == update->base_schema_id && draft->last_column_id == update->base_last_column_id) {
        const bergy_status status = bg_metadata_set_schema(draft, &schema, update->last_column_id, error);
        if (status == BERGY_INVALID_ARGUMENT && update->is_staged) {
            return BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed %s meanwhile: %s",
                           transaction->table->name, error ? error->message : "");
        }
        update->is_staged = true;
        return status;
    }

    bool is_twin;
    BG_TRY(bg_schema_compare(&schema, draft->schema, &is_twin, error));
    return is_twin && update->joins_twin
               ? BERGY_OK
               : BG_FAIL(error, BERGY_COMMIT_CONFLICT, "another writer changed the schema of %s meanwhile",
                         transaction->table->name);
}

static bergy_status stage(bergy_transaction *transaction, const bg_schema_editor *editor, bool joins_twin) {
    const bergy_metadata *table = editor->table;
    bool is_same;
    BG_TRY(bg_transaction_check_open(transaction, editor->error));
    BG_TRY(bg_schema_compare(&editor->schema, table->schema, &is_same, editor->error));
    if (is_same) {
        return BERGY_OK;
    }

    bg_buffer text = {0};
    bg_schema_put_json(&text, NULL, &editor->schema);
    const char *json = bg_buffer_move_to_arena(&text, &transaction->arena);
    schema_update *update = BG_NEW(&transaction->arena, schema_update, 1);
    BG_TRY_ALLOC(json && update, editor->error);
    *update = (schema_update){{apply_schema},       json,  editor->last_column_id,
                              joins_twin,           false, table->schema->id,
                              table->last_column_id};
    return bg_transaction_stage(transaction, &update->operation, editor->error);
}

bergy_status bergy_transaction_update_schema(bergy_transaction *transaction,
                                             const bergy_schema_change *changes, size_t change_count,
                                             bergy_error *error) {
    bg_schema_editor editor;
    bergy_status status;
    BG_TRY_OR_DONE(bg_schema_editor_begin(&editor, transaction->current, error));
    BG_TRY_OR_DONE(bg_schema_editor_apply(&editor, changes, change_count));
    BG_TRY_OR_DONE(stage(transaction, &editor, false));
done:
    bg_arena_release(&editor.arena);
    return status;
}

bergy_status bg_transaction_merge_schema(bergy_transaction *transaction, const bg_arrow_field *incoming,
                                         bool drops_missing, bergy_error *error) {
    bg_schema_editor editor;
    bergy_status status;
    BG_TRY_OR_DONE(bg_schema_editor_begin(&editor, transaction->current, error));
    BG_TRY_OR_DONE(bg_schema_editor_merge(&editor, incoming, drops_missing));
    BG_TRY_OR_DONE(stage(transaction, &editor, true));
done:
    bg_arena_release(&editor.arena);
    return status;
}
