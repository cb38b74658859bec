/* A spelling is first rewritten in the standard form, which the one parser of values then reads. */
#include "format/text/spelling.h"

#include "base/calendar.h"
#include "base/text.h"
#include "format/text/plain.h"
#include "format/text/standard.h"
#include "spec/value_text.h"

#include <float.h>
#include <math.h>

static const char *const null_words[] = {"NA", "N/A", "#N/A", "<NA>", "NULL", "None", "NaT", "\\N", NULL};
/* These make a new column boolean. Spreadsheets write them in their own language. */
static const char *const true_words[] = {"true",       "yes",  "wahr", "vrai", "verdadero",
                                         "verdadeiro", "vero", "waar", NULL};
static const char *const false_words[] = {"false", "no", "falsch", "faux", "falso", "onwaar", NULL};
static const char *const short_true_words[] = {"t", "y", "1", "on", NULL};
static const char *const short_false_words[] = {"f", "n", "0", "off", NULL};
static const char *const doubtful_words[] = {"no", "t", "f", "nan", "inf", "infinity", NULL};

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

bool bg_is_dotted_date(bg_bytes date) {
    const size_t digits = bg_count_digits(date);
    return digits < date.size && date.data[digits] == '.';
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
    const bg_bytes magnitude = bg_bytes_after(number, number.data[0] == '-');
    const size_t whole_digits = bg_count_digits(magnitude);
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

static unsigned find_readings(bg_bytes cell, bg_convention convention, bool *is_conventional) {
    bg_standard_text text;
    const unsigned as_number = bg_standardise_number(cell, convention, &text)
                                   ? bg_find_number_readings(bg_standard_bytes(&text))
                                   : 0;
    *is_conventional = text.is_conventional;
    if (as_number) {
        return text.may_be_code ? as_number & (BG_READS_WHOLE | BG_READS_NUMBER) : as_number;
    }

    bg_instant instant;
    const bool is_instant = bg_standardise_instant(cell, convention, &text, &instant);
    *is_conventional = text.is_conventional || (*is_conventional && !is_instant);
    if (is_instant) {
        const unsigned with_time = instant.has_offset ? BG_READS_ZONED : BG_READS_TIMESTAMP;
        const unsigned exact = instant.has_time ? with_time : BG_READS_DATE | BG_READS_TIMESTAMP;
        return BG_READS_INSTANT | (instant.nanos % BG_NANOS_PER_MICRO == 0 ? exact : 0);
    }

    /* With no seconds, 12:30 may as well be a score or a duration. */
    int64_t nanos;
    if (cell.size > strlen("00:00") && bg_standardise_time(cell, &text) &&
        bg_parse_time(bg_standard_bytes(&text), &nanos) && nanos % BG_NANOS_PER_MICRO == 0) {
        *is_conventional = false;
        return BG_READS_TIME;
    }
    const bool is_letter = cell.size == 1 && (cell.data[0] == 't' || cell.data[0] == 'f');
    return is_letter || is_one_of(cell, true_words) || is_one_of(cell, false_words) ? BG_READS_BOOLEAN : 0;
}

bool bg_find_readings(bg_bytes cell, unsigned readings[BG_CONVENTION_COUNT]) {
    bool is_conventional = false;
    readings[0] =
        cell.size <= BG_LONGEST_SPELLING ? find_readings(cell, BG_CONVENTION_FIRST, &is_conventional) : 0;
    bool unused;
    readings[1] = is_conventional ? find_readings(cell, BG_CONVENTION_SECOND, &unused) : readings[0];
    return is_conventional;
}

static bool read_number(const bg_type *type, bg_bytes cell, bg_convention convention, bg_value *value) {
    bg_standard_text text;
    if (!bg_standardise_number(cell, convention, &text)) {
        return false;
    }
    if (bg_value_parse_in_place(type, bg_standard_bytes(&text), NULL, value)) {
        return true;
    }

    /* pandas writes a column of integers with nulls as 1.0, 2.0. */
    bg_int128 whole;
    if ((type->id != BG_INT && type->id != BG_LONG) ||
        bg_parse_decimal(bg_standard_bytes(&text), 0, &whole) != BG_DECIMAL_EXACT) {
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
    if (cell.size == strlen("00000000") && bg_count_digits(cell) == cell.size) {
        memcpy(dashed, cell.data, 4);
        memcpy(dashed + strlen("0000-"), cell.data + 4, 2);
        memcpy(dashed + strlen("0000-00-"), cell.data + 6, 2);
        cell = bg_bytes_of_text(dashed);
    }
    bg_standard_text text;
    bg_instant instant;
    if (type->id == BG_TIME ? !bg_standardise_time(cell, &text)
                            : !bg_standardise_instant(cell, convention, &text, &instant)) {
        return false;
    }
    if (type->id != BG_DATE) {
        return bg_value_parse_in_place(type, bg_standard_bytes(&text), NULL, value);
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
        cell = bg_bytes_after(cell, 2);
    }
    if (bg_value_kind_of(type) == BG_KIND_BYTES || cell.size > BG_LONGEST_SPELLING) {
        uint8_t *room = bg_buffer_reserve(scratch, cell.size);
        return room && bg_value_parse_in_place(bg_type_is_shape(type) ? bg_type_of(BG_BINARY) : type, cell,
                                               room, value);
    }
    const bool is_temporal = type->id == BG_DATE || bg_type_per_second(type) > 0;
    return is_temporal ? read_temporal(type, cell, convention, value)
                       : read_number(type, cell, convention, value);
}
