/* Decodes Avro records straight into the buffers of columns. For one thread at a time. */
#ifndef BG_FORMAT_AVRO_DECODER_H
#define BG_FORMAT_AVRO_DECODER_H

#include "format/avro/encoding.h"
#include "format/decode_plan.h"

typedef struct bg_avro_decoder bg_avro_decoder;

/* Sets `*decoder` on failure too, unless to NULL. */
bergy_status bg_avro_decoder_create(const bg_decode_plan *plan, bg_avro_decoder **decoder,
                                    bergy_error *error);

/* Adds `count` records to the rows so far. BG_BLOCK_PADDING bytes after the cursor's end must be readable.
 * `expected_rows` says how many there may be in all before they are taken. */
bergy_status bg_avro_decode(bg_avro_decoder *decoder, bg_avro_cursor *in, size_t count, size_t expected_rows,
                            bergy_error *error);

/* Moves the rows so far into the empty children of a batch, but for its constants. */
bergy_status bg_avro_decoder_take(bg_avro_decoder *decoder, bg_column *batch, bergy_error *error);

/* NULL is safe. */
void bg_avro_decoder_free(bg_avro_decoder *decoder);

#endif
