/* What the parts of a health check share. Where an operation decides what needs doing, a finding comes from
 * its dry run, so that the finding's command is sure to mend it. */
#ifndef BG_HEALTH_CHECKUP_H
#define BG_HEALTH_CHECKUP_H

#include <bergy/cleanup.h>
#include <bergy/compact.h>
#include <bergy/health.h>

#include "catalog/table.h"
#include "maintain/health/census.h"

#include <inttypes.h>

typedef struct bg_checkup {
    bergy_table *table;
    bergy_metadata *metadata;
    bergy_health_options options;
    bg_arena arena;
    const char *variables; /* that a command needs before it, to find the catalog */
    const char *target;    /* the words of a command that name the table and its catalog */
    bg_census census;
    bergy_error *error;
} bg_checkup;

#define BG_MOST_FIGURES 3

typedef struct bg_figure {
    const char *name;
    int64_t value;
} bg_figure;

/* A text that is NULL was not allocated. */
typedef struct bg_diagnosis {
    const char *name;
    const char *message;
    const char *command;
    bg_figure figures[BG_MOST_FIGURES];
} bg_diagnosis;

/* Takes the census of the table's newest version. End the checkup after a failure too. */
bergy_status bg_checkup_begin(bg_checkup *checkup);
void bg_checkup_end(bg_checkup *checkup);

/* Whether the table lets files be deleted. */
bergy_status bg_allows_cleanup(const bergy_metadata *table, bool *is_allowed, bergy_error *error);

typedef bergy_status bg_rewriter(bergy_table *table, const bergy_rewrite_options *options,
                                 bergy_maintenance_report *report, bergy_error *error);
typedef bergy_status bg_cleaner(bergy_table *table, const bergy_cleanup_options *options,
                                bergy_maintenance_report *report, bergy_cleanup_details *details,
                                bergy_error *error);

/* Splitting a large file gains readers nothing, since they split it by row group, and may never succeed. */
#define BG_ANY_LARGE_SIZE {"max-file-size-bytes", "9223372036854775807"}
#define BG_ANY_DELETE {"delete-file-threshold", "1"}
/* Every append adds one, so a few more than needed is no finding. */
#define BG_MANY_SPARE_MANIFESTS 10

bergy_status bg_checkup_name_target(bg_checkup *checkup);
bergy_status bg_checkup_tell(bg_checkup *checkup, const bg_diagnosis *diagnosis);

/* These return NULL when out of memory, and when given NULL. `arguments` is empty or starts with a space. */
const char *bg_checkup_command(bg_checkup *checkup, const char *verb, const char *arguments);
/* Where the table asks for a format that Bergy does not write, this changes that first. */
const char *bg_checkup_compact_command(bg_checkup *checkup, const char *arguments);
const char *bg_checkup_join(bg_checkup *checkup, const char *first, const char *second);
const char *bg_checkup_column_name(bg_checkup *checkup, int32_t id);

/* Appends a space, and a word that a shell leaves as it is. */
void bg_append_shell_word(bg_buffer *text, const char *word);

/* Such as "%" PRId64 " file%s". */
#define BG_PLURAL(count) (count), ((count) == 1 ? "" : "s")

/* columns.c: says which columns the census is to watch, and then judges them. */
bergy_status bg_checkup_choose_columns(bg_checkup *checkup);
bergy_status bg_checkup_judge_statistics(bg_checkup *checkup);

/* overlap.c: the most files of one partition whose ranges hold one value, and how many partitions have too
 * many. */
#define BG_HARMFUL_DEPTH 3
typedef struct bg_overlap {
    int64_t depth;
    int64_t partition_count;
} bg_overlap;

bergy_status bg_checkup_measure_overlap(bg_checkup *checkup, bg_overlap *overlap);
bergy_status bg_checkup_judge_overlap(bg_checkup *checkup);

#endif
