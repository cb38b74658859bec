#include "chart.h"

#include <string.h>

#define GAP ((size_t)2)
#define NARROWEST_BAR 8
#define WIDEST_BAR 32
#define NARROWEST_LABEL 12

typedef struct layout {
    size_t label_width;
    size_t figure_width;
    size_t bar_width;
    bool has_notes_beside;
    double longest;
} layout;

static size_t less(size_t width, size_t taken) {
    return width - SMALLER(width, taken);
}

/* The bars shrink first, then the notes move under them, and only then are labels cut. */
static layout lay_out(const chart_row *rows, size_t count) {
    layout chart = {.bar_width = WIDEST_BAR, .has_notes_beside = true};
    size_t note_width = 0;
    for (const chart_row *row = rows; row < rows + count; row++) {
        chart.label_width = LARGER(chart.label_width, text_width(row->label));
        chart.figure_width = LARGER(chart.figure_width, strlen(row->figure.text));
        note_width = LARGER(note_width, *row->note ? GAP + text_width(row->note) : 0);
    }
    if (is_terminal(stdout)) {
        const size_t room = less(terminal_width(stdout), 3 * GAP + chart.figure_width);
        chart.label_width = SMALLER(chart.label_width, LARGER(less(room, NARROWEST_BAR), NARROWEST_LABEL));
        chart.has_notes_beside = room >= chart.label_width + NARROWEST_BAR + note_width;
        chart.bar_width =
            SMALLER(less(room, chart.label_width + (chart.has_notes_beside ? note_width : 0)), WIDEST_BAR);
    }
    return chart;
}

/* Anything at all shows. */
static size_t length_of(const layout *chart, double value) {
    const size_t length = (size_t)(LARGER(value, 0) / chart->longest * (double)chart->bar_width * 2 + 1) / 2;
    return SMALLER(LARGER(length, (size_t)(value > 0)), chart->bar_width);
}

static void draw_row(const layout *chart, const chart_row *row) {
    const size_t length = length_of(chart, (double)row->kept + (double)row->removed);
    print("%*s", (int)GAP, "");
    print_fitted(stdout, row->label, chart->label_width);
    print("%*s%*s", (int)(GAP + chart->figure_width), row->figure.text, length || *row->note ? (int)GAP : 0,
          "");
    draw_meter(stdout, row->look, length_of(chart, (double)row->kept), length);
    if (!*row->note) {
        print("\n");
        return;
    }
    print("%s%*s", chart->has_notes_beside ? "" : "\n",
          (int)(chart->has_notes_beside ? chart->bar_width - length + GAP : 2 * GAP), "");
    print_wrapped(stdout, 2 * GAP, row->note);
}

static double longest_in_part(const chart_row *first, const chart_row *end) {
    double longest = 1;
    for (const chart_row *row = first; row < end && (row == first || !row->heading); row++) {
        longest = LARGER(longest, (double)row->kept + (double)row->removed);
    }
    return longest;
}

void draw_chart(const chart_row *rows, size_t count) {
    layout chart = lay_out(rows, count);
    for (const chart_row *row = rows; row < rows + count; row++) {
        if (row->heading) {
            chart.longest = longest_in_part(row, rows + count);
            print("%s", row > rows ? "\n" : "");
            print_styled(stdout, BOLD, row->heading);
            print("\n");
        }
        draw_row(&chart, row);
    }
    print("\n");
}
