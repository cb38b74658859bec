/* One parallel pass over the manifests of the head of main, which keeps little for each file. */
#ifndef BG_HEALTH_CENSUS_H
#define BG_HEALTH_CENSUS_H

#include "maintain/health/spread.h"

typedef struct bg_watched_column {
    const bergy_field *field;
    const char *remedy; /* the KEY=VALUE that would give it bounds in new files; NULL if they get them */
    atomic_bool lacks_bounds;
} bg_watched_column;

/* A data file's bounds on one column. */
typedef struct bg_file_span {
    uint64_t partition; /* a hash */
    bg_bytes lower;
    bg_bytes upper;
} bg_file_span;

/* The caller sets the first group, in a zeroed one. */
typedef struct bg_census {
    bg_watched_column *columns;
    size_t column_count;
    const bergy_field *span_field; /* or NULL */
    bool wants_spread;

    bergy_health_report report;
    int64_t equality_delete_rows;
    int64_t position_delete_rows; /* without those of vectors */
    int64_t files_without_bounds; /* for some watched column */
    bg_file_span *spans;
    size_t span_count;
    bg_spread spread;
} bg_census;

bergy_status bg_census_take(bg_census *census, const bg_storage *storage, const bergy_metadata *table,
                            bg_arena *arena, bergy_error *error);

/* Whether equality deletes cost readers enough to rewrite all the files that they may reach. */
bool bg_census_has_equality_load(const bg_census *census);
/* The same for position deletes, which compaction cannot weigh while files share them. */
bool bg_census_has_position_load(const bg_census *census);

#endif
