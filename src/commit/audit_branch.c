#include "commit/audit_branch.h"

#include "base/clock.h"

#include <inttypes.h>

/* So many always fit an int64. */
#define MOST_DIGITS 18

bergy_status bg_audit_branch_name(bg_arena *arena, const char **name, bergy_error *error) {
    char uuid[BG_UUID_TEXT_SIZE];
    BG_TRY(bg_random_uuid(uuid, error));
    *name = bg_arena_format(arena, BG_AUDIT_BRANCH_PREFIX "%" PRId64 "-%s", bg_clock_now_ms(), uuid);
    BG_TRY_ALLOC(*name, error);
    return BERGY_OK;
}

bool bg_audit_branch_parse(const char *name, int64_t *created_ms) {
    const char *time = bg_text_after(name, BG_AUDIT_BRANCH_PREFIX);
    const size_t digits = time ? strspn(time, "0123456789") : 0;
    uint8_t uuid[BG_UUID_SIZE];
    if (digits == 0 || digits > MOST_DIGITS || time[digits] != '-' ||
        !bg_parse_uuid(bg_bytes_of_text(time + digits + 1), uuid)) {
        return false;
    }
    *created_ms = 0;
    for (size_t i = 0; i < digits; i++) {
        *created_ms = *created_ms * 10 + (time[i] - '0');
    }
    return true;
}
