/* Staging new properties, partition specs and sort orders. */
#include <bergy/alter.h>

#include "base/sized.h"
#include "commit/settings.h"
#include "commit/transaction.h"
#include "spec/metadata_update.h"

typedef struct property_update {
    bg_operation operation;
    bergy_properties updates;
    const char **removals;
    size_t removal_count;
} property_update;

typedef struct spec_update {
    bg_operation operation;
    bergy_spec_change *changes;
    size_t change_count;
    /* What the changes were made for. Files staged after them depend on the ids that come out. */
    size_t spec_count;
    int32_t spec_id;
    int32_t schema_id;
} spec_update;

typedef struct order_update {
    bg_operation operation;
    const char *json;
    int32_t id; /* once staged; files staged after it claim this order */
} order_update;

static bergy_status apply_properties(bg_operation *operation, bergy_transaction *transaction,
                                     bergy_metadata *draft, bergy_error *error) {
    (void)transaction;
    const property_update *update = (property_update *)operation;
    return bg_metadata_update_properties(draft, &update->updates, update->removals, update->removal_count,
                                         error);
}

bergy_status bergy_transaction_update_properties(bergy_transaction *transaction,
                                                 const bergy_properties *updates, const char *const *removals,
                                                 size_t removal_count, bergy_error *error) {
    BG_TRY(bg_commit_check_properties(updates, error));
    bg_arena *arena = &transaction->arena;
    property_update *update = BG_NEW(arena, property_update, 1);
    BG_TRY_ALLOC(update, error);
    *update =
        (property_update){{apply_properties}, {0}, BG_NEW(arena, const char *, removal_count), removal_count};
    BG_TRY_ALLOC(update->removals && bg_properties_set_all(&update->updates, arena, updates), error);
    for (size_t i = 0; i < removal_count; i++) {
        update->removals[i] = bg_arena_text(arena, removals[i]);
        BG_TRY_ALLOC(update->removals[i], error);
    }
    return bg_transaction_stage(transaction, &update->operation, error);
}

static bergy_status apply_spec(bg_operation *operation, bergy_transaction *transaction, bergy_metadata *draft,
                               bergy_error *error) {
    const spec_update *update = (spec_update *)operation;
    if (draft->spec_count != update->spec_count || draft->spec->id != update->spec_id ||
        draft->schema->id != update->schema_id) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer changed the schema or partition spec of %s meanwhile",
                       transaction->table->name);
    }
    return bg_metadata_update_spec(draft, update->changes, update->change_count, error);
}

static bool keep_text(const char **text, bg_arena *arena) {
    if (!*text) {
        return true;
    }
    *text = bg_arena_text(arena, *text);
    return *text;
}

bergy_status bergy_transaction_update_spec(bergy_transaction *transaction, const bergy_spec_change *changes,
                                           size_t change_count, bergy_error *error) {
    BG_TRY(bg_sized_check_array(changes, change_count, "bergy_spec_change", error));
    bg_arena *arena = &transaction->arena;
    const bergy_metadata *table = transaction->current;
    spec_update *update = BG_NEW(arena, spec_update, 1);
    bergy_spec_change *kept = BG_NEW(arena, bergy_spec_change, change_count);
    BG_TRY_ALLOC(update && kept, error);
    *update = (spec_update){{apply_spec},     kept, change_count, table->spec_count, table->spec->id,
                            table->schema->id};
    for (size_t i = 0; i < change_count; i++) {
        bg_sized_read_at(&kept[i], sizeof *kept, changes, i);
        BG_TRY_ALLOC(keep_text(&kept[i].subject, arena) && keep_text(&kept[i].transform, arena) &&
                         keep_text(&kept[i].name, arena),
                     error);
    }
    return change_count ? bg_transaction_stage(transaction, &update->operation, error) : BERGY_OK;
}

static bergy_status apply_order(bg_operation *operation, bergy_transaction *transaction,
                                bergy_metadata *draft, bergy_error *error) {
    order_update *update = (order_update *)operation;
    bg_sort_order order;
    BG_TRY(bg_sort_order_parse(update->json, &draft->arena, &order, error));
    const bergy_status status = bg_metadata_set_sort_order(draft, &order, error);
    if (update->id >= 0 &&
        (status == BERGY_INVALID_ARGUMENT || (status == BERGY_OK && draft->sort_order->id != update->id))) {
        return BG_FAIL(error, BERGY_COMMIT_CONFLICT,
                       "another writer changed the schema or sort order of %s meanwhile",
                       transaction->table->name);
    }
    update->id = draft->sort_order->id;
    return status;
}

bergy_status bergy_transaction_update_sort_order_json(bergy_transaction *transaction, const char *json,
                                                      bergy_error *error) {
    order_update *update = BG_NEW(&transaction->arena, order_update, 1);
    BG_TRY_ALLOC(update, error);
    *update = (order_update){{apply_order}, bg_arena_text(&transaction->arena, json), -1};
    BG_TRY_ALLOC(update->json, error);
    return bg_transaction_stage(transaction, &update->operation, error);
}

bergy_status bergy_transaction_update_sort_order(bergy_transaction *transaction, const char *const *terms,
                                                 size_t term_count, bergy_error *error) {
    bg_sort_order order;
    BG_TRY(bg_sort_order_from_terms(terms, term_count, transaction->current->schema->root.type,
                                    &transaction->arena, &order, error));
    bg_buffer text = {0};
    bg_sort_order_put_json(&text, &order);
    const char *json = bg_buffer_move_to_arena(&text, &transaction->arena);
    BG_TRY_ALLOC(json, error);
    return bergy_transaction_update_sort_order_json(transaction, json, error);
}
