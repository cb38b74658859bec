/* The files that a cleanup deletes unless something spares them. Threads may add at once, or spare at once.
 */
#ifndef BG_MAINTAIN_CLEANUP_SUSPECTS_H
#define BG_MAINTAIN_CLEANUP_SUSPECTS_H

#include "maintain/cleanup/cleanup.h"
#include "maintain/cleanup/text_index.h"

typedef enum bg_suspect_kind {
    BG_SUSPECT_DATA,
    BG_SUSPECT_DELETES,
    BG_SUSPECT_MANIFEST,
    BG_SUSPECT_OTHER,
} bg_suspect_kind;

typedef struct bg_suspect {
    const char *location;
    int64_t size; /* or BG_SIZE_UNKNOWN */
    bg_suspect_kind kind;
    bool is_young;
    bool has_failed;
    atomic_bool is_spared;
    const char *resolved;
} bg_suspect;

typedef struct bg_suspects {
    pthread_mutex_t lock;
    /* They are a whole listing, in which local folders are resolved. A reached file that is not in it is then
     * worth a second look, and one that differs from a suspect only in scheme or host is an error. */
    bool is_listing;
    bg_arena arena;
    bg_suspect **items;
    size_t count;
    bg_text_index by_path; /* resolved, without scheme and host */
    bg_text_index by_name;
} bg_suspects;

/* Copies the suspect, unless its file is there already. */
bergy_status bg_suspects_add(bg_suspects *suspects, const bg_suspect *suspect, bergy_error *error);

/* Under any spelling. NULL is no file. */
bergy_status bg_suspects_spare(const bg_suspects *suspects, const char *location, bergy_error *error);

/* Spares and counts those outside the table's territory, unless the run was asked to delete there. */
bergy_status bg_suspects_spare_outside(const bg_suspects *suspects, bg_cleanup *cleanup,
                                       const bergy_metadata *table, bergy_error *error);

/* Deletes those that are neither spared nor young, unless the run is dry, and counts them in the report.
 * Only they stay among the items. */
bergy_status bg_suspects_delete(bg_suspects *suspects, bg_cleanup *cleanup, bergy_error *error);

/* Leaves it empty. */
int64_t bg_suspects_count_unspared(const bg_suspects *suspects);

void bg_suspects_release(bg_suspects *suspects);

#endif
