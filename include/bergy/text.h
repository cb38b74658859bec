/* Text for people and for other programs. */
#ifndef BERGY_TEXT_H
#define BERGY_TEXT_H

#include <bergy/metadata.h>

BERGY_BEGIN_DECLARATIONS

typedef enum bergy_text_format {
    BERGY_TEXT_CSV = 0,
    BERGY_TEXT_JSON_LINES = 1,
    BERGY_TEXT_JSON = 2,  /* one array of objects */
    BERGY_TEXT_TABLE = 3, /* aligned, for people; its look may change */
} bergy_text_format;

typedef struct bergy_text_options {
    size_t size;
    bergy_text_format format;
    const bergy_field *columns; /* the rows' Iceberg types, such as a scan's schema; may be NULL */
    /* Takes each piece of the text. Returning false ends the call with BERGY_CANCELLED. */
    bool (*write)(void *context, const char *text, size_t size);
    void *context;

    /* For CSV that a spreadsheet will open: an apostrophe goes before text that it would take for a formula.
     */
    bool escapes_formulas;

    /* For a table. Given a width, it cuts long text and leaves columns out to fit, and says so. */
    size_t width;
    bool has_color;
    bool has_unicode; /* for its own lines and marks */
} bergy_text_options;

BERGY_API bergy_status bergy_io_write_text(struct ArrowArrayStream *rows, const bergy_text_options *options,
                                           bergy_error *error);

#define BERGY_GLYPH_SIZE 8

/* What to show on a terminal for the first character of text that is not empty: itself, or an escape such as
 * \n for a control character or an invalid byte. Sets its width in columns, and returns the bytes taken. */
BERGY_API size_t bergy_text_glyph(const char *text, size_t size, char shown[BERGY_GLYPH_SIZE], size_t *width);

/* How far what was typed is from a known name, for choosing the likeliest; SIZE_MAX when it is no plausible
 * misspelling. The measure may change. */
BERGY_API size_t bergy_text_distance(const char *typed, const char *known);

BERGY_END_DECLARATIONS

#endif
