#include "change/change.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
bergy_status bergy_transaction_add_files(bergy_transaction *transaction, const char *const *locations,
                                         size_t count, bool allows_duplicates,
                                         const bergy_write_options *options, bergy_write_result *result,
                                         bergy_error *error) {
    return BG_FAIL(error, BERGY_UNSUPPORTED, "this change is not supported");
}
