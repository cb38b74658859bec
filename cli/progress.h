/* Watching long work: a bar on standard error when that is a terminal, and Ctrl-C.
 * All of this runs on the main thread, as monitors do. */
#ifndef BERGY_CLI_PROGRESS_H
#define BERGY_CLI_PROGRESS_H

#include <bergy/runtime.h>

/* From now on, Ctrl-C cancels the library's calls, so that they can clean up, and slow work shows a bar such
 * as "Loading ... 2.1M rows/s". Several calls may share the monitor: once one has reported a total, of rows
 * or of bytes, reports without one are not counted. Calling this again starts a new bar, or with no
 * activity none. */
bergy_monitor watch_work(const char *activity, const char *unit);

/* For work of a known total, whose count is asked for whenever the bar is drawn. */
void measure_work(int64_t total, int64_t (*count)(void *context), void *context);

/* For work that the library does not count. False after Ctrl-C. */
bool note_progress(int64_t done, int64_t total);

bool is_interrupted(void);

/* Takes the bar off the screen until its next turn. Printing does this. */
void erase_progress(void);

#endif
