#include "base/crc32.h"

#include "support/reading.h"
#include "support/test.h"

static uint32_t crc_bit_by_bit(const uint8_t *data, size_t size) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * size; i++) {
        crc = (crc >> 1) ^ (((crc ^ (uint32_t)(data[i / 8] >> (i % 8))) & 1) * 0xEDB88320U);
    }
    return ~crc;
}

static void check_sizes(void) {
    uint8_t data[700];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof data; i++) {
        data[i] = (uint8_t)test_random(&seed);
    }

    assert_int_equal(bg_crc32(0, "123456789", 9), 0xCBF43926U);
    for (size_t size = 0; size <= sizeof data; size++) {
        const size_t cut = size / 3;
        assert_int_equal(bg_crc32(bg_crc32(0, data, cut), data + cut, size - cut),
                         crc_bit_by_bit(data, size));
    }
}

static void every_kernel_gives_the_standard_crc(void **state) {
    (void)state;
    test_each_simd_level(check_sizes);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_gives_the_standard_crc)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
