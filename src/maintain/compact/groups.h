/* Choosing the data files to rewrite, in groups that are rewritten apart from each other. */
#ifndef BG_COMPACT_GROUPS_H
#define BG_COMPACT_GROUPS_H

#include "maintain/compact/settings.h"

typedef struct bg_file_group {
    const bg_scan_task *tasks; /* with no residuals, oldest first */
    size_t count;
    int64_t size;
    int64_t live_size; /* without the rows that are known to be deleted */
    bool changes_spec; /* else the files share a partition */

    /* Once it is rewritten. */
    bg_arena arena;
    bg_file_list written;
} bg_file_group;

/* Takes the target's planned files. */
bergy_status bg_plan_file_groups(bg_rewrite *rewrite, const bg_compaction_settings *settings,
                                 bg_file_group **groups, size_t *count);

/* Writes the group's rows anew, on any thread. After a failure, the caller removes what is listed as written.
 */
bergy_status bg_rewrite_file_group(const bg_rewrite *rewrite, const bg_compaction_settings *settings,
                                   const bg_write_request *request, bg_file_group *group, bergy_error *error);

/* Deletes the written files. */
void bg_file_group_discard(const bg_storage *storage, bg_file_group *group);

#endif
