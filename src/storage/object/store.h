/* What an object store supplies: single requests, which any thread may make. Reading ahead, buffering, the
 * order of parts and the size of batches are shared. The caller adds the location to errors. */
#ifndef BG_STORAGE_OBJECT_STORE_H
#define BG_STORAGE_OBJECT_STORE_H

#include "storage/credentials.h"
#include "storage/storage.h"

/* A location, taken apart: scheme://bucket/key. The key is literal, and never decoded. */
typedef struct bg_object {
    const char *location;
    const char *scheme;
    const char *bucket; /* on Azure, container@host */
    const char *key;
} bg_object;

/* A store's own state follows these fields, which it finds set after `open`. */
typedef struct bg_store {
    const struct bg_store_kind *kind;
} bg_store;

typedef struct bg_upload_part {
    int number; /* from 1 */
    int64_t offset;
    bg_bytes bytes; /* a multiple of a MiB, and at least 5; but the last has any size above 0 */
    bool is_last;
} bg_upload_part;

typedef struct bg_store_kind {
    /* Makes no request. The properties and the lender, whose members may be NULL, outlive the store. */
    bergy_status (*open)(const bergy_properties *properties, const bg_lender *lender, bg_store **store,
                         bergy_error *error);
    void (*close)(bg_store *store);

    /* A missing object is BERGY_NO_SUCH_FILE. A missing bucket is BERGY_IO_FAILED, here and everywhere. */
    bergy_status (*get)(bg_store *store, const bg_object *object, bg_http_range *range, bergy_error *error);
    bergy_status (*put)(bg_store *store, const bg_object *object, bg_bytes content, bergy_error *error);

    /* An upload in parts. A part's tag is whatever completing needs to know of it. */
    bergy_status (*begin_upload)(bg_store *store, const bg_object *object, bg_arena *arena,
                                 const char **upload, bergy_error *error);
    bergy_status (*put_part)(bg_store *store, const bg_object *object, const char *upload,
                             const bg_upload_part *part, bg_arena *arena, const char **tag,
                             bergy_error *error);
    bergy_status (*complete_upload)(bg_store *store, const bg_object *object, const char *upload,
                                    const bergy_names *tags, bergy_error *error);
    void (*abort_upload)(bg_store *store, const bg_object *object, const char *upload);
    bool has_serial_parts; /* else several are sent at once */

    /* Visits, page by page, the objects whose keys start with the folder's, which is "" or ends in a slash.
     * Each `location` is only the key. Unless `is_deep`, keys with a further slash are left out. */
    bergy_status (*list)(bg_store *store, const bg_object *folder, bool is_deep,
                         const bg_listing_visitor *visitor, bergy_error *error);

    /* Of one bucket, and at most `batch_size`. A missing object is no error. It may go on after a failure,
     * and sets `is_removed` for each that is known to be gone. */
    bergy_status (*remove)(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                           bergy_error *error);
    size_t batch_size;

    /* The `source` of the credentials that a request for the object would use. */
    bergy_status (*name_credentials)(bg_store *store, const bg_object *object, bg_arena *arena,
                                     const char **source, bergy_error *error);
} bg_store_kind;

bergy_status bg_object_parse(const char *location, bg_arena *arena, bg_object *object, bergy_error *error);

#endif
