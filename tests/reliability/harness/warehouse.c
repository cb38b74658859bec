#include "reliability/harness/warehouse.h"

#include "catalog/table.h"
#include "commit/audit_branch.h"
#include "reliability/harness/faults.h"
#include "storage/location.h"

#include <stdlib.h>
#include <unistd.h>

#define SHARED_MEMORY "/dev/shm"

const table_layout LAYOUTS[LAYOUT_COUNT] = {
    [V2_COPY] = {"v2 copy-on-write", "2", "copy-on-write", true},
    [V2_MERGE] = {"v2 merge-on-read", "2", "merge-on-read", true},
    [V3_MERGE] = {"v3 merge-on-read", "3", "merge-on-read", true},
    [V3_COPY_UNPARTITIONED] = {"v3 copy-on-write unpartitioned", "3", "copy-on-write", false},
};

const char *const TABLE_NAMES[TABLE_COUNT] = {"db.a", "db.b"};

warehouse warehouse_create(const table_layout *layout) {
    if (access(SHARED_MEMORY, W_OK) == 0) {
        assert_int_equal(setenv("TMPDIR", SHARED_MEMORY, true), 0);
    }
    const char *root = bg_location_resolve(test_arena(), test_folder());
    assert_int_equal(setenv("TMPDIR", root, true), 0);
    return (warehouse){root, bg_location_join(test_arena(), root, "new/warehouse"), layout};
}

bergy_status warehouse_open(warehouse *place) {
    BG_TRY(bergy_catalog_open_folder(place->folder, NULL, &place->catalog, &test_error));
    faults_attach(place->catalog);
    return warehouse_refresh(place);
}

bergy_status warehouse_refresh(warehouse *place) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        if (place->tables[i]) {
            BG_TRY(bergy_table_refresh(place->tables[i], &test_error));
            continue;
        }
        const bergy_status status =
            bergy_catalog_load_table(place->catalog, TABLE_NAMES[i], &place->tables[i], &test_error);
        BG_TRY(status == BERGY_NO_SUCH_TABLE ? BERGY_OK : status);
    }
    return BERGY_OK;
}

void warehouse_close(warehouse *place) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_table_free(place->tables[i]);
    }
    bergy_catalog_free(place->catalog);
    *place = (warehouse){place->root, place->folder, place->layout};
}

bergy_status warehouse_read(warehouse *place, bool is_deep, row_digest found[TABLE_COUNT]) {
    const bergy_verify_options options = {sizeof options, is_deep};
    BG_TRY(warehouse_refresh(place));
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        found[i] = (row_digest){0};
        if (place->tables[i]) {
            BG_TRY(bergy_table_verify(place->tables[i], &options, NULL, &test_error));
            BG_TRY(digest_table(place->tables[i], &found[i], &test_error));
        }
    }
    return BERGY_OK;
}

bool model_matches(const model *expected, const row_digest found[TABLE_COUNT]) {
    bool matches = true;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        const row_digest wanted = digest_model(&expected->tables[i]);
        matches &= wanted.count == found[i].count && wanted.sum == found[i].sum;
    }
    return matches;
}

size_t warehouse_count_audit_branches(const warehouse *place) {
    size_t count = 0;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        for (size_t ref = 0; place->tables[i] && ref < place->tables[i]->metadata->ref_count; ref++) {
            int64_t created_ms;
            count += bg_audit_branch_parse(place->tables[i]->metadata->refs[ref].name, &created_ms);
        }
    }
    return count;
}

bergy_status warehouse_count_orphans(warehouse *place, int64_t *count) {
    const bergy_cleanup_options options = {sizeof options, .is_dry_run = true, .has_older_than = true,
                                           .older_than_ms = INT64_MAX, .is_forced = true};
    *count = 0;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
        BG_TRY(place->tables[i]
                   ? bergy_table_remove_orphan_files(place->tables[i], &options, &report, NULL, &test_error)
                   : BERGY_OK);
        *count += report.other_files_removed;
    }
    return BERGY_OK;
}
