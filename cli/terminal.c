#include "terminal.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_WIDTH 80

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool is_terminal(FILE *stream) {
    static enum {
        UNKNOWN,
        YES,
        NO
    } answers[2];
    const size_t place = stream == stderr;
    if (answers[place] == UNKNOWN) {
        answers[place] = isatty(fileno(stream)) ? YES : NO;
    }
    return answers[place] == YES;
}

bool can_redraw(FILE *stream) {
    const char *kind = variable("TERM");
    return is_terminal(stream) && !(kind && strcmp(kind, "dumb") == 0);
}

bool has_color(FILE *stream) {
    return can_redraw(stream) && !variable("NO_COLOR");
}

/* The locale's name tells, and loading it would take longer than many commands do. */
bool has_unicode(FILE *stream) {
    const char *locale = variable("LC_ALL");
    locale = locale ? locale : variable("LC_CTYPE");
    locale = locale ? locale : variable("LANG");
    return is_terminal(stream) && locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

size_t terminal_width(FILE *stream) {
    struct winsize size;
    if (!is_terminal(stream)) {
        return 0;
    }
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        return size.ws_col;
    }
    const char *columns = variable("COLUMNS");
    const long width = columns ? strtol(columns, NULL, 10) : 0;
    return width > 0 ? (size_t)width : USUAL_WIDTH;
}

const char *drawn(FILE *stream, const char *unicode, const char *ascii) {
    return has_unicode(stream) ? unicode : ascii;
}

void set_style(FILE *stream, style look) {
    if (has_color(stream)) {
        (void)fprintf(stream, "\x1b[%dm", (int)look);
    }
}

void draw_meter(FILE *stream, style look, size_t filled, size_t width) {
    set_style(stream, look);
    for (size_t i = 0; i < filled; i++) {
        (void)fputs(drawn(stream, "▇", "#"), stream);
    }
    set_style(stream, PLAIN);
    set_style(stream, DIM);
    for (size_t i = filled; i < width; i++) {
        (void)fputs(drawn(stream, "░", "."), stream);
    }
    set_style(stream, PLAIN);
}

bool is_output_closed(void) {
    struct pollfd output = {STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP));
}
