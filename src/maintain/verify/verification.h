/* What the parts of verification share. Snapshots are walked oldest first, and each file is checked once,
 * under the schema of the first that has it. Each open may be a request to a store, so lists,
 * manifests and files all wait in batches, which are read in parallel. */
#ifndef BG_VERIFY_VERIFICATION_H
#define BG_VERIFY_VERIFICATION_H

#include <bergy/health.h>

#include "manifest/manifest_list.h"
#include "spec/name_mapping.h"

#include <pthread.h>

/* What is wrong with one file: texts, each with a zero byte after it. Zeroed is none. */
typedef bg_buffer bg_causes;

#define BG_ADD_CAUSE(causes, ...)                                                                            \
    (bg_buffer_append_format((causes), __VA_ARGS__), bg_buffer_append_byte((causes), 0))

/* Makes a failure to read a file one of its causes. Returns only those failures that end the verification. */
bergy_status bg_causes_absorb(bg_causes *causes, const char *file, bergy_status status,
                              const bergy_error *failure, bergy_error *error);

/* `size` may be BG_SIZE_UNKNOWN. Fails when the file cannot be opened. */
bergy_status bg_verify_size(const bg_storage *storage, const char *file, int64_t size, bg_causes *causes,
                            bergy_error *error);

typedef struct bg_waiting_file {
    bergy_file file;
    const bg_type *columns; /* NULL when only its size is checked */
    bg_causes causes;
} bg_waiting_file;

/* The table as the snapshots of one schema see it. */
typedef struct bg_table_view {
    int32_t schema_id;
    bergy_metadata *table;
    const bg_type *columns;
    struct bg_table_view *next;
} bg_table_view;

typedef struct bg_verification {
    bergy_verify_options options;
    const bg_storage *storage;
    bergy_metadata *table;
    const bg_name_mapping *name_mapping;
    bg_table_view *views;
    bg_arena arena;

    /* The hashes of what was met before, in an open table whose size is a power of two. */
    uint64_t *seen;
    size_t seen_count;
    size_t seen_capacity;

    struct bg_manifest_check *manifests;
    size_t manifest_count;

    bg_arena batch_arena;
    bg_waiting_file *batch;
    size_t batch_count;

    pthread_t caller;
    atomic_bool is_cancelled;
    _Atomic int64_t rows_decoded;
    bergy_names problems; /* a file and a cause, in turn */
    bergy_verify_report report;
    bergy_error error;
} bg_verification;

/* Notes what the buffer says, and releases it. */
bergy_status bg_verification_meet(bg_verification *state, bg_buffer *key, bool *is_new);

/* Adds the causes that are new to the problems, and releases them. */
bergy_status bg_verification_tell(bg_verification *state, const char *file, bg_causes *causes);

/* From any thread: reports progress, and fails once the caller has cancelled. */
bergy_status bg_verification_go_on(bg_verification *state, bergy_error *error);

/* files.c: adds a file to the batch, and checks the batch when it is full. An entry that was met before is
 * left out. A file without columns must outlast the batch. */
bergy_status bg_verify_file(bg_verification *state, const bergy_file *file, const bg_type *columns);
bergy_status bg_verify_entry(bg_verification *state, const bergy_file *file, const bg_type *columns);
bergy_status bg_verify_batch(bg_verification *state);

/* manifests.c: the same for manifests, whose live entries are passed on. */
bergy_status bg_verify_manifest(bg_verification *state, const bg_manifest *manifest,
                                const bg_table_view *view);
bergy_status bg_verify_manifest_batch(bg_verification *state);
void bg_release_manifest_batch(bg_verification *state);

/* content.c: decodes a file, on any thread, and compares it with its entry. Fails when it cannot be read. */
bergy_status bg_verify_content(bg_verification *state, bg_waiting_file *waiting, bergy_error *error);

#endif
