/* The database's files are described in RFC 8536. */
#include "base/time_zone.h"

#include "base/calendar.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define USUAL_FOLDER "/usr/share/zoneinfo"
#define LARGEST_FILE (64 * BG_KIB)
#define MAGIC "TZif"
#define COUNTS_OFFSET 20
#define HEADER_SIZE 44
#define TYPE_SIZE 6
/* Java's zones, which wrote the files that matter here, know nothing before 1900. */
#define START_OF_1900 INT64_C(-2208988800)
#define WEEKDAY_OF_EPOCH 4
#define DAYS_PER_WEEK 7
#define MONTHS 12
#define LAST_WEEK 5

enum {
    UT_FLAGS,
    STANDARD_FLAGS,
    LEAP_SECONDS,
    CHANGES,
    TYPES,
    NAME_BYTES,
    COUNT_KINDS
};

static bool take(const char **at, char character) {
    const bool is_there = **at == character;
    *at += is_there;
    return is_there;
}

/* -1 when there is none. */
static int take_number(const char **at) {
    int number = -1;
    for (int digits = 0; digits < 3 && bg_is_digit(**at); digits++) {
        number = BG_MAX(number, 0) * 10 + *(*at)++ - '0';
    }
    return number;
}

/* [+-]hh[:mm[:ss]]. Leaves `*seconds` as it is when there is none. */
static bool take_duration(const char **at, int64_t *seconds) {
    const int64_t sign = !take(at, '+') && take(at, '-') ? -1 : 1;
    const int hours = take_number(at);
    const int minutes = take(at, ':') ? take_number(at) : 0;
    const int rest = take(at, ':') ? take_number(at) : 0;
    if (hours < 0 || minutes < 0 || rest < 0) {
        return false;
    }
    *seconds = sign * (hours * BG_SECONDS_PER_HOUR + minutes * INT64_C(60) + rest);
    return true;
}

static bool take_name(const char **at) {
    const char *start = *at;
    if (take(at, '<')) {
        *at += strcspn(*at, ">");
        return take(at, '>');
    }
    while (bg_is_letter(**at)) {
        (*at)++;
    }
    return *at > start;
}

static bool take_change(const char **at, bg_yearly_change *change) {
    change->month = take(at, ',') && take(at, 'M') ? take_number(at) : -1;
    change->week = take(at, '.') ? take_number(at) : -1;
    change->weekday = take(at, '.') ? take_number(at) : -1;
    change->seconds = 2 * BG_SECONDS_PER_HOUR;
    return change->month >= 1 && change->month <= MONTHS && change->week >= 1 && change->week <= LAST_WEEK &&
           change->weekday >= 0 && (!take(at, '/') || take_duration(at, &change->seconds));
}

/* Such as "EST5EDT,M3.2.0,M11.1.0", whose offsets are to the west. */
static bool read_rule(const char *at, bg_time_zone *zone) {
    int64_t west = 0;
    if (!take(&at, '\n') || !take_name(&at) || !take_duration(&at, &west)) {
        return false;
    }
    zone->standard_offset = -west;
    if (!take_name(&at)) {
        return true;
    }
    zone->summer_offset = take_duration(&at, &west) ? -west : zone->standard_offset + BG_SECONDS_PER_HOUR;
    return take_change(&at, &zone->summer[0]) && take_change(&at, &zone->summer[1]);
}

/* Returns the size of a header with its data, or 0 when the bytes do not hold that. */
static size_t measure_part(bg_bytes bytes, size_t time_size, size_t counts[COUNT_KINDS]) {
    if (bytes.size < HEADER_SIZE || !bg_bytes_starts_with(bytes, bg_bytes_of_text(MAGIC))) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_KINDS; i++) {
        counts[i] = bg_load_u32_big_endian(bytes.data + COUNTS_OFFSET + i * sizeof(uint32_t));
    }
    const size_t size = HEADER_SIZE + counts[CHANGES] * (time_size + 1) + counts[TYPES] * TYPE_SIZE +
                        counts[NAME_BYTES] + counts[LEAP_SECONDS] * (time_size + sizeof(uint32_t)) +
                        counts[STANDARD_FLAGS] + counts[UT_FLAGS];
    return size <= bytes.size ? size : 0;
}

