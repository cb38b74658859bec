/* A file as UTF-8, from front to back, whatever its compression and encoding. */
#ifndef BG_FORMAT_TEXT_TEXT_INPUT_H
#define BG_FORMAT_TEXT_TEXT_INPUT_H

#include "format/codec/decompressor.h"
#include "format/text/encoding.h"
#include "storage/storage.h"

/* Set `file`, which it then owns, and the decoder's encoding if that is known. Leave the rest zeroed. */
typedef struct bg_text_input {
    bg_input *file;
    bg_decoder decoder;

    int64_t offset; /* in the file */
    bool has_ended;
    bg_codec codec;
    bg_decompressor *decompressor;
    bg_pile compressed;
    bg_bytes unused; /* of those */
} bg_text_input;

/* Appends about `size` bytes, unless the text ends. A file that is no text, such as a workbook, is refused
 * by name. */
bergy_status bg_text_input_read(bg_text_input *input, size_t size, bg_pile *text, bergy_error *error);

/* Leaves it zeroed. */
void bg_text_input_close(bg_text_input *input);

#endif
