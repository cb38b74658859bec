/* Time and chance. */
#ifndef BG_BASE_CLOCK_H
#define BG_BASE_CLOCK_H

#include "base/text.h"

/* Milliseconds since 1970. */
int64_t bg_clock_now_ms(void);
/* For spans: it starts anywhere, and is neither set nor frozen. */
int64_t bg_clock_steady_ms(void);
/* Ends early when the work is cancelled. */
void bg_clock_sleep_ms(int64_t milliseconds);

/* For tests: stops the clock at a time, after which sleeping only moves it. 0 restores the real one. */
void bg_clock_freeze(int64_t now_ms);

/* From the kernel, so that forked processes differ. */
bergy_status bg_random_bytes(void *to, size_t size, bergy_error *error);
bergy_status bg_random_uuid(char text[BG_UUID_TEXT_SIZE], bergy_error *error);

#endif
