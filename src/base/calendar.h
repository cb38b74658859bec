/* Dates and times of the proleptic Gregorian calendar, and their ISO 8601 text. */
#ifndef BG_BASE_CALENDAR_H
#define BG_BASE_CALENDAR_H

#include "base/buffer.h"

#define BG_NANOS_PER_MICRO INT64_C(1000)
#define BG_MICROS_PER_MILLI INT64_C(1000)
#define BG_NANOS_PER_MILLI INT64_C(1000000)
#define BG_MILLIS_PER_SECOND INT64_C(1000)
#define BG_MICROS_PER_SECOND INT64_C(1000000)
#define BG_NANOS_PER_SECOND INT64_C(1000000000)
#define BG_SECONDS_PER_HOUR INT64_C(3600)
#define BG_SECONDS_PER_DAY INT64_C(86400)
#define BG_MICROS_PER_DAY (BG_SECONDS_PER_DAY * BG_MICROS_PER_SECOND)
#define BG_EPOCH_YEAR 1970

typedef struct bg_date {
    int64_t year;
    int month; /* from 1 */
    int day;   /* from 1 */
} bg_date;

bg_date bg_date_from_days(int64_t days);
int64_t bg_date_to_days(bg_date date);
bool bg_date_is_valid(bg_date date);

typedef struct bg_instant {
    int64_t seconds; /* since 1970, in UTC when there is an offset */
    int32_t nanos;   /* never negative */
    bool has_time;
    bool has_offset;
} bg_instant;

/* Each takes the whole text or returns false. */
bool bg_parse_date(bg_bytes text, int64_t *days);
/* HH:MM, with seconds and a fraction of up to nine digits if there are any. */
bool bg_parse_time(bg_bytes text, int64_t *nanos);
/* A date; then perhaps "T" or a space, and a time; then perhaps "Z" or an offset. */
bool bg_parse_instant(bg_bytes text, bg_instant *instant);

/* `per_second` gives the unit: 1, 1000, 1000000 or 1000000000. A zero fraction is left out. */
void bg_append_date(bg_buffer *text, int64_t days);
void bg_append_time(bg_buffer *text, int64_t ticks, int64_t per_second);
void bg_append_timestamp(bg_buffer *text, int64_t ticks, int64_t per_second);

#endif
