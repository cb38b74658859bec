#include "format/codec/records/fse.h"

#define MIN_LOG 5
#define LOG_BITS 4
#define ZEROS_BITS 2
#define MAX_ZEROS 3

/* Divides the states among the symbols. Each that occurs has one, and the commonest takes what is left. */
static void share_states(const uint32_t *counts, uint32_t total, uint32_t used_count, bg_fse_table *table) {
    const uint32_t size = 1U << table->log;
    uint32_t left = size;
    size_t commonest = 0;
    for (size_t i = 0; i < BG_FSE_SYMBOLS; i++) {
        const uint64_t share = counts[i] ? 1 + (uint64_t)counts[i] * (size - used_count) / total : 0;
        table->symbols[i].share = (uint16_t)share;
        left -= (uint32_t)share;
        commonest = counts[i] > counts[commonest] ? i : commonest;
    }
    table->symbols[commonest].share += (uint16_t)left;
}

/* Scatters the symbols over the states as the decoder does, and lists each one's states in order. */
static void place_states(bg_fse_table *table) {
    const uint32_t size = 1U << table->log;
    const uint32_t step = size / 2 + size / 8 + 3;
    uint8_t owners[1 << BG_FSE_MAX_LOG] = {0};
    uint32_t ends[BG_FSE_SYMBOLS] = {0};
    for (uint32_t symbol = 0, place = 0, start = 0; symbol <= table->last_symbol; symbol++) {
        ends[symbol] = start;
        for (uint32_t i = 0; i < table->symbols[symbol].share; i++, start++) {
            owners[place] = (uint8_t)symbol;
            place = (place + step) & (size - 1);
        }
    }
    for (uint32_t place = size; place-- > 0;) {
        table->symbols[owners[place]].first_state = (uint16_t)(size + place);
    }
    for (uint32_t place = 0; place < size; place++) {
        table->states[ends[owners[place]]++] = (uint16_t)(size + place);
    }

    for (size_t symbol = 0; symbol <= table->last_symbol; symbol++) {
        bg_fse_symbol *coding = &table->symbols[symbol];
        const uint32_t share = coding->share;
        if (share) {
            const uint32_t most_bits = table->log - (share > 1 ? bg_highest_bit(share - 1) : 0);
            coding->bits_bias = (most_bits << 16) - (share << most_bits);
            coding->next_bias = (int32_t)ends[symbol] - 2 * (int32_t)share;
        }
    }
}

void bg_fse_build(const uint32_t counts[BG_FSE_SYMBOLS], unsigned max_log, bg_fse_table *table) {
    uint32_t total = 0;
    uint32_t used_count = 0;
    for (unsigned i = 0; i < BG_FSE_SYMBOLS; i++) {
        total += counts[i];
        used_count += counts[i] > 0;
        table->last_symbol = counts[i] ? i : table->last_symbol;
    }

    const unsigned log = BG_MAX(bg_highest_bit(total) + 1, (unsigned)MIN_LOG);
    table->log = used_count == 1 ? 0 : BG_MIN(log, max_log);
    share_states(counts, total, used_count, table);
    place_states(table);
}

uint8_t *bg_fse_describe(const bg_fse_table *table, uint8_t *to) {
    bg_bit_writer writer = {0};
    writer.to = to;
    bg_bits_put(&writer, table->log - MIN_LOG, LOG_BITS);

    /* Each share is written plus one, in just the bits that the largest possible one needs. */
    uint32_t largest = (1U << table->log) + 1;
    for (size_t symbol = 0; symbol <= table->last_symbol; symbol++) {
        const uint32_t share = table->symbols[symbol].share;
        const uint32_t value = share + 1;
        const unsigned short_bits = bg_highest_bit(largest);
        const uint32_t short_count = (2U << short_bits) - 1 - largest;
        bg_bits_put(&writer, value >> short_bits ? value + short_count : value,
                    short_bits + (value >= short_count));
        largest -= share;

        for (unsigned zeros = MAX_ZEROS; share == 0 && zeros == MAX_ZEROS;) {
            for (zeros = 0; zeros < MAX_ZEROS && table->symbols[symbol + 1].share == 0; zeros++) {
                symbol++;
            }
            bg_bits_put(&writer, zeros, ZEROS_BITS);
            bg_bits_flush(&writer);
        }
        bg_bits_flush(&writer);
    }
    return bg_bits_end(&writer);
}
