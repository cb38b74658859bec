/* A spelling is first rewritten in the standard form, which the one parser of values then reads. */
#include "format/text/spelling.h"

#include "base/calendar.h"
#include "base/text.h"
#include "format/text/plain.h"
#include "spec/value_text.h"

#include <float.h>
#include <math.h>
#include <strings.h>

#define LONGEST_SPELLING 96
#define MINUS_SIGN "\xE2\x88\x92"
#define GROUP_DIGITS 3
#define MONTH_ABBREVIATION_SIZE 3
#define HOURS_ON_A_CLOCK 12

typedef struct standard_text {
    char data[LONGEST_SPELLING + sizeof "0000-00-00T00:00"];
    size_t size;
    bool is_conventional; /* the other convention would give other text */
    bool may_be_code;     /* its only marks are spaces, as in a telephone number */
} standard_text;

static const char *const null_words[] = {"NA", "N/A", "#N/A", "<NA>", "NULL", "None", "NaT", "\\N", NULL};
/* These make a new column boolean. Spreadsheets write them in their own language. */
static const char *const true_words[] = {"true",       "yes",  "wahr", "vrai", "verdadero",
                                         "verdadeiro", "vero", "waar", NULL};
static const char *const false_words[] = {"false", "no", "falsch", "faux", "falso", "onwaar", NULL};
static const char *const short_true_words[] = {"t", "y", "1", "on", NULL};
static const char *const short_false_words[] = {"f", "n", "0", "off", NULL};
static const char *const doubtful_words[] = {"no", "t", "f", "nan", "inf", "infinity", NULL};
static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};

static bool is_one_of(bg_bytes cell, const char *const *words) {
    while (*words && !bg_equal_ignoring_case(cell, *words)) {
        words++;
    }
    return *words != NULL;
}

bool bg_spells_null(bg_bytes cell) {
    return cell.size == 0 || (!bg_is_digit(cell.data[0]) && is_one_of(cell, null_words));
}

bool bg_may_be_word(bg_bytes cell) {
    return bg_is_letter(cell.data[0]) && is_one_of(cell, doubtful_words);
}

static bg_bytes bytes_of(const standard_text *text) {
    return bg_bytes_of(text->data, text->size);
}

static bg_bytes after(bg_bytes text, size_t count) {
    return bg_bytes_of(text.data + count, text.size - count);
}

static size_t count_digits(bg_bytes text) {
    size_t count = 0;
    while (count < text.size && bg_is_digit(text.data[count])) {
        count++;
    }
    return count;
}

bool bg_is_dotted_date(bg_bytes date) {
    const size_t digits = count_digits(date);
    return digits < date.size && date.data[digits] == '.';
}

static void put(standard_text *text, bg_bytes *from, size_t count) {
    memcpy(text->data + text->size, from->data, count);
    text->size += count;
    *from = after(*from, count);
}

static void put_digits(standard_text *text, int value, size_t count) {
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
        if (bg_bytes_starts_with(text, mark) && count_digits(after(text, mark.size)) == GROUP_DIGITS) {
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
        *cell = after(*cell, minus.size);
    } else if (has_mark && cell->data[0] == '(' && last == ')') {
        *cell = bg_bytes_of(cell->data + 1, cell->size - 2);
    } else if (has_mark && last == '-') {
        cell->size--;
    } else {
        return false;
    }
    return true;
}

static bool standardise_number(bg_bytes cell, bg_convention convention, standard_text *text) {
    text->size = 0;
    text->is_conventional = memchr(cell.data, ',', cell.size) || memchr(cell.data, '.', cell.size);
    if (take_minus(&cell, text->is_conventional)) {
        text->data[text->size++] = '-';
    } else {
        put(text, &cell, cell.data[0] == '+');
    }

    const size_t first_digits = count_digits(cell);
    const bool may_group = first_digits > 0 && first_digits <= GROUP_DIGITS && cell.data[0] != '0';
    put(text, &cell, first_digits);
    size_t mark = may_group ? find_group_mark(cell, convention) : 0;
    text->may_be_code = mark > 0 && cell.data[0] == ' ' && !text->is_conventional;
    while (mark > 0) {
        cell = after(cell, mark);
        put(text, &cell, GROUP_DIGITS);
        mark = find_group_mark(cell, convention);
    }

    if (cell.size > 0 && cell.data[0] == bg_decimal_mark(convention)) {
        text->data[text->size++] = '.';
        cell = after(cell, 1);
    }
    const bool has_stray_point = memchr(cell.data, '.', cell.size);
    put(text, &cell, cell.size);
    return !has_stray_point;
}

