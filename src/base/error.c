#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void bg_error_set(bergy_error *error, bergy_status status, const char *format, ...) {
    if (!error) {
        return;
    }

    /* An argument may be the old message. */
    char message[BERGY_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) < 0) {
        message[0] = '\0';
    }
    va_end(arguments);

    error->status = status;
    memcpy(error->message, message, strlen(message) + 1);
}

void bg_error_add_context(bergy_error *error, const char *format, ...) {
    if (!error) {
        return;
    }

    char context[BERGY_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    /* The cause comes last and matters most, so context that would push it out is dropped. */
    if (length >= 0 && (size_t)length + strlen(": ") + strlen(error->message) < sizeof error->message) {
        bg_error_set(error, error->status, "%s: %s", context, error->message);
    }
}

bergy_status bg_error_copy(bergy_error *to, const bergy_error *from) {
    bg_error_set(to, from->status, "%s", from->message);
    return from->status;
}
