/* Avro data files: the container, the schema and the decoder. See fuzz_take_data_file for the input. */
#include "fuzz/harness/data_file.h"

void fuzz_avro(bg_bytes input) {
    fuzz_data_file data;
    if (fuzz_take_data_file(&input, BG_FORMAT_AVRO, &data)) {
        /* They have no statistics to lie with. */
        fuzz_check_filtering(&data, true);
    }
}
