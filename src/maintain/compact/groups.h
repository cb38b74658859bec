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

/* Turns a request for the table's data files into one for those of a group. */
static inline bg_write_request bg_group_write_request(const bg_rewrite *rewrite,
                                                      const bg_compaction_settings *settings,
                                                      bg_write_request request) {
    request.schema = rewrite->target.columns;
    request.spec = settings->spec;
    request.other_order = settings->other_order;
    return request;
}

/* Writes the group's rows anew, on any thread. After a failure, the caller removes what is listed as written.
 */
bergy_status bg_rewrite_file_group(const bg_rewrite *rewrite, const bg_compaction_settings *settings,
                                   const bg_write_request *request, bg_file_group *group, bergy_error *error);

/* The same for several groups, by the executor of the rewrite's options. A failure lists nothing as written.
 */
bergy_status bg_rewrite_groups_elsewhere(bg_rewrite *rewrite, bg_file_group *groups, size_t count);

/* Deletes the written files. */
void bg_file_group_discard(const bg_storage *storage, bg_file_group *group);

#endif
