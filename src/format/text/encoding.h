/* Finding a text file's encoding, and turning its pieces into UTF-8. */
#ifndef BG_FORMAT_TEXT_ENCODING_H
#define BG_FORMAT_TEXT_ENCODING_H

#include "base/buffer.h"
#include "column/builder.h"

#include <iconv.h>

#define BG_UTF8 "UTF-8"
#define BG_LONGEST_CODE_POINT 4
#define BG_MIXED_ENCODINGS                                                                                   \
    "it mixes UTF-8 with another encoding; mend it, or name the one to use with --encoding"

/* Set `encoding` if it is known, and leave the rest zeroed. */
typedef struct bg_decoder {
    const char *encoding; /* NULL as long as all was ASCII */
    bool is_guessed;
    bool has_started;
    bool converts;
    iconv_t converter;
    bg_buffer undecoded;
} bg_decoder;

/* Decodes the end of the pile, from `start` on, in place. UTF-8 is not checked. While the encoding is open,
 * a piece that is not the last must not have its first bytes beyond ASCII in its last code point. */
bergy_status bg_decode_piece(bg_decoder *decoder, bg_pile *text, size_t start, bool is_last,
                             bergy_error *error);

void bg_decoder_release(bg_decoder *decoder);

/* The size of the longest start of the text that is UTF-8. */
size_t bg_valid_utf8_size(bg_bytes text);

#endif
