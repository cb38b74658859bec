#include "base/crc32.h"

#include <pthread.h>

#define POLYNOMIAL 0x82F63B78U
#define WORD_SIZE 8

/* Row n moves a byte past n more. */
static uint32_t table[WORD_SIZE][UINT8_MAX + 1];

static void fill_table(void) {
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        uint32_t crc = byte;
        for (size_t row = 0; row < WORD_SIZE; row++) {
            for (int bit = 0; bit < 8; bit++) {
                crc = (crc >> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
            }
            table[row][byte] = crc;
        }
    }
}

static uint32_t add_words(uint32_t crc, const uint8_t *data, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = bg_load_u64(data + i * WORD_SIZE) ^ crc;
        crc = 0;
        for (size_t j = 0; j < WORD_SIZE; j++) {
            crc ^= table[WORD_SIZE - 1 - j][(uint8_t)(word >> (8 * j))];
        }
    }
    return crc;
}

uint32_t bg_crc32c(uint32_t crc, const void *data, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, fill_table);
    crc = add_words(~crc, data, size / WORD_SIZE);
    for (size_t i = size - size % WORD_SIZE; i < size; i++) {
        crc = (crc >> 8) ^ table[0][(uint8_t)(crc ^ ((const uint8_t *)data)[i])];
    }
    return ~crc;
}
