/* What readers share that add something to another reader, whatever its format. The functions pass a call
 * on, and fit bg_file_format_reader. */
#ifndef BG_SCAN_WRAPPER_H
#define BG_SCAN_WRAPPER_H

#include "format/reader.h"

/* A wrapper's own state follows the fields of these two. */
typedef struct bg_wrapper {
    bg_file_reader reader;
    bg_file_reader *inner;
    bg_arena arena;
} bg_wrapper;

typedef struct bg_wrapper_part {
    bg_part part;
    bg_part *inner;
    bg_wrapper *file;
} bg_wrapper_part;

/* Ends the opening of a wrapper, which has its format: gives it out, or closes it after a failure. */
bergy_status bg_wrapper_hand_over(bg_wrapper *file, bergy_status status, bg_file_reader **reader);

/* `size` is that of the wrapper's own part, which is otherwise zeroed. */
bergy_status bg_wrapper_open_part(bg_file_reader *file, size_t index, size_t size, bg_part **part,
                                  bergy_error *error);

size_t bg_wrapper_part_memory(const bg_file_reader *file, size_t index);
bergy_status bg_wrapper_select(bg_part *part, bg_slice_bounds bounds, bg_slice *slice, bergy_error *error);
bergy_status bg_wrapper_read_lane(bg_part *part, size_t lane, bg_slice *slice, bergy_error *error);
bergy_status bg_wrapper_finish(const bg_part *part, bg_slice *slice, bergy_error *error);
void bg_wrapper_rewind(bg_part *part, int64_t position);
void bg_wrapper_close_part(bg_part *part);
void bg_wrapper_close(bg_file_reader *file);

#endif
