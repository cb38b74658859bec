/* How people spell values in text files, and which types can hold a cell without loss. */
#ifndef BG_FORMAT_TEXT_SPELLING_H
#define BG_FORMAT_TEXT_SPELLING_H

#include "spec/value.h"

/* Some cells read two ways. A column follows one convention throughout. */
typedef enum bg_convention {
    BG_CONVENTION_FIRST,  /* 1,234.5; or the day before the month */
    BG_CONVENTION_SECOND, /* 1.234,5; or the month before the day */
    BG_CONVENTION_COUNT,  /* also for one that is not known */
} bg_convention;

static inline uint8_t bg_decimal_mark(bg_convention convention) {
    return convention == BG_CONVENTION_SECOND ? ',' : '.';
}

/* What a cell can be read as. */
enum {
    BG_READS_BOOLEAN = 1 << 0,
    BG_READS_LONG = 1 << 1,   /* and would be written the same: not 08001 */
    BG_READS_DOUBLE = 1 << 2, /* likewise: not 20 digits */
    BG_READS_WHOLE = 1 << 3,  /* where the table asks for a number, anything that spells one will do */
    BG_READS_NUMBER = 1 << 4,
    BG_READS_DATE = 1 << 5,
    BG_READS_TIMESTAMP = 1 << 6,
    BG_READS_ZONED = 1 << 7,
    BG_READS_INSTANT = 1 << 8, /* any of those three */
    BG_READS_TIME = 1 << 9,
    BG_READS_ALL = (1 << 10) - 1,
};

/* An empty cell, or such as NA or NULL. These are nulls in every column but one of text. */
bool bg_spells_null(bg_bytes cell);

/* The readings of a trimmed cell under each convention. Returns true when they give different values. */
bool bg_find_readings(bg_bytes cell, unsigned readings[BG_CONVENTION_COUNT]);

/* The same for a number as programs write it. */
unsigned bg_find_number_readings(bg_bytes number);

/* Such as Inf, Nan and No: they are words or names, until a clearer value stands beside them. */
bool bg_may_be_word(bg_bytes cell);

/* Such as 03.04.2026, whose day comes first unless something says otherwise. */
bool bg_is_dotted_date(bg_bytes date);

/* Reads a trimmed cell. `scratch` holds the value's bytes, if it has any; check it for failure. */
bool bg_read_spelling(const bg_type *type, bg_bytes cell, bg_convention convention, bg_buffer *scratch,
                      bg_value *value);

#endif
