/* What a stream can show. Anything but a terminal gets plain ASCII, at any width. */
#ifndef BERGY_CLI_TERMINAL_H
#define BERGY_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* These take stdout or stderr. */
bool is_terminal(FILE *stream);
/* A terminal that can redraw a line. */
bool can_redraw(FILE *stream);
bool has_color(FILE *stream);
bool has_unicode(FILE *stream);
/* In columns, as it is now; 0 for no terminal. */
size_t terminal_width(FILE *stream);

/* The first where the stream can show it, and else the second. */
const char *drawn(FILE *stream, const char *unicode, const char *ascii);

/* The numbers are those of the escape sequences. */
typedef enum style {
    PLAIN = 0,
    BOLD = 1,
    DIM = 2,
    RED = 31,
    GREEN = 32,
    YELLOW = 33,
    BLUE = 34,
    MAGENTA = 35,
    CYAN = 36,
} style;

/* Holds until PLAIN is set. */
void set_style(FILE *stream, style look);

/* `filled` of `width` columns, and dim ones for the rest. */
void draw_meter(FILE *stream, style look, size_t filled, size_t width);

/* Whether whoever read standard output has gone, as `head` does. */
bool is_output_closed(void);

#endif
