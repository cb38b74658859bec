#include "progress.h"

#include "command.h"
#include "print.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1
#define PERCENT 100
#define NARROWEST_BAR 10
#define WIDEST_BAR 30
/* Room for the figures at their longest, so that the bar keeps its width. */
#define SHARE_AND_PACE_WIDTH 38
#define COUNTS_WIDTH 16

static volatile sig_atomic_t has_signal;

static struct {
    const char *activity;
    const char *unit;
    bool counts_bytes;
    int64_t done;
    int64_t total; /* 0 while unknown */
    int64_t (*count)(void *context);
    void *context;
    double start_seconds;
    double next_draw_seconds;
    size_t draw_count;
    size_t drawn_width;
} bar;

void erase_progress(void) {
    if (bar.drawn_width > 0) {
        (void)fprintf(stderr, "\r%*s\r", (int)bar.drawn_width, "");
        (void)fflush(stderr);
        bar.drawn_width = 0;
    }
}

static spelled spell_work(double amount) {
    return bar.counts_bytes ? spell_size((int64_t)amount)
                            : spell("%s %ss", spell_roughly(amount).text, bar.unit);
}

static spelled spell_pace(double seconds) {
    return spell("%s/s", spell_work((double)bar.done / seconds).text);
}

/* These two leave the line at exactly `width` columns. */
static void draw_bar(size_t width, double seconds) {
    const double share = (double)SMALLER(bar.done, bar.total) / (double)bar.total;
    const size_t fixed = strlen(bar.activity) + 1 + SHARE_AND_PACE_WIDTH;
    const bool has_counts = width >= fixed + COUNTS_WIDTH + NARROWEST_BAR;
    const size_t room = width - SMALLER(width, fixed + (has_counts ? COUNTS_WIDTH : 0));
    const size_t bar_width = SMALLER(room, WIDEST_BAR);

    const spelled counts = spell("of %s  ", spell_work((double)bar.total).text);
    const spelled left =
        share < 1 ? spell("%s left", spell_duration(seconds / share - seconds + 1).text) : spell("finishing");
    char figures[4 * sizeof(spelled)];
    (void)snprintf(figures, sizeof figures, "%4d%% %s%s  %s", (int)(share * PERCENT),
                   has_counts ? counts.text : " ", spell_pace(seconds).text, left.text);

    if (bar_width > 0) {
        (void)fprintf(stderr, "%s ", bar.activity);
        draw_meter(stderr, CYAN, (size_t)(share * (double)bar_width), bar_width);
        width -= strlen(bar.activity) + 1 + bar_width;
    }
    (void)fprintf(stderr, "%-*.*s", (int)width, (int)width, figures);
}

static void draw_spinner(size_t width, double seconds) {
    static const char *const dots[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧"};
    static const char *const strokes[] = {"|", "/", "-", "\\"};
    const spelled counts = spell("%s  %s  ", spell_work((double)bar.done).text, spell_pace(seconds).text);
    char figures[4 * sizeof(spelled)];
    (void)snprintf(figures, sizeof figures, " %s  %s%s", bar.activity, bar.done > 0 ? counts.text : "",
                   spell_duration(seconds).text);

    set_style(stderr, CYAN);
    (void)fputs(
        drawn(stderr, dots[bar.draw_count % COUNT_OF(dots)], strokes[bar.draw_count % COUNT_OF(strokes)]),
        stderr);
    set_style(stderr, PLAIN);
    (void)fprintf(stderr, "%-*.*s", (int)width - 1, (int)width - 1, figures);
}

static bool is_in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void draw_when_due(void) {
    const double now = steady_seconds();
    if (now < bar.next_draw_seconds) {
        return;
    }
    bar.next_draw_seconds = now + SECONDS_BETWEEN_DRAWS;

    /* Some terminals wrap as soon as the last column is written. */
    const size_t width = terminal_width(stderr) - 1;
    if (width == 0 || is_in_background()) {
        return;
    }
    bar.done = bar.count ? bar.count(bar.context) : bar.done;
    (void)fputc('\r', stderr);
    (bar.total > 0 && bar.done > 0 ? draw_bar : draw_spinner)(width, now - bar.start_seconds);
    (void)fputc('\r', stderr); /* so that an echoed ^C cannot wrap */
    (void)fflush(stderr);
    bar.drawn_width = width;
    bar.draw_count++;
}

bool note_progress(int64_t done, int64_t total) {
    if (total > 0 || (done > 0 && bar.total == 0)) {
        if (done < bar.done) {
            bar.start_seconds = steady_seconds() - SECONDS_BETWEEN_DRAWS; /* another pass has begun */
        }
        bar.done = done;
        bar.total = LARGER(total, 0);
    }
    if (bar.activity && !has_signal) {
        draw_when_due();
    }
    return !has_signal;
}

void measure_work(int64_t total, int64_t (*count)(void *context), void *context) {
    bar.total = total;
    bar.count = count;
    bar.context = context;
}

bool is_interrupted(void) {
    return has_signal;
}

static void note_signal(int number) {
    has_signal = number;
}

static void catch_signal(int number) {
    /* A second one ends the program at once, and one that is ignored, as under nohup, stays so. */
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    struct sigaction before;
    if (number != SIGHUP || (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)) {
        sigaction(number, &action, NULL);
    }
}

static bool on_progress(void *context, const bergy_progress *progress) {
    (void)context;
    if (progress->bytes_total > 0 && !bar.counts_bytes) {
        bar.counts_bytes = true;
        bar.done = 0;
    }
    return bar.counts_bytes ? note_progress(progress->bytes_done, progress->bytes_total)
                            : note_progress(progress->rows_done, progress->rows_total);
}

bergy_monitor watch_work(const char *activity, const char *unit) {
    static const bergy_monitor monitor = {on_progress, NULL};
    if (!bar.unit) {
        catch_signal(SIGINT);
        catch_signal(SIGTERM);
        catch_signal(SIGHUP);
        bergy_runtime_watch(&monitor);
    }
    bar.activity = can_redraw(stderr) ? activity : NULL;
    bar.unit = unit;
    bar.count = NULL;
    bar.counts_bytes = false;
    bar.done = bar.total = 0;
    bar.start_seconds = steady_seconds();
    bar.next_draw_seconds = bar.start_seconds + SECONDS_BETWEEN_DRAWS;
    return monitor;
}
