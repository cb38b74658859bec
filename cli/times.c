/* Options that give a time or an age. */
#include "command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
/* Fewer, as milliseconds, are early in 1970, which nobody means. */
#define FEWEST_EPOCH_DIGITS 11
#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define NANOS_PER_MILLI 1000000

int64_t epoch_now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / NANOS_PER_MILLI;
}

/* Such as 90m or 7d. */
static bool parse_age(const char *text, int64_t *age_ms) {
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"ms", 1},      {"s", SECOND_MS}, {"m", MINUTE_MS},
                 {"h", HOUR_MS}, {"d", DAY_MS},    {"w", 7 * DAY_MS}};

    const size_t digits = strspn(text, DIGITS);
    errno = 0;
    const int64_t count = strtoll(text, NULL, 10);
    for (size_t i = 0; digits > 0 && !errno && i < COUNT_OF(units); i++) {
        if (strcmp(text + digits, units[i].name) == 0) {
            return !__builtin_mul_overflow(count, units[i].milliseconds, age_ms);
        }
    }
    return false;
}

bergy_status option_age(invocation *call, const option_spec *spec, int64_t *age_ms) {
    const char *text = option(call, spec);
    *age_ms = 0;
    return !text || (parse_age(text, age_ms) && *age_ms > 0)
               ? BERGY_OK
               : MISUSE(call, "--%s is '%s', but must be an age such as 90m, 12h or 7d", spec->name, text);
}

bergy_status option_time(invocation *call, const option_spec *spec, bool *is_given, int64_t *epoch_ms) {
    const char *text = option(call, spec);
    if (text && strspn(text, DIGITS) == strlen(text) && strlen(text) < FEWEST_EPOCH_DIGITS) {
        return MISUSE(call, "--%s is '%s': an age needs a unit, as in 7d, and a date dashes", spec->name,
                      text);
    }
    if (!text || strspn(text, DIGITS) == strlen(text)) {
        return option_number(call, spec, is_given, epoch_ms);
    }
    *is_given = true;
    int64_t age_ms;
    if (parse_age(text, &age_ms)) {
        *epoch_ms = epoch_now_ms() - age_ms;
        return BERGY_OK;
    }
    const bergy_status status = bergy_time_parse(text, epoch_ms, &call->error);
    call->is_misused = status != BERGY_OK;
    return status;
}
