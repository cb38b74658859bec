#include "base/clock.h"

#include "base/calendar.h"
#include "base/cancel.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <time.h>

static _Atomic int64_t frozen_ms;

void bg_clock_freeze(int64_t now_ms) {
    frozen_ms = now_ms;
}

int64_t bg_clock_now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return frozen_ms ? frozen_ms : now.tv_sec * BG_MILLIS_PER_SECOND + now.tv_nsec / BG_NANOS_PER_MILLI;
}

int64_t bg_clock_steady_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * BG_MILLIS_PER_SECOND + now.tv_nsec / BG_NANOS_PER_MILLI;
}

void bg_clock_sleep_ms(int64_t milliseconds) {
    if (frozen_ms) {
        frozen_ms += milliseconds;
        return;
    }
    const int64_t start_ms = bg_clock_steady_ms();
    for (int64_t left_ms = milliseconds; left_ms > 0 && !bg_is_cancelled();
         left_ms = milliseconds - (bg_clock_steady_ms() - start_ms)) {
        const struct timespec span = {0, BG_MIN(left_ms, BG_CANCEL_POLL_MS) * BG_NANOS_PER_MILLI};
        nanosleep(&span, NULL);
    }
}

bergy_status bg_random_bytes(void *to, size_t size, bergy_error *error) {
    if (getentropy(to, size) != 0) {
        return BG_FAIL(error, BERGY_IO_FAILED, "the system gives no random bytes: %s", strerror(errno));
    }
    return BERGY_OK;
}

bergy_status bg_random_uuid(char text[BG_UUID_TEXT_SIZE], bergy_error *error) {
    uint8_t uuid[BG_UUID_SIZE];
    BG_TRY(bg_random_bytes(uuid, sizeof uuid, error));
    uuid[6] = (uint8_t)((uuid[6] & 0x0F) | 0x40); /* version 4 */
    uuid[8] = (uint8_t)((uuid[8] & 0x3F) | 0x80); /* the RFC's variant */
    bg_format_uuid(uuid, text);
    return BERGY_OK;
}
