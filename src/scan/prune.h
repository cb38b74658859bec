/* What manifests and their entries say about a filter. */
#ifndef BG_SCAN_PRUNE_H
#define BG_SCAN_PRUNE_H

#include "expr/projection.h"
#include "manifest/manifest.h"

/* Judges the manifests or files of one spec, for one thread. */
typedef struct bg_pruner {
    const bg_projection *projection;
    bg_statistics *ranges; /* room for one a partition field */
    const bergy_file *file;
    bool may_have_adopted_files; /* that were not written for the table */
} bg_pruner;

bool bg_pruner_may_match_manifest(bg_pruner *pruner, const bg_expr *filter, const bg_manifest *manifest);

/* Also makes `file` the subject of bg_pruner_residual. */
bool bg_pruner_may_match_partition(bg_pruner *pruner, const bg_expr *filter, const bergy_file *file);

/* What the file's partition and metrics leave of the filter. NULL when out of memory. */
const bg_expr *bg_pruner_residual(bg_pruner *pruner, const bg_expr *filter, bg_arena *arena);

typedef enum bg_doubt {
    BG_DOUBT_OTHER = 0, /* neither bounds nor an order would settle it */
    BG_DOUBT_NO_BOUNDS = 1,
    BG_DOUBT_STRADDLES = 2, /* they lie on both sides of what is looked for, as few sorted files' can */
} bg_doubt;

/* Why the file's metrics leave a predicate of its residual open. */
bg_doubt bg_pruner_doubt(const bg_pruner *pruner, const bg_expr *predicate);

#endif
