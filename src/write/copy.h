/* Writes a data file from the pages of others, without decoding them to Arrow. */
#ifndef BG_WRITE_COPY_H
#define BG_WRITE_COPY_H

#include "write/write.h"

typedef struct bg_copy_source {
    const bergy_file *file;
    const uint64_t *kept; /* a mask of its record_count rows, or NULL for all */
} bg_copy_source;

/* Writes one durable file with the kept rows of the sources, in order, and describes it in `arena`. The
 * sources share the request's spec and one partition. Row lineage is stored if the schema asks for it.
 *
 * It succeeds with no file, and nothing left behind, when no row is kept or a source cannot be copied:
 * the caller then reads and writes the rows. It may be called from a task. */
bergy_status bg_copy_rows(const bg_write_request *request, const bg_copy_source *sources, size_t count,
                          bg_arena *arena, bg_written_files *written, bergy_error *error);

typedef struct bg_copy_survey {
    bool can_copy; /* as far as its footer tells */
    size_t row_group_count;
    int64_t smallest_group_size; /* as stored; the last one counts only when it is alone */
} bg_copy_survey;

/* Reads only the file's footer. Row groups are never merged, so small ones are better read and written. */
bergy_status bg_copy_survey_file(const bg_write_request *request, const bergy_file *file,
                                 bg_copy_survey *survey, bergy_error *error);

#endif
