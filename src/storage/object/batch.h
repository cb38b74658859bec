/* Deleting several objects with one request. */
#ifndef BG_STORAGE_OBJECT_BATCH_H
#define BG_STORAGE_OBJECT_BATCH_H

#include "storage/object/call.h"

/* For a store's `remove`. What a batch leaves goes singly, which has its own retries, credentials and errors.
 */
typedef bergy_status bg_batch_remover(bg_store_call *call, const bg_object *objects, size_t count,
                                      bool *is_removed, bergy_error *error);
typedef bergy_status bg_single_remover(bg_store *store, const bg_object *object, bergy_error *error);
bergy_status bg_call_remove(bg_store *store, const bg_object *objects, size_t count, bool *is_removed,
                            bg_batch_remover *send_batch, bg_single_remover *remove_one, bergy_error *error);

/* Batches on Azure and GCS are requests inside a multipart body, whose ids count from 0. */
#define BG_BATCH_BOUNDARY "batch_5c1d7e0a-93b4-4f62-8a0d-27e6c4b19f35"
#define BG_BATCH_TYPE "multipart/mixed; boundary=" BG_BATCH_BOUNDARY
#define BG_BATCH_PART                                                                                        \
    "--" BG_BATCH_BOUNDARY                                                                                   \
    "\r\nContent-Type: application/http\r\nContent-Transfer-Encoding: binary\r\nContent-ID: %zu\r\n\r\n"
#define BG_BATCH_END "--" BG_BATCH_BOUNDARY "--\r\n"
/* Sends one, and marks each whose part is a success, or a 404 that holds the words for a missing object. */
bergy_status bg_call_send_batch(bg_store_call *call, const char *no_object, size_t count, bool *is_removed,
                                bergy_error *error);

#endif
