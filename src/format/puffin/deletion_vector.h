/* Deletion vectors: blobs of a Puffin file. A manifest says where each is, so the footer is not read. */
#ifndef BG_FORMAT_PUFFIN_DELETION_VECTOR_H
#define BG_FORMAT_PUFFIN_DELETION_VECTOR_H

#include "base/block.h"
#include "format/puffin/roaring.h"
#include "spec/data_file.h"
#include "storage/storage.h"

/* Zeroed is empty. */
typedef struct bg_deletion_vector {
    bg_block *blob;
    bg_roaring positions;
} bg_deletion_vector;

/* Fills a zeroed vector, which the caller releases on failure too. Errors name the file. */
bergy_status bg_deletion_vector_read(const bg_storage *storage, const bergy_file *file,
                                     bg_deletion_vector *vector, bergy_error *error);

void bg_deletion_vector_release(bg_deletion_vector *vector);

/* Appends the blob of the rows that a mask selects. */
void bg_deletion_vector_append(bg_buffer *out, const uint64_t *rows, size_t count);

#endif
