/* A log of all that is done to the files under a folder, and what a loss of power would leave of them.
 *
 * The disk promises no more than POSIX does. A file's content is safe once the file is synced, and a name is
 * there, or gone, once its folder is. Anything else may or may not have reached the disk, in any order, and a
 * write may be torn between sectors. */
#ifndef BG_RELIABILITY_DISK_LOG_H
#define BG_RELIABILITY_DISK_LOG_H

#include "reliability/harness/folder_image.h"

typedef enum disk_action {
    DISK_CREATE, /* a file or a folder */
    DISK_RENAME, /* within a folder */
    DISK_REMOVE,
    DISK_WRITE,
    DISK_TRUNCATE,
    DISK_SYNC,
} disk_action;

/* Begins a new log. What the folder holds now counts as safe. */
void disk_log_start(const char *folder);
void disk_log_stop(void);
void disk_log_release(void);

/* The number of the next event. */
size_t disk_log_position(void);

typedef struct power_loss {
    size_t position; /* of the first event that never happened */
    /* 0 drops all that was not synced, and any other chooses a part to keep. */
    uint64_t seed;
    /* As if the product forgot to sync the paths that end so. May be NULL. */
    const char *never_synced;
} power_loss;

folder_image disk_log_replay(power_loss loss);

/* For the stand-ins, which hold the lock from before the real call, so that the order is the true one. */
void disk_log_lock(void);
void disk_log_unlock(void);
void disk_log_name(disk_action action, const char *path, const char *old_path);
void disk_log_content(disk_action action, int descriptor, int64_t offset, bg_bytes data);

#endif
