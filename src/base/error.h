/* Filling a bergy_error, and passing a failure up. Nothing here allocates. `error` may be NULL. */
#ifndef BG_BASE_ERROR_H
#define BG_BASE_ERROR_H

#include <bergy/error.h>

#define BG_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

BG_PRINTF(3, 4) void bg_error_set(bergy_error *error, bergy_status status, const char *format, ...);

/* Puts "context: " before the message, so that each layer names what it knows. */
BG_PRINTF(2, 3) void bg_error_add_context(bergy_error *error, const char *format, ...);

/* Copies a failure, such as one from another thread, and returns its status. */
bergy_status bg_error_copy(bergy_error *to, const bergy_error *from);

/* Gives a failure another status, and returns that. */
static inline bergy_status bg_error_restate(bergy_error *error, bergy_status status) {
    if (error) {
        error->status = status;
    }
    return status;
}

/* For a parser of stored files that was run on a caller's text: a failure is then the argument's fault. */
static inline bergy_status bg_error_blame_argument(bergy_status status, bergy_error *error,
                                                   const char *what) {
    if (status == BERGY_OK || status == BERGY_NO_MEMORY) {
        return status;
    }
    bg_error_set(error, BERGY_INVALID_ARGUMENT, "%s: %s", what, error ? error->message : "");
    return BERGY_INVALID_ARGUMENT;
}

/* Macros, so that the analyser sees which status comes back. */
#define BG_FAIL(error, status, ...) (bg_error_set((error), (status), __VA_ARGS__), (bergy_status)(status))
#define BG_FAIL_MEMORY(error) BG_FAIL((error), BERGY_NO_MEMORY, "out of memory")

/* Returns the status of a call that failed. */
#define BG_TRY(call)                                                                                         \
    do {                                                                                                     \
        const bergy_status tried_status = (call);                                                            \
        if (tried_status != BERGY_OK) {                                                                      \
            return tried_status;                                                                             \
        }                                                                                                    \
    } while (0)

/* The same, with context added to the message. */
#define BG_TRY_IN(call, error, ...)                                                                          \
    do {                                                                                                     \
        const bergy_status tried_status = (call);                                                            \
        if (tried_status != BERGY_OK) {                                                                      \
            bg_error_add_context((error), __VA_ARGS__);                                                      \
            return tried_status;                                                                             \
        }                                                                                                    \
    } while (0)

/* Returns BERGY_NO_MEMORY when an allocation gave NULL or false. */
#define BG_TRY_ALLOC(result, error)                                                                          \
    do {                                                                                                     \
        if (!(result)) {                                                                                     \
            return BG_FAIL_MEMORY(error);                                                                    \
        }                                                                                                    \
    } while (0)

/* For functions with a `status` variable and a `done` label. */
#define BG_TRY_OR_DONE(call)                                                                                 \
    do {                                                                                                     \
        status = (call);                                                                                     \
        if (status != BERGY_OK) {                                                                            \
            goto done;                                                                                       \
        }                                                                                                    \
    } while (0)

#endif
