/* ORC data files. The input is the file of any time zone that they name, and then as fuzz_take_data_file
 * says. */
#include "fuzz/harness/data_file.h"
#include "fuzz/harness/files.h"

void fuzz_orc(bg_bytes input) {
    fuzz_put_file("zoneinfo", fuzz_take_part(&input));
    fuzz_data_file data;
    if (fuzz_take_data_file(&input, BG_FORMAT_ORC, &data)) {
        fuzz_check_filtering(&data, false);
    }
}
