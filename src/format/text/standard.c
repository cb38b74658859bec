#include "format/text/standard.h"

#include <strings.h>

#define MINUS_SIGN "\xE2\x88\x92"
#define GROUP_DIGITS 3
#define MONTH_ABBREVIATION_SIZE 3
#define HOURS_ON_A_CLOCK 12

static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};

static void put(bg_standard_text *text, bg_bytes *from, size_t count) {
    memcpy(text->data + text->size, from->data, count);
    text->size += count;
    *from = bg_bytes_after(*from, count);
}

static void put_digits(bg_standard_text *text, int value, size_t count) {
    for (size_t i = count; i > 0; i--, value /= 10) {
        text->data[text->size + i - 1] = (char)('0' + value % 10);
    }
    text->size += count;
}

/* The size of the mark between thousands that starts the text, or 0. */
static size_t find_group_mark(bg_bytes text, bg_convention convention) {
    const char *const marks[] = {convention == BG_CONVENTION_FIRST ? "," : ".",
                                 " ",
                                 "'",
                                 "\xC2\xA0",
                                 "\xE2\x80\xAF",
                                 "\xE2\x80\x99",
                                 "\xE2\x80\x89"};
    for (size_t i = 0; text.size > GROUP_DIGITS && i < BG_COUNT_OF(marks); i++) {
        const bg_bytes mark = bg_bytes_of_text(marks[i]);
        if (bg_bytes_starts_with(text, mark) &&
            bg_count_digits(bg_bytes_after(text, mark.size)) == GROUP_DIGITS) {
            return mark.size;
        }
    }
    return 0;
}

/* Ledgers write (1.50) and 1.50-. With no mark in them, those are as likely to be codes. */
static bool take_minus(bg_bytes *cell, bool has_mark) {
    const bg_bytes minus = bg_bytes_of_text(cell->data[0] == '-' ? "-" : MINUS_SIGN);
    const uint8_t last = cell->data[cell->size - 1];
    if (bg_bytes_starts_with(*cell, minus)) {
        *cell = bg_bytes_after(*cell, minus.size);
    } else if (has_mark && cell->data[0] == '(' && last == ')') {
        *cell = bg_bytes_of(cell->data + 1, cell->size - 2);
    } else if (has_mark && last == '-') {
        cell->size--;
    } else {
        return false;
    }
    return true;
}

bool bg_standardise_number(bg_bytes cell, bg_convention convention, bg_standard_text *text) {
    text->size = 0;
    text->is_conventional = memchr(cell.data, ',', cell.size) || memchr(cell.data, '.', cell.size);
    if (take_minus(&cell, text->is_conventional)) {
        text->data[text->size++] = '-';
    } else {
        put(text, &cell, cell.data[0] == '+');
    }

    const size_t first_digits = bg_count_digits(cell);
    const bool may_group = first_digits > 0 && first_digits <= GROUP_DIGITS && cell.data[0] != '0';
    put(text, &cell, first_digits);
    size_t mark = may_group ? find_group_mark(cell, convention) : 0;
    text->may_be_code = mark > 0 && cell.data[0] == ' ' && !text->is_conventional;
    while (mark > 0) {
        cell = bg_bytes_after(cell, mark);
        put(text, &cell, GROUP_DIGITS);
        mark = find_group_mark(cell, convention);
    }

    if (cell.size > 0 && cell.data[0] == bg_decimal_mark(convention)) {
        text->data[text->size++] = '.';
        cell = bg_bytes_after(cell, 1);
    }
    const bool has_stray_point = memchr(cell.data, '.', cell.size);
    put(text, &cell, cell.size);
    return !has_stray_point;
}

typedef struct date_part {
    int value;
    size_t digits; /* 0 for a month's name */
} date_part;

static bool take_date_part(bg_bytes *cell, date_part *part) {
    *part = (date_part){.digits = bg_count_digits(*cell)};
    for (size_t i = 0; i < BG_MIN(part->digits, 4); i++) {
        part->value = part->value * 10 + (cell->data[i] - '0');
    }

    size_t letters = 0;
    while (!part->digits && letters < cell->size && bg_is_letter(cell->data[letters])) {
        letters++;
    }
    for (size_t month = 0; letters >= MONTH_ABBREVIATION_SIZE && month < BG_COUNT_OF(month_names); month++) {
        const bool is_named = letters <= strlen(month_names[month]) &&
                              strncasecmp((const char *)cell->data, month_names[month], letters) == 0;
        part->value = is_named ? (int)month + 1 : part->value;
    }
    *cell = bg_bytes_after(*cell, part->digits + letters);
    return part->digits <= 4 && (part->digits > 0 || part->value > 0);
}