/* For a number with a point or an exponent. */
static bool fits_double(bg_bytes magnitude, size_t whole_digits, double real) {
    uint64_t digits = 0;
    size_t counted = 0;
    size_t significant = 0;
    int64_t place = -(int64_t)whole_digits;
    int64_t exponent = 0;
    for (size_t at = 0; at < magnitude.size; at++) {
        const uint8_t character = magnitude.data[at];
        /* Programs print doubles with an exponent to any length. */
        if (bg_is_letter(character)) {
            return real != 0 || significant == 0;
        }
        place += character != '.';
        counted += character != '.' && (counted > 0 || character != '0');
        if (character > '0') {
            if (counted > DBL_DECIMAL_DIG) {
                return memchr(magnitude.data, 'e', magnitude.size) ||
                       memchr(magnitude.data, 'E', magnitude.size);
            }
            digits = digits * bg_plain_power(counted - significant) + (uint64_t)(character - '0');
            significant = counted;
            exponent = place;
        }
    }
    return significant <= DBL_DIG || bg_double_keeps_digits(fabs(real), digits, exponent);
}

unsigned bg_find_number_readings(bg_bytes number) {
    const bg_bytes magnitude = after(number, number.data[0] == '-');
    const size_t whole_digits = count_digits(magnitude);
    const bool is_as_written =
        magnitude.size > 0 && magnitude.data[0] != '+' && !(whole_digits > 1 && magnitude.data[0] == '0');
    int64_t integer;
    if (whole_digits == magnitude.size && bg_parse_int64(number, &integer)) {
        const unsigned exact = BG_READS_LONG | ((bg_int128)(double)integer == integer ? BG_READS_DOUBLE : 0);
        return BG_READS_WHOLE | BG_READS_NUMBER | (is_as_written ? exact : 0);
    }

    double real;
    if (!bg_parse_double(number, &real)) {
        return 0;
    }
    const bool fits = whole_digits < magnitude.size && fits_double(magnitude, whole_digits, real);
    return BG_READS_NUMBER | (is_as_written && fits ? BG_READS_DOUBLE : 0);
}

typedef struct date_part {
    int value;
    size_t digits; /* 0 for a month's name */
} date_part;

static bool take_date_part(bg_bytes *cell, date_part *part) {
    *part = (date_part){.digits = count_digits(*cell)};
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
    *cell = after(*cell, part->digits + letters);
    return part->digits <= 4 && (part->digits > 0 || part->value > 0);
}

static uint8_t take_date_mark(bg_bytes *cell) {
    const uint8_t mark = cell->size > 0 ? cell->data[0] : 0;
    if (bg_index_in("-/., ", mark) < 0) {
        return 0;
    }
    *cell = bg_trim(after(*cell, 1));
    return mark;
}

/* A year has four digits, since two leave the century open. */
static bool take_date(bg_bytes *cell, bg_convention convention, standard_text *text) {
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
        cell->size > size && bg_equal_ignoring_case(after(*cell, cell->size - size), suffix);
    *cell = is_there ? bg_trim(bg_bytes_of(cell->data, cell->size - size)) : *cell;
    return is_there;
}

static bool put_time(bg_bytes cell, standard_text *text) {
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

static bool standardise_instant(bg_bytes cell, bg_convention convention, standard_text *text,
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
        if (bg_index_in("T ,", cell.data[0]) < 0 || !put_time(bg_trim(after(cell, 1)), text)) {
            return false;
        }
    }
    return bg_parse_instant(bytes_of(text), instant);
}

static unsigned find_readings(bg_bytes cell, bg_convention convention, bool *is_conventional) {
    standard_text text;
    const unsigned as_number =
        standardise_number(cell, convention, &text) ? bg_find_number_readings(bytes_of(&text)) : 0;
    *is_conventional = text.is_conventional;
    if (as_number) {
        return text.may_be_code ? as_number & (BG_READS_WHOLE | BG_READS_NUMBER) : as_number;
    }

    bg_instant instant;
    const bool is_instant = standardise_instant(cell, convention, &text, &instant);
    *is_conventional = text.is_conventional || (*is_conventional && !is_instant);
    if (is_instant) {
        const unsigned with_time = instant.has_offset ? BG_READS_ZONED : BG_READS_TIMESTAMP;
        const unsigned exact = instant.has_time ? with_time : BG_READS_DATE | BG_READS_TIMESTAMP;
        return BG_READS_INSTANT | (instant.nanos % BG_NANOS_PER_MICRO == 0 ? exact : 0);
    }

    /* With no seconds, 12:30 may as well be a score or a duration. */
    int64_t nanos;
    text.size = 0;
    if (cell.size > strlen("00:00") && put_time(cell, &text) && bg_parse_time(bytes_of(&text), &nanos) &&
        nanos % BG_NANOS_PER_MICRO == 0) {
        *is_conventional = false;
        return BG_READS_TIME;
    }
    const bool is_letter = cell.size == 1 && (cell.data[0] == 't' || cell.data[0] == 'f');
    return is_letter || is_one_of(cell, true_words) || is_one_of(cell, false_words) ? BG_READS_BOOLEAN : 0;
}

