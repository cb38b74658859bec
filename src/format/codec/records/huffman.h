/* Huffman coding of a block's literals, RFC 8878 section 4.2. */
#ifndef BG_FORMAT_CODEC_RECORDS_HUFFMAN_H
#define BG_FORMAT_CODEC_RECORDS_HUFFMAN_H

#include "base/bytes.h"

/* What may be written beyond the size of the literals. */
#define BG_HUFFMAN_SLACK 512

/* Writes the tree and four streams for at most 128 KiB, and returns the end; or NULL if that would save too
 * little to be worth decoding. */
uint8_t *bg_huffman_encode(bg_bytes literals, uint8_t *to);

#endif
