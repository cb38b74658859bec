/* Encoding with finite state entropy, RFC 8878 section 4.1. Symbols are encoded from the last to the first.
 */
#ifndef BG_FORMAT_CODEC_RECORDS_FSE_H
#define BG_FORMAT_CODEC_RECORDS_FSE_H

#include "format/codec/records/bit_writer.h"

#define BG_FSE_SYMBOLS 64
#define BG_FSE_MAX_LOG 9

typedef struct bg_fse_symbol {
    uint32_t bits_bias; /* plus the state, it has the number of bits to write in its high half */
    int32_t next_bias;  /* plus the state's other bits, it is the place of the next state */
    uint16_t first_state;
    uint16_t share;
} bg_fse_symbol;

typedef struct bg_fse_table {
    unsigned log; /* 0 when there is only one symbol, which then takes no bits */
    unsigned last_symbol;
    bg_fse_symbol symbols[BG_FSE_SYMBOLS];
    uint16_t states[1 << BG_FSE_MAX_LOG];
} bg_fse_table;

/* Some count is not 0, and no more of them than 2 to the `max_log`. */
void bg_fse_build(const uint32_t counts[BG_FSE_SYMBOLS], unsigned max_log, bg_fse_table *table);

/* Writes the table of several symbols, in under 128 bytes, and returns the end. */
uint8_t *bg_fse_describe(const bg_fse_table *table, uint8_t *to);

BG_ALWAYS_INLINE uint32_t bg_fse_start(const bg_fse_table *table, size_t symbol) {
    return table->symbols[symbol].first_state;
}

/* Returns the next state. */
BG_ALWAYS_INLINE uint32_t bg_fse_put(bg_bit_writer *writer, const bg_fse_table *table, uint32_t state,
                                     size_t symbol) {
    const bg_fse_symbol *coding = &table->symbols[symbol];
    const unsigned count = (state + coding->bits_bias) >> 16;
    bg_bits_put(writer, state & ((1U << count) - 1), count);
    return table->states[(int32_t)(state >> count) + coding->next_bias];
}

BG_ALWAYS_INLINE void bg_fse_put_state(bg_bit_writer *writer, const bg_fse_table *table, uint32_t state) {
    bg_bits_put(writer, state - (1U << table->log), table->log);
}

#endif
