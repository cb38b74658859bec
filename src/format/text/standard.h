/* Numbers, dates and times as people write them, rewritten in the standard form. */
#ifndef BG_FORMAT_TEXT_STANDARD_H
#define BG_FORMAT_TEXT_STANDARD_H

#include "base/calendar.h"
#include "base/text.h"
#include "format/text/spelling.h"

#define BG_LONGEST_SPELLING 96

typedef struct bg_standard_text {
    char data[BG_LONGEST_SPELLING + sizeof "0000-00-00T00:00"];
    size_t size;
    bool is_conventional; /* the other convention would give other text */
    bool may_be_code;     /* its only marks are spaces, as in a telephone number */
} bg_standard_text;

static inline bg_bytes bg_standard_bytes(const bg_standard_text *text) {
    return bg_bytes_of(text->data, text->size);
}

static inline bg_bytes bg_bytes_after(bg_bytes text, size_t count) {
    return bg_bytes_of(text.data + count, text.size - count);
}

static inline size_t bg_count_digits(bg_bytes text) {
    size_t count = 0;
    while (count < text.size && bg_is_digit(text.data[count])) {
        count++;
    }
    return count;
}

/* Each takes a cell that is not empty, and at most the longest spelling. */
bool bg_standardise_number(bg_bytes cell, bg_convention convention, bg_standard_text *text);
bool bg_standardise_instant(bg_bytes cell, bg_convention convention, bg_standard_text *text,
                            bg_instant *instant);
bool bg_standardise_time(bg_bytes cell, bg_standard_text *text);

#endif
