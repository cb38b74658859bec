#include "reliability/harness/history.h"

#include <inttypes.h>

#define IDS_PER_CHANGE (MOST_IDS / MOST_CHANGES)
#define NOTE_SIZE 5

static void clear_regions(table_model *table, row_range range) {
    for (int64_t id = range.first; id < range.first + range.count; id++) {
        for (struct model_row *row = table->rows; row < table->rows + MOST_IDS; row++) {
            row->value = row->region == region_of(id, range.value) ? 0 : row->value;
        }
    }
}

static void apply_to_table(table_model *table, row_effect effect, row_range range) {
    if (effect == REPLACES_REGIONS) {
        clear_regions(table, range);
    }
    for (int64_t id = range.first; effect != KEEPS_ROWS && id < range.first + range.count; id++) {
        struct model_row *row = &table->rows[id];
        if (effect == PUTS_ROWS || effect == REPLACES_REGIONS) {
            *row = (struct model_row){(int32_t)range.value, (int32_t)region_of(id, range.value),
                                      (uint32_t)range.note_size};
        } else if (row->value) {
            row->value = effect == SETS_VALUES ? (int32_t)range.value : 0;
        }
    }
}

void model_apply(model *tables, const change *done) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        if (i == done->table || done->kind->takes_both_tables) {
            apply_to_table(&tables->tables[i], done->kind->effect, done->rows);
        }
    }
}

/* A change that only adds rows takes the ids of its number, which no earlier one reaches. */
change history_draw(uint64_t seed, int64_t number, const warehouse *place) {
    static const change_kind *const KINDS[] = {
        &APPEND,          &APPEND,     &UPSERT, &UPSERT_BY_EQUALITY, &DELETE,  &UPDATE,
        &UPSERT_BOTH,     &AUDIT_BOTH, &AUDIT,  &REFUSED_AUDIT,      &COMPACT, &COMPACT_MANIFESTS,
        &COMPACT_DELETES, &EXPIRE,     &EXPIRE, &SWEEP_BRANCHES,     &COMPACT, &REMOVE_ORPHANS};
    assert_in_range(number, 0, MOST_CHANGES - 2);
    seed = test_random(&seed) + (uint64_t)number;
    change drawn = {KINDS[test_random(&seed) % BG_COUNT_OF(KINDS)],
                    {number * IDS_PER_CHANGE, IDS_PER_CHANGE, number + 1, NOTE_SIZE}};
    drawn.table = test_random(&seed) % TABLE_COUNT;

    if (!place->tables[0] || !place->tables[1]) {
        drawn.table = place->tables[0] != NULL;
        drawn.kind = test_random(&seed) % 2 ? &CREATE : &AUDIT_OF_CREATION;
    } else if (drawn.kind != &APPEND && drawn.kind != &AUDIT_BOTH) {
        drawn.rows.count = (int64_t)(test_random(&seed) % (uint64_t)(number * IDS_PER_CHANGE / 2 + 1)) + 1;
        drawn.rows.first = (int64_t)(test_random(&seed) % (uint64_t)(number * IDS_PER_CHANGE / 2 + 1));
    }
    return drawn;
}

bergy_status history_step(warehouse *place, const change *asked) {
    BG_TRY_IN(change_run(place, asked), &test_error, "%s", asked->kind->name);
    return place->tables[asked->table] ? BERGY_OK : warehouse_refresh(place);
}

static bergy_status check_rows(warehouse *place, bool is_deep, model *acknowledged, const change *in_flight) {
    row_digest found[TABLE_COUNT];
    BG_TRY(warehouse_read(place, is_deep, found));
    if (in_flight && !model_matches(acknowledged, found)) {
        model_apply(acknowledged, in_flight);
    }
    return model_matches(acknowledged, found)
               ? BERGY_OK
               : BG_FAIL(&test_error, BERGY_CHECK_FAILED,
                         "the tables' %" PRId64 " and %" PRId64 " rows are not the acknowledged ones",
                         found[0].count, found[1].count);
}

bergy_status check_recovery(warehouse *place, model *acknowledged, const change *in_flight) {
    warehouse_close(place);
    BG_TRY(warehouse_open(place));
    BG_TRY(check_rows(place, true, acknowledged, in_flight));

    /* The last ids are beyond any history's. */
    const int64_t value = acknowledged->tables[0].rows[MOST_IDS - 1].value + 1;
    const change next = {place->tables[0] ? &UPSERT : &CREATE, {MOST_IDS - 2, 2, value, NOTE_SIZE}};
    BG_TRY_IN(history_step(place, &next), &test_error, "the next writer");
    model_apply(acknowledged, &next);
    BG_TRY_IN(check_rows(place, false, acknowledged, NULL), &test_error, "after the next writer");
    return BERGY_OK;
}
