#include "change/change.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
bergy_status bergy_transaction_update(bergy_transaction *transaction, const bergy_assignment *assignments,
                                      size_t assignment_count, const bergy_filter *filter,
                                      const bergy_write_options *options, bergy_write_result *result,
                                      bergy_error *error) {
    return BG_FAIL(error, BERGY_UNSUPPORTED, "this change is not supported");
}
