#include "storage/http/date.h"

#include "base/calendar.h"
#include "storage/identity.h"

#include <stdio.h>
#include <time.h>

/* strftime's would follow the locale. */
static const char *const DAYS[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
static const char *const MONTHS[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

const char *bg_http_date_text(int64_t time_ms, bg_arena *arena) {
    const time_t seconds = time_ms / BG_MILLIS_PER_SECOND;
    struct tm parts = {0};
    (void)gmtime_r(&seconds, &parts);
    return bg_arena_format(arena, "%s, %02d %s %d %02d:%02d:%02d GMT", DAYS[parts.tm_wday], parts.tm_mday,
                           MONTHS[parts.tm_mon], parts.tm_year + 1900, parts.tm_hour, parts.tm_min,
                           parts.tm_sec);
}

int64_t bg_http_date_ms(const char *text) {
    char day[sizeof "09"];
    char month[sizeof "Sep"];
    char year[sizeof "2009"];
    char time[sizeof "09:20:02"];
    if (!text || sscanf(text, "%*3s, %2s %3s %4s %8s GMT", day, month, year, time) != 4) {
        return -1;
    }
    size_t index = 0;
    while (index < BG_COUNT_OF(MONTHS) && strcmp(MONTHS[index], month) != 0) {
        index++;
    }
    char instant[2 * sizeof "2009-09-09T09:20:02Z"];
    (void)snprintf(instant, sizeof instant, "%s-%02zu-%sT%sZ", year, index + 1, day, time);
    int64_t milliseconds;
    return bg_parse_instant_ms(instant, &milliseconds) ? milliseconds : -1;
}
