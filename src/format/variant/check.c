#include "format/variant/check.h"

#include "base/limits.h"
#include "base/text.h"
#include "format/variant/encoding.h"

/* UTF-8's first bytes of U+E000, and of the code points that UTF-16 puts before that. */
#define FIRST_AFTER_SURROGATES 0xEE
#define FIRST_SUPPLEMENTARY 0xF0

/* Spark sorts names by their UTF-16 units, so that order passes too. */
static bool are_in_order(bg_bytes before, bg_bytes after) {
    size_t at = 0;
    while (at < before.size && at < after.size && before.data[at] == after.data[at]) {
        at++;
    }
    if (at == before.size || at == after.size) {
        return before.size < after.size;
    }
    return before.data[at] < after.data[at] ||
           (before.data[at] >= FIRST_SUPPLEMENTARY && after.data[at] >= FIRST_AFTER_SURROGATES &&
            after.data[at] < FIRST_SUPPLEMENTARY);
}

static bergy_status check_names(bg_bytes metadata, bg_variant_names *names, bergy_error *error) {
    BG_TRY(bg_variant_names_open(metadata, names, error));
    bg_bytes name = {0};
    for (size_t id = 0; id < names->count; id++) {
        const bg_bytes before = name;
        BG_TRY(bg_variant_name(names, id, &name, error));
        if (!bg_utf8_is_valid(name)) {
            return BG_FAIL_DAMAGED_VARIANT(error, "a name is not UTF-8");
        }
        if (names->is_sorted && id > 0 && !are_in_order(before, name)) {
            return BG_FAIL_DAMAGED_VARIANT(error, "its names are not sorted, though its metadata says so");
        }
    }
    return BERGY_OK;
}

static bergy_status check_value(const bg_variant_names *names, bg_variant *value, int depth,
                                bergy_error *error) {
    if (value->type == BG_VARIANT_STRING && !bg_utf8_is_valid(value->content)) {
        return BG_FAIL_DAMAGED_VARIANT(error, "a string is not UTF-8");
    }
    if (value->member_count && depth >= BG_MAX_VARIANT_DEPTH) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "a variant is nested more than %d deep",
                       BG_MAX_VARIANT_DEPTH);
    }

    bg_bytes name = {0};
    for (size_t i = 0; i < value->member_count; i++) {
        const bg_bytes before = name;
        if (value->type == BG_VARIANT_OBJECT) {
            BG_TRY(bg_variant_name(names, bg_variant_member_id(value, i), &name, error));
            if (i > 0 && !are_in_order(before, name)) {
                return BG_FAIL_DAMAGED_VARIANT(error,
                                               "an object's fields are repeated, or not sorted by name");
            }
        }
        bg_variant member;
        BG_TRY(bg_variant_take_member(value, i, &member, error));
        BG_TRY(check_value(names, &member, depth + 1, error));
    }
    return BERGY_OK;
}

static bergy_status check_all(bg_span metadata, bg_span values, bergy_error *error) {
    bg_variant_names names = {0};
    bg_bytes checked = {0};
    for (size_t row = 0; row < values.count; row++) {
        const bg_bytes own = bg_column_bytes_at(metadata.column, metadata.start + row);
        if (row == 0 || !bg_bytes_equal(own, checked)) {
            BG_TRY(check_names(own, &names, error));
            checked = own;
        }
        bg_variant value;
        BG_TRY(bg_variant_open(bg_column_bytes_at(values.column, values.start + row), &value, error));
        BG_TRY(check_value(&names, &value, 0, error));
    }
    return BERGY_OK;
}

bergy_status bg_variants_check(bg_span metadata, bg_span values, bergy_error *error) {
    bergy_error flaw;
    return check_all(metadata, values, &flaw) == BERGY_OK
               ? BERGY_OK
               : BG_FAIL(error, BERGY_INVALID_DATA, "%s", flaw.message);
}
