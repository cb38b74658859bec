/* Bar charts on standard output, which fit a terminal. */
#ifndef BERGY_CLI_CHART_H
#define BERGY_CLI_CHART_H

#include "command.h"
#include "print.h"

/* A line is its label, its figure, a bar of `kept` that goes on dimly for `removed`, and its note. */
typedef struct chart_row {
    char label[LONGEST_LINE];
    spelled figure;
    int64_t kept;
    int64_t removed;
    style look;
    char note[LONGEST_LINE];
    const char *heading; /* starts a part with a scale of its own; the first row has one */
} chart_row;

/* Sets a label or a note. */
#define WRITE_TEXT(text, ...) ((void)snprintf((text), sizeof(text), __VA_ARGS__))

void draw_chart(const chart_row *rows, size_t count);

#endif
