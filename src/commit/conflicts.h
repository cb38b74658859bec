/* Whether what a change read still holds after the commits of other writers. */
#ifndef BG_CONFLICTS_H
#define BG_CONFLICTS_H

#include "commit/new_snapshot.h"
#include "expr/filter.h"

/* Zeroed, nothing was read, and nothing conflicts. */
typedef struct bg_reliance {
    bool has_read;
    /* Data files that must stay live and gain no deletes. A new deletion vector always conflicts. */
    bg_file_list files;
    bool tolerates_position_deletes;
    bool tolerates_equality_deletes;
    /* Rows get another spec, so any new equality delete that is not global conflicts. */
    bool moves_partitions;
    /* Unless its root is NULL: no new data may match it. That makes the change serializable. */
    bg_bound_filter filter;
    /* Narrows that to the partitions of the added files, as far as the new data has their spec. */
    bool only_in_added_partitions;
} bg_reliance;

/* The newest committed snapshot that a change saw. */
typedef struct bg_read_point {
    bool has_snapshot;
    int64_t snapshot_id;
} bg_read_point;

/* `head` may be NULL, or be staged by the transaction. */
bg_read_point bg_read_point_of(const bergy_transaction *transaction, const bg_snapshot *head);

/* Judges the snapshots of others between the point and the parent. The files are sorted as in file_order.h.
 * A conflict names the other snapshot. */
bergy_status bg_check_conflicts(const bg_new_snapshot *snapshot, bg_read_point since,
                                const bg_reliance *reliance, bg_file_list added, bool *has_others,
                                bergy_error *error);

/* Judges what others did to the columns since the change was made for `then`. */
bergy_status bg_check_column_conflicts(const bg_type *then, const bg_type *now, const bg_reliance *reliance,
                                       bg_file_list added, bergy_error *error);

#endif
