/* A warehouse of up to two tables, and whether it holds what it should. Functions that return a status leave
 * their failure in test_error. */
#ifndef BG_RELIABILITY_WAREHOUSE_H
#define BG_RELIABILITY_WAREHOUSE_H

#include "reliability/harness/rows.h"
#include "support/test.h"

#include <bergy/bergy.h>

typedef struct table_layout {
    const char *name;
    const char *version;
    const char *mode;
    bool is_partitioned;
} table_layout;

enum {
    V2_COPY,
    V2_MERGE,
    V3_MERGE,
    V3_COPY_UNPARTITIONED,
    LAYOUT_COUNT
};

extern const table_layout LAYOUTS[LAYOUT_COUNT];
extern const char *const TABLE_NAMES[TABLE_COUNT];

typedef struct warehouse {
    const char *root; /* holds the warehouse's folder, which the first write makes, and the spilled files */
    const char *folder;
    const table_layout *layout;
    bergy_catalog *catalog;
    bergy_table *tables[TABLE_COUNT]; /* NULL while one does not exist */
} warehouse;

typedef struct model {
    table_model tables[TABLE_COUNT];
} model;

/* In a new folder, which is in memory where the system has such a place. It is closed. */
warehouse warehouse_create(const table_layout *layout);

/* Gives it handles, of a catalog that is open to faults. It is to be closed on failure too. */
bergy_status warehouse_open(warehouse *place);
/* Moves the handles to the newest versions, and loads the tables that are new. */
bergy_status warehouse_refresh(warehouse *place);
void warehouse_close(warehouse *place);

/* Refreshes it, verifies every snapshot, and reads the rows. */
bergy_status warehouse_read(warehouse *place, bool is_deep, row_digest found[TABLE_COUNT]);
bool model_matches(const model *expected, const row_digest found[TABLE_COUNT]);

/* Of the versions that the handles show. */
size_t warehouse_count_audit_branches(const warehouse *place);
bergy_status warehouse_count_orphans(warehouse *place, int64_t *count);

#endif