static uint8_t take_date_mark(bg_bytes *cell) {
    const uint8_t mark = cell->size > 0 ? cell->data[0] : 0;
    if (bg_index_in("-/., ", mark) < 0) {
        return 0;
    }
    *cell = bg_trim(bg_bytes_after(*cell, 1));
    return mark;
}

/* A year has four digits, since two leave the century open. */
static bool take_date(bg_bytes *cell, bg_convention convention, bg_standard_text *text) {
    date_part parts[3];
    uint8_t marks[2];
    for (size_t i = 0; i < BG_COUNT_OF(marks); i++) {
        marks[i] = take_date_part(cell, &parts[i]) ? take_date_mark(cell) : 0;
        if (!marks[i]) {
            return false;
        }
    }
    if (!take_date_part(cell, &parts[2])) {
        return false;
    }

    const bool has_name = !parts[0].digits || !parts[1].digits;
    const bool is_year_first = parts[0].digits == 4;
    const bool is_open = !is_year_first && !has_name;
    const bool is_month_first = !parts[0].digits || (is_open && convention == BG_CONVENTION_SECOND);
    const date_part year = parts[is_year_first ? 0 : 2];
    const date_part month = parts[is_month_first ? 0 : 1];
    const date_part day = is_year_first ? parts[2] : parts[is_month_first];
    if (year.digits != 4 || month.digits > 2 || day.digits < 1 || day.digits > 2 ||
        (!has_name && (marks[0] != marks[1] || marks[0] == ' ' || marks[0] == ','))) {
        return false;
    }
    text->is_conventional = is_open && day.value != month.value;
    put_digits(text, year.value, 4);
    text->data[text->size++] = '-';
    put_digits(text, month.value, 2);
    text->data[text->size++] = '-';
    put_digits(text, day.value, 2);
    return true;
}

static bool take_suffix(bg_bytes *cell, const char *suffix) {
    const size_t size = strlen(suffix);
    const bool is_there =
        cell->size > size && bg_equal_ignoring_case(bg_bytes_after(*cell, cell->size - size), suffix);
    *cell = is_there ? bg_trim(bg_bytes_of(cell->data, cell->size - size)) : *cell;
    return is_there;
}

static bool put_time(bg_bytes cell, bg_standard_text *text) {
    const bool is_utc = take_suffix(&cell, "UTC") || take_suffix(&cell, "GMT");
    const bool is_afternoon = take_suffix(&cell, "PM");
    const bool is_on_clock = is_afternoon || take_suffix(&cell, "AM");
    date_part hour;
    if (!take_date_part(&cell, &hour) || hour.digits < 1 || hour.digits > 2 ||
        (is_on_clock && hour.value > HOURS_ON_A_CLOCK)) {
        return false;
    }

    hour.value = is_on_clock ? hour.value % HOURS_ON_A_CLOCK + is_afternoon * HOURS_ON_A_CLOCK : hour.value;
    put_digits(text, hour.value, 2);
    for (size_t i = 0; i < cell.size; i++) {
        if (cell.data[i] != ' ') {
            text->data[text->size++] = (char)(cell.data[i] == ',' ? '.' : cell.data[i]);
        }
    }
    text->data[text->size] = 'Z';
    text->size += is_utc;
    return true;
}

bool bg_standardise_instant(bg_bytes cell, bg_convention convention, bg_standard_text *text,
                            bg_instant *instant) {
    text->size = 0;
    text->is_conventional = false;
    if (bg_parse_instant(cell, instant)) {
        put(text, &cell, cell.size);
        return true;
    }
    if (!take_date(&cell, convention, text)) {
        return false;
    }
    if (cell.size > 0) {
        text->data[text->size++] = 'T';
        if (bg_index_in("T ,", cell.data[0]) < 0 || !put_time(bg_trim(bg_bytes_after(cell, 1)), text)) {
            return false;
        }
    }
    return bg_parse_instant(bg_standard_bytes(text), instant);
}

bool bg_standardise_time(bg_bytes cell, bg_standard_text *text) {
    text->size = 0;
    return put_time(cell, text);
}