bool bg_find_readings(bg_bytes cell, unsigned readings[BG_CONVENTION_COUNT]) {
    bool is_conventional = false;
    readings[0] =
        cell.size <= LONGEST_SPELLING ? find_readings(cell, BG_CONVENTION_FIRST, &is_conventional) : 0;
    bool unused;
    readings[1] = is_conventional ? find_readings(cell, BG_CONVENTION_SECOND, &unused) : readings[0];
    return is_conventional;
}

static bool read_number(const bg_type *type, bg_bytes cell, bg_convention convention, bg_value *value) {
    standard_text text;
    if (!standardise_number(cell, convention, &text)) {
        return false;
    }
    if (bg_value_parse_in_place(type, bytes_of(&text), NULL, value)) {
        return true;
    }

    /* pandas writes a column of integers with nulls as 1.0, 2.0. */
    bg_int128 whole;
    if ((type->id != BG_INT && type->id != BG_LONG) ||
        bg_parse_decimal(bytes_of(&text), 0, &whole) != BG_DECIMAL_EXACT) {
        return false;
    }
    value->integer = type->id == BG_INT ? (int32_t)whole : (int64_t)whole;
    return value->integer == whole;
}

static bool read_temporal(const bg_type *type, bg_bytes cell, bg_convention convention, bg_value *value) {
    if (bg_value_parse_in_place(type, cell, NULL, value)) {
        return true;
    }

    /* 20260701 is a number, until a table says otherwise. */
    char dashed[] = "0000-00-00";
    if (cell.size == strlen("00000000") && count_digits(cell) == cell.size) {
        memcpy(dashed, cell.data, 4);
        memcpy(dashed + strlen("0000-"), cell.data + 4, 2);
        memcpy(dashed + strlen("0000-00-"), cell.data + 6, 2);
        cell = bg_bytes_of_text(dashed);
    }
    standard_text text;
    bg_instant instant;
    text.size = 0;
    if (type->id == BG_TIME ? !put_time(cell, &text)
                            : !standardise_instant(cell, convention, &text, &instant)) {
        return false;
    }
    if (type->id != BG_DATE) {
        return bg_value_parse_in_place(type, bytes_of(&text), NULL, value);
    }
    *value = (bg_value){.integer = instant.seconds / BG_SECONDS_PER_DAY};
    return !instant.has_offset && instant.nanos == 0 && instant.seconds % BG_SECONDS_PER_DAY == 0;
}

bool bg_read_spelling(const bg_type *type, bg_bytes cell, bg_convention convention, bg_buffer *scratch,
                      bg_value *value) {
    if (type->id == BG_BOOLEAN) {
        *value = (bg_value){.integer = is_one_of(cell, short_true_words) || is_one_of(cell, true_words)};
        return value->integer || is_one_of(cell, short_false_words) || is_one_of(cell, false_words);
    }
    /* PostgreSQL's mark of hexadecimal digits. */
    if ((type->id == BG_BINARY || type->id == BG_FIXED) &&
        bg_bytes_starts_with(cell, bg_bytes_of_text("\\x"))) {
        cell = after(cell, 2);
    }
    if (bg_value_kind_of(type) == BG_KIND_BYTES || cell.size > LONGEST_SPELLING) {
        uint8_t *room = bg_buffer_reserve(scratch, cell.size);
        return room && bg_value_parse_in_place(bg_type_is_shape(type) ? bg_type_of(BG_BINARY) : type, cell,
                                               room, value);
    }
    const bool is_temporal = type->id == BG_DATE || bg_type_per_second(type) > 0;
    return is_temporal ? read_temporal(type, cell, convention, value)
                       : read_number(type, cell, convention, value);
}
