/* What the tests do to a warehouse, each with what it should do to the rows. */
#ifndef BG_RELIABILITY_CHANGES_H
#define BG_RELIABILITY_CHANGES_H

#include "reliability/harness/warehouse.h"

typedef struct change change;

typedef enum row_effect {
    KEEPS_ROWS,
    PUTS_ROWS,
    DELETES_ROWS,
    SETS_VALUES,
    REPLACES_REGIONS,
} row_effect;

typedef struct change_kind {
    const char *name;
    bergy_status (*run)(warehouse *place, const change *asked);
    row_effect effect;
    /* For those that run a transaction on each of their tables. */
    bergy_status (*stage)(bergy_transaction *transaction, const change *asked);
    bool takes_both_tables;
} change_kind;

struct change {
    const change_kind *kind;
    row_range rows;
    size_t table;
};

/* Those that only add rows need ids that the table lacks. The first of them loads no handle. */
extern const change_kind CREATE, APPEND, APPEND_AFTER_LOST_RACE;
extern const change_kind UPSERT, UPSERT_BY_EQUALITY, DELETE, UPDATE, OVERWRITE_PARTITIONS;
extern const change_kind UPSERT_BOTH, AUDIT, AUDIT_BOTH, AUDIT_OF_CREATION, REFUSED_AUDIT;
extern const change_kind ALTER_BOTH, TAG_AND_ROLL_BACK;
extern const change_kind COMPACT, SORT, COMPACT_DELETES, COMPACT_MANIFESTS;
/* Each takes all that it can, however young. */
extern const change_kind EXPIRE, SWEEP_BRANCHES, REMOVE_ORPHANS;
extern const change_kind LEAVE_ORPHAN;

bergy_status change_run(warehouse *place, const change *asked);

/* Whether the last change told its caller of files, or a branch, that it could not remove. */
bool warning_was_given(void);

#endif
