/* Leaving and retaking the GIL, Ctrl-C, and statuses as exceptions. */
#include "native.h"

#include <time.h>

/* Taking the GIL can mean waiting for other threads, so it is not done for every batch. */
#define SIGNAL_CHECK_INTERVAL_MS 20

/* In bergy.exceptions, by status. */
static const char *const own_exceptions[] = {
    [BERGY_CORRUPT] = "CorruptFileError",
    [BERGY_NO_SUCH_NAMESPACE] = "NoSuchNamespaceError",
    [BERGY_NAMESPACE_EXISTS] = "NamespaceAlreadyExistsError",
    [BERGY_NAMESPACE_NOT_EMPTY] = "NamespaceNotEmptyError",
    [BERGY_NO_SUCH_TABLE] = "NoSuchTableError",
    [BERGY_TABLE_EXISTS] = "TableAlreadyExistsError",
    [BERGY_NO_SUCH_VIEW] = "NoSuchViewError",
    [BERGY_VIEW_EXISTS] = "ViewAlreadyExistsError",
    [BERGY_COMMIT_CONFLICT] = "CommitFailedException",
    [BERGY_COMMIT_UNKNOWN] = "CommitStateUnknownException",
    [BERGY_CHECK_FAILED] = "AuditFailedError",
    [BERGY_REQUEST_FAILED] = "RESTError",
    [BERGY_BAD_REQUEST] = "BadRequestError",
    [BERGY_UNAUTHORIZED] = "UnauthorizedError",
    [BERGY_FORBIDDEN] = "ForbiddenError",
    [BERGY_AUTHORIZATION_EXPIRED] = "AuthorizationExpiredError",
    [BERGY_TOO_MANY_REQUESTS] = "TooManyRequestsError",
    [BERGY_SERVER_FAILED] = "ServerError",
    [BERGY_SERVICE_UNAVAILABLE] = "ServiceUnavailableError",
    [BERGY_OAUTH_FAILED] = "OAuthError",
};

static PyObject *exception_class(bergy_status status) {
    switch (status) {
    case BERGY_NO_MEMORY:
        return Py_NewRef(PyExc_MemoryError);
    case BERGY_INVALID_ARGUMENT:
    case BERGY_INVALID_DATA:
        return Py_NewRef(PyExc_ValueError);
    case BERGY_IO_FAILED:
        return Py_NewRef(PyExc_OSError);
    case BERGY_NO_SUCH_FILE:
        return Py_NewRef(PyExc_FileNotFoundError);
    case BERGY_UNSUPPORTED:
        return Py_NewRef(PyExc_NotImplementedError);
    default:
        break;
    }
    if ((size_t)status >= sizeof own_exceptions / sizeof *own_exceptions || !own_exceptions[status]) {
        return Py_NewRef(PyExc_RuntimeError);
    }

    PyObject *exceptions = PyImport_ImportModule("bergy.exceptions");
    PyObject *found = exceptions ? PyObject_GetAttrString(exceptions, own_exceptions[status]) : NULL;
    Py_XDECREF(exceptions);
    return found;
}

bool succeeded(bergy_status status, const bergy_error *error) {
    if (status == BERGY_OK) {
        return true;
    }

    /* A message may quote bytes of a broken file, or be cut inside a character. */
    PyObject *message = PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    PyObject *kind = message ? exception_class(status) : NULL;
    if (kind) {
        PyErr_SetObject(kind, message);
    }
    Py_XDECREF(kind);
    Py_XDECREF(message);
    return false;
}

static PyObject *take_exception(void) {
    PyObject *kind;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&kind, &value, &traceback);
    PyErr_NormalizeException(&kind, &value, &traceback);
    if (traceback) {
        PyException_SetTraceback(value, traceback);
    }
    Py_XDECREF(kind);
    Py_XDECREF(traceback);
    return value;
}

/* Takes the reference. It has the form of a pending call. */
static int raise_exception(void *exception) {
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
    Py_DECREF(exception);
    return -1;
}

/* Python 3.10 has no add_note. */
static void set_note(PyObject *exception, const char *text) {
    PyObject *notes = Py_BuildValue("[N]", PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace"));
    if (!notes || PyObject_SetAttrString(exception, "__notes__", notes) != 0) {
        PyErr_Clear();
    }
    Py_XDECREF(notes);
}

static void run_signal_handlers(library_call *self) {
    if (!self->interrupt_type && PyErr_CheckSignals() != 0) {
        /* Set aside, since releasing the rows may run Python code. */
        PyErr_Fetch(&self->interrupt_type, &self->interrupt_value, &self->interrupt_traceback);
    }
}

static bool check_signals(void *context, const bergy_progress *progress) {
    library_call *self = context;
    (void)progress;

    /* The thread may hold the GIL already, if Python code that makes the call's rows reads a scan. */
    const PyGILState_STATE state = PyGILState_Ensure();
    run_signal_handlers(self);
    PyGILState_Release(state);
    return !self->interrupt_type;
}

void call_begin(library_call *self) {
    self->error.message[0] = '\0';
    self->next_signal_check_ms = 0;
    self->interrupt_type = NULL;
    self->watch = (bergy_monitor){.on_progress = check_signals, .context = self};
    self->outer_watch = bergy_runtime_watch(&self->watch);
    self->thread = PyEval_SaveThread();
}

static bool finish_interrupted(library_call *self, bergy_status status, bool is_commit) {
    PyErr_Restore(self->interrupt_type, self->interrupt_value, self->interrupt_traceback);
    PyObject *interrupt = take_exception();
    if (status == BERGY_COMMIT_UNKNOWN) {
        /* Whoever takes this for a plain interrupt might write the rows twice. */
        (void)succeeded(status, &self->error);
        PyObject *doubt = take_exception();
        PyException_SetCause(doubt, interrupt);
        raise_exception(doubt);
        return false;
    }

    if (status == BERGY_OK && is_commit) {
        set_note(interrupt, "the interrupt came too late: the commit has landed");
    } else if (status != BERGY_OK && PyErr_GivenExceptionMatches(interrupt, PyExc_KeyboardInterrupt) &&
               strcmp(self->error.message, "cancelled") != 0) {
        set_note(interrupt, self->error.message);
    }
    /* Raised once the caller has wrapped what the call made, which is then freed. */
    if (status == BERGY_OK && Py_AddPendingCall(raise_exception, interrupt) == 0) {
        return true;
    }
    raise_exception(interrupt);
    return false;
}

static bool finish(library_call *self, bergy_status status, bool is_commit) {
    bergy_runtime_watch(self->outer_watch);
    PyEval_RestoreThread(self->thread);
    if (is_commit) {
        run_signal_handlers(self);
    }
    return self->interrupt_type ? finish_interrupted(self, status, is_commit)
                                : succeeded(status, &self->error);
}

bool call_end(library_call *self, bergy_status status) {
    return finish(self, status, false);
}

bool call_end_commit(library_call *self, bergy_status status) {
    return finish(self, status, true);
}

static int64_t now_ms(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool check_signals_when_due(void *context, const bergy_progress *progress) {
    library_call *self = context;
    if (!self->interrupt_type && now_ms() >= self->next_signal_check_ms) {
        check_signals(self, progress);
        self->next_signal_check_ms = now_ms() + SIGNAL_CHECK_INTERVAL_MS;
    }
    return !self->interrupt_type;
}

bergy_monitor call_monitor(library_call *self) {
    return (bergy_monitor){.on_progress = check_signals_when_due, .context = self};
}
