#include "base/calendar.h"

#include "base/text.h"

#include <inttypes.h>

/* Years are counted from March here, so that the leap day comes last. */
#define DAYS_PER_400_YEARS 146097
#define DAYS_FROM_MARCH_OF_YEAR_0 719468
#define LONGEST_YEAR_DIGITS 7
#define FRACTION_DIGITS 9

static int64_t days_before_year(int64_t year_of_cycle) {
    return year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100 + year_of_cycle / 400;
}

static int days_before_month(int months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

bg_date bg_date_from_days(int64_t days) {
    days += DAYS_FROM_MARCH_OF_YEAR_0;
    const int64_t day_of_cycle = bg_floor_modulo(days, DAYS_PER_400_YEARS);
    int64_t year = day_of_cycle / 365;
    year -= days_before_year(year) > day_of_cycle;

    const int day_of_year = (int)(day_of_cycle - days_before_year(year));
    const int months_since_march = (5 * day_of_year + 2) / 153;
    const int month = (months_since_march + 2) % 12 + 1;
    year += bg_floor_divide(days, DAYS_PER_400_YEARS) * 400 + (month <= 2);
    return (bg_date){year, month, day_of_year - days_before_month(months_since_march) + 1};
}

int64_t bg_date_to_days(bg_date date) {
    const int64_t year = date.year - (date.month <= 2);
    return bg_floor_divide(year, 400) * DAYS_PER_400_YEARS + days_before_year(bg_floor_modulo(year, 400)) +
           days_before_month((date.month + 9) % 12) + date.day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

bool bg_date_is_valid(bg_date date) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.month < 1 || date.month > 12 || date.day < 1) {
        return false;
    }
    const bool is_leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    return date.day <= lengths[date.month - 1] + (date.month == 2 && is_leap);
}

static bool take_character(bg_bytes *text, char wanted) {
    if (text->size == 0 || text->data[0] != (uint8_t)wanted) {
        return false;
    }
    *text = bg_bytes_of(text->data + 1, text->size - 1);
    return true;
}

/* Returns how many digits it took: 0 when there are too few. */
static size_t take_digits(bg_bytes *text, size_t fewest, size_t most, int *number) {
    size_t count = 0;
    for (*number = 0; count < most && count < text->size && bg_is_digit(text->data[count]); count++) {
        *number = *number * 10 + (text->data[count] - '0');
    }
    if (count < fewest) {
        return 0;
    }
    *text = bg_bytes_of(text->data + count, text->size - count);
    return count;
}

static bool take_date(bg_bytes *text, int64_t *days) {
    const bool is_negative = take_character(text, '-');
    const bool has_sign = is_negative || take_character(text, '+');
    int year;
    bg_date date;
    if (!take_digits(text, 4, has_sign ? LONGEST_YEAR_DIGITS : 4, &year) || !take_character(text, '-') ||
        !take_digits(text, 2, 2, &date.month) || !take_character(text, '-') ||
        !take_digits(text, 2, 2, &date.day)) {
        return false;
    }

    date.year = is_negative ? -year : year;
    if (!bg_date_is_valid(date)) {
        return false;
    }
    *days = bg_date_to_days(date);
    return *days >= INT32_MIN && *days <= INT32_MAX;
}

static bool take_time(bg_bytes *text, int64_t *nanos) {
    int hour;
    int minute;
    int second = 0;
    int fraction = 0;
    if (!take_digits(text, 2, 2, &hour) || !take_character(text, ':') || !take_digits(text, 2, 2, &minute)) {
        return false;
    }

    const bool has_seconds = take_character(text, ':');
    if (has_seconds && !take_digits(text, 2, 2, &second)) {
        return false;
    }
    if (has_seconds && take_character(text, '.')) {
        size_t digits = take_digits(text, 1, FRACTION_DIGITS, &fraction);
        if (!digits) {
            return false;
        }
        for (; digits < FRACTION_DIGITS; digits++) {
            fraction *= 10;
        }
    }

    *nanos = ((hour * 60 + minute) * 60 + second) * BG_NANOS_PER_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

static bool take_offset(bg_bytes *text, int64_t *seconds) {
    *seconds = 0;
    if (take_character(text, 'Z') || take_character(text, 'z')) {
        return true;
    }

    const bool is_negative = take_character(text, '-');
    int hours;
    int minutes = 0;
    if (!(is_negative || take_character(text, '+')) || !take_digits(text, 2, 2, &hours)) {
        return false;
    }
    if ((take_character(text, ':') || text->size > 0) && !take_digits(text, 2, 2, &minutes)) {
        return false;
    }
    *seconds = (int64_t)(hours * 60 + minutes) * (is_negative ? -60 : 60);
    return hours < 24 && minutes < 60;
}

bool bg_parse_date(bg_bytes text, int64_t *days) {
    return take_date(&text, days) && text.size == 0;
}

bool bg_parse_time(bg_bytes text, int64_t *nanos) {
    return take_time(&text, nanos) && text.size == 0;
}

bool bg_parse_instant(bg_bytes text, bg_instant *instant) {
    int64_t days;
    int64_t nanos = 0;
    int64_t offset = 0;
    if (!take_date(&text, &days)) {
        return false;
    }

    instant->has_time = take_character(&text, 'T') || take_character(&text, ' ');
    if (instant->has_time && !take_time(&text, &nanos)) {
        return false;
    }
    instant->has_offset = instant->has_time && text.size > 0;
    if (instant->has_offset && !take_offset(&text, &offset)) {
        return false;
    }

    instant->seconds = days * BG_SECONDS_PER_DAY + nanos / BG_NANOS_PER_SECOND - offset;
    instant->nanos = (int32_t)(nanos % BG_NANOS_PER_SECOND);
    return text.size == 0;
}

static void append_digits(bg_buffer *text, char before, int64_t number, size_t count) {
    char digits[1 + FRACTION_DIGITS] = {before};
    for (size_t i = count; i > 0; i--, number /= 10) {
        digits[i] = (char)('0' + number % 10);
    }
    bg_buffer_append(text, before ? digits : digits + 1, before ? count + 1 : count);
}

void bg_append_date(bg_buffer *text, int64_t days) {
    const bg_date date = bg_date_from_days(days);
    if (date.year < 0 || date.year > 9999) {
        bg_buffer_append_format(text, "%+05" PRId64, date.year);
    } else {
        append_digits(text, 0, date.year, 4);
    }
    append_digits(text, '-', date.month, 2);
    append_digits(text, '-', date.day, 2);
}

void bg_append_time(bg_buffer *text, int64_t ticks, int64_t per_second) {
    const int64_t seconds = bg_floor_modulo(bg_floor_divide(ticks, per_second), BG_SECONDS_PER_DAY);
    append_digits(text, 0, seconds / BG_SECONDS_PER_HOUR, 2);
    append_digits(text, ':', seconds / 60 % 60, 2);
    append_digits(text, ':', seconds % 60, 2);

    const int64_t fraction = bg_floor_modulo(ticks, per_second);
    if (fraction) {
        size_t digits = 0;
        for (int64_t unit = per_second; unit > 1; unit /= 10) {
            digits++;
        }
        append_digits(text, '.', fraction, digits);
    }
}

void bg_append_timestamp(bg_buffer *text, int64_t ticks, int64_t per_second) {
    bg_append_date(text, bg_floor_divide(ticks, per_second * BG_SECONDS_PER_DAY));
    bg_buffer_append_byte(text, 'T');
    bg_append_time(text, ticks, per_second);
}
