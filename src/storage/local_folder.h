/* Local folders that survive power loss, and how local calls fail.
 *
 * Nothing is put in a folder before the folder's own name is synced. So one that holds anything is safe, as
 * are all above it, while an empty one may be the work of a writer that died, or has yet to sync. */
#ifndef BG_STORAGE_LOCAL_FOLDER_H
#define BG_STORAGE_LOCAL_FOLDER_H

#include "base/error.h"

#include <errno.h>

/* Repeats a system call that a signal has interrupted, as on a network file system. */
#define BG_UNINTERRUPTED(result, call)                                                                       \
    do {                                                                                                     \
        (result) = (call);                                                                                   \
    } while ((result) < 0 && errno == EINTR)

/* With errno as the cause. */
bergy_status bg_local_fail(bergy_error *error, const char *action, const char *location);

/* Call before creating `path`: makes the folders above it, durably. */
bergy_status bg_local_prepare_folder_of(const char *path, bergy_error *error);

/* Makes the name `path` durable, or its absence. */
bergy_status bg_local_sync_folder_of(const char *path, bergy_error *error);

#endif