/* A part with 32-bit times comes first, then the same with 64-bit ones, and then the rule. */
static bergy_status parse_file(bg_bytes file, bg_arena *arena, bg_time_zone *zone, bool *is_sound,
                               bergy_error *error) {
    size_t counts[COUNT_KINDS] = {0};
    const size_t skipped = measure_part(file, sizeof(int32_t), counts);
    const bg_bytes part = bg_bytes_of(file.data + skipped, file.size - skipped);
    const size_t size = skipped ? measure_part(part, sizeof(int64_t), counts) : 0;
    *is_sound = size > 0 && counts[TYPES] > 0 && read_rule((const char *)part.data + size, zone);
    if (!*is_sound) {
        return BERGY_OK;
    }

    int64_t *times = BG_NEW(arena, int64_t, counts[CHANGES]);
    int32_t *offsets = BG_NEW(arena, int32_t, counts[CHANGES]);
    BG_TRY_ALLOC(times && offsets, error);
    const uint8_t *indexes = part.data + HEADER_SIZE + counts[CHANGES] * sizeof *times;
    const uint8_t *types = indexes + counts[CHANGES];
    zone->first_offset = (int32_t)bg_load_u32_big_endian(types);
    for (size_t i = 0; *is_sound && i < counts[CHANGES]; i++) {
        *is_sound = indexes[i] < counts[TYPES];
        times[i] = (int64_t)__builtin_bswap64(bg_load_u64(part.data + HEADER_SIZE + i * sizeof *times));
        offsets[i] = *is_sound ? (int32_t)bg_load_u32_big_endian(types + (size_t)indexes[i] * TYPE_SIZE) : 0;
    }
    zone->change_times = times;
    zone->offsets = offsets;
    zone->change_count = counts[CHANGES];
    return BERGY_OK;
}

static bool read_fixed_name(const char *name, bg_time_zone *zone) {
    const char *rest = bg_text_after(name, "GMT");
    if (rest && bg_index_in("+-", *rest) >= 0) {
        return take_duration(&rest, &zone->standard_offset) && !*rest;
    }
    return bg_text_equal(name, "UTC") || bg_text_equal(name, "GMT") || bg_text_equal(name, "Etc/UTC");
}

bergy_status bg_time_zone_load(bg_bytes name, bg_arena *arena, bg_time_zone *zone, bergy_error *error) {
    *zone = (bg_time_zone){0};
    const char *text = bg_arena_copy(arena, name.data, name.size);
    BG_TRY_ALLOC(text, error);
    if (read_fixed_name(text, zone)) {
        return BERGY_OK;
    }

    const char *folder = getenv("TZDIR");
    const char *path = bg_arena_format(arena, "%s/%s", folder && *folder ? folder : USUAL_FOLDER, text);
    uint8_t *content = BG_NEW(arena, uint8_t, LARGEST_FILE + 1);
    BG_TRY_ALLOC(path && content, error);
    /* The name comes from a data file, and no zone's has a dot to climb out of the folder with. */
    FILE *file = strchr(text, '.') ? NULL : fopen(path, "rbe");
    bool is_sound = false;
    if (file) {
        const size_t size = fread(content, 1, LARGEST_FILE, file);
        (void)fclose(file);
        BG_TRY(parse_file(bg_bytes_of(content, size), arena, zone, &is_sound, error));
    }
    return is_sound ? BERGY_OK
                    : BG_FAIL(error, BERGY_UNSUPPORTED,
                              "the time zone '%.*s' is not in the system's database; is tzdata installed?",
                              BG_SHOW(name));
}

static int64_t local_time_of(const bg_yearly_change *change, int64_t year) {
    const int64_t first = bg_date_to_days((bg_date){year, change->month, 1});
    int64_t day = first + bg_floor_modulo(change->weekday - first - WEEKDAY_OF_EPOCH, DAYS_PER_WEEK) +
                  (change->week - INT64_C(1)) * DAYS_PER_WEEK;
    day -= bg_date_from_days(day).month == change->month ? 0 : DAYS_PER_WEEK;
    return day * BG_SECONDS_PER_DAY + change->seconds;
}

static int64_t offset_by_rule(const bg_time_zone *zone, int64_t seconds) {
    if (zone->summer[0].month == 0) {
        return zone->standard_offset;
    }
    const int64_t year =
        bg_date_from_days(bg_floor_divide(seconds + zone->standard_offset, BG_SECONDS_PER_DAY)).year;
    const int64_t start = local_time_of(&zone->summer[0], year) - zone->standard_offset;
    const int64_t end = local_time_of(&zone->summer[1], year) - zone->summer_offset;
    const bool is_summer =
        start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? zone->summer_offset : zone->standard_offset;
}

int64_t bg_time_zone_offset(const bg_time_zone *zone, int64_t epoch_seconds) {
    size_t passed = 0;
    for (size_t end = zone->change_count; passed < end;) {
        const size_t middle = passed + (end - passed) / 2;
        if (zone->change_times[middle] <= epoch_seconds) {
            passed = middle + 1;
        } else {
            end = middle;
        }
    }
    if (epoch_seconds < START_OF_1900) {
        return zone->standard_offset;
    }
    if (passed == zone->change_count) {
        return offset_by_rule(zone, epoch_seconds);
    }
    return passed > 0 ? zone->offsets[passed - 1] : zone->first_offset;
}
