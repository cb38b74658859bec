#include "change/modes.h"
#include "change/upsert/join.h"

static bergy_status check_options(const bg_target *target) {
    const bergy_write_options *options = &target->change->options;
    bergy_error *error = target->change->error;
    if (options->skips_updates && options->skips_inserts) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "no upsert options selected...exiting");
    }
    if (options->uses_equality_deletes && (options->skips_updates || options->skips_inserts)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "equality deletes cannot tell updates from inserts, since the table is not read");
    }
    if (options->uses_equality_deletes && target->table->format_version == 1) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                       "equality deletes need format version 2; upgrade the table");
    }
    return BERGY_OK;
}

bergy_status bg_upsert(bg_target *target, struct ArrowArrayStream *rows) {
    bg_key key;
    BG_TRY(check_options(target));
    BG_TRY(bg_key_bind(target->change, &key));

    bg_upsert_input input;
    bergy_status status = bg_upsert_input_open(&input, target->change, &key, rows);
    if (status == BERGY_OK) {
        status = target->change->options.uses_equality_deletes ? bg_upsert_by_equality_deletes(&input)
                                                               : bg_upsert_by_join(target, &input);
    }
    bg_upsert_input_release(&input);
    return status;
}
