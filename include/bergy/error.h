/* How a call reports failure: a status to branch on, and a message for people. */
#ifndef BERGY_ERROR_H
#define BERGY_ERROR_H

#include <bergy/common.h>

BERGY_BEGIN_DECLARATIONS

/* Later releases add values: treat one that you do not know as a plain failure. */
typedef enum bergy_status {
    BERGY_OK = 0,
    BERGY_NO_MEMORY = 1,
    BERGY_INVALID_ARGUMENT = 2, /* a name, option, property or filter makes no sense */
    BERGY_INVALID_DATA = 3,     /* rows do not fit their columns */
    BERGY_IO_FAILED = 4,
    BERGY_NO_SUCH_FILE = 5,
    BERGY_CORRUPT = 6,     /* a stored file breaks its format */
    BERGY_UNSUPPORTED = 7, /* valid, but beyond Bergy's features or limits */
    BERGY_CANCELLED = 8,
    BERGY_NO_SUCH_NAMESPACE = 9,
    BERGY_NAMESPACE_EXISTS = 10,
    BERGY_NAMESPACE_NOT_EMPTY = 11,
    BERGY_NO_SUCH_TABLE = 12,
    BERGY_TABLE_EXISTS = 13,
    BERGY_COMMIT_CONFLICT = 14, /* the commit did not land, and its files are gone */
    BERGY_COMMIT_UNKNOWN = 15,  /* the commit may have landed, and its files are kept */
    BERGY_CHECK_FAILED = 16,    /* the table was read, and is not as it must be */

    /* The answers of a REST catalog that have no status above. */
    BERGY_REQUEST_FAILED = 17, /* any that has none below either */
    BERGY_BAD_REQUEST = 18,
    BERGY_UNAUTHORIZED = 19,
    BERGY_FORBIDDEN = 20,
    BERGY_AUTHORIZATION_EXPIRED = 21,
    BERGY_TOO_MANY_REQUESTS = 22,
    BERGY_SERVER_FAILED = 23,
    BERGY_SERVICE_UNAVAILABLE = 24,
    BERGY_OAUTH_FAILED = 25, /* no token was given for the client's credentials */

    BERGY_NO_SUCH_VIEW = 26,
    BERGY_VIEW_EXISTS = 27, /* a view or a table has the name that a view was to get */
} bergy_status;

#define BERGY_ERROR_MESSAGE_SIZE 2044

/* Written only by a call that fails. */
typedef struct bergy_error {
    bergy_status status;
    char message[BERGY_ERROR_MESSAGE_SIZE];
} bergy_error;

BERGY_END_DECLARATIONS

#endif
