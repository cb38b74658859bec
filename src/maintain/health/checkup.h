/* What the parts of a health check share. Where an operation decides what needs doing, a finding comes from
 * its dry run, so that the finding's command is sure to mend it. */
#ifndef BG_HEALTH_CHECKUP_H
#define BG_HEALTH_CHECKUP_H

#include <bergy/health.h>

#include "catalog/table.h"
#include "maintain/health/census.h"

#include <inttypes.h>

typedef struct bg_checkup {
    bergy_table *table;
    bergy_metadata *metadata;
    bergy_health_options options;
    bg_arena arena;
    const char *target; /* the words of a command that name the table and its catalog */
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

bergy_status bg_checkup_name_target(bg_checkup *checkup);
bergy_status bg_checkup_tell(bg_checkup *checkup, const bg_diagnosis *diagnosis);

/* These return NULL when out of memory, and when given NULL. `arguments` is empty or starts with a space. */
const char *bg_checkup_command(bg_checkup *checkup, const char *verb, const char *arguments);
const char *bg_checkup_column_name(bg_checkup *checkup, int32_t id);

/* Appends a space, and a word that a shell leaves as it is. */
void bg_append_shell_word(bg_buffer *text, const char *word);

/* Such as "%" PRId64 " file%s". */
#define BG_PLURAL(count) (count), ((count) == 1 ? "" : "s")

/* columns.c: says which columns the census is to watch, and then judges them. */
bergy_status bg_checkup_choose_columns(bg_checkup *checkup);
bergy_status bg_checkup_judge_statistics(bg_checkup *checkup);

/* overlap.c */
bergy_status bg_checkup_judge_overlap(bg_checkup *checkup);

#endif
