/* bergy._native: the public C API as plain functions. Handles are capsules, which free themselves.
 * _native.pyi gives each function's signature, and the Python package is its only caller. */
#ifndef BERGY_NATIVE_H
#define BERGY_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <bergy/bergy.h>

extern PyMethodDef audit_functions[];
extern PyMethodDef catalog_functions[];
extern PyMethodDef change_functions[];
extern PyMethodDef cleanup_functions[];
extern PyMethodDef compact_functions[];
extern PyMethodDef filter_functions[];
extern PyMethodDef handle_functions[];
extern PyMethodDef health_functions[];
extern PyMethodDef plan_functions[];
extern PyMethodDef refs_functions[];
extern PyMethodDef scan_functions[];
extern PyMethodDef storage_functions[];
extern PyMethodDef stream_functions[];
extern PyMethodDef table_functions[];
extern PyMethodDef task_functions[];
extern PyMethodDef transaction_functions[];
extern PyMethodDef view_functions[];

#define FUNCTION(name) {#name, name, METH_VARARGS, NULL}
#define PYTHON_FUNCTION(name)                                                                                \
    static PyObject *name(PyObject *module __attribute__((unused)), PyObject *arguments)

/* One "sL" pair of Py_BuildValue: a struct's member under its own name. */
#define COUNTER(structure, member) #member, (long long)(structure).member

/* One call into the library, made without the GIL. The library may wait for its own threads, and they
 * for the GIL, to release a batch that Python owns. */
typedef struct library_call {
    bergy_error error;
    PyThreadState *thread;
    int64_t next_signal_check_ms;
    bergy_monitor watch;
    const bergy_monitor *outer_watch;
    /* What a signal handler raised during the call. */
    PyObject *interrupt_type;
    PyObject *interrupt_value;
    PyObject *interrupt_traceback;
} library_call;

void call_begin(library_call *self);
/* Takes the GIL back. False, with an exception set, if the call failed or was cut short. */
bool call_end(library_call *self, bergy_status status);
/* The same, and an interrupt that came too late says so. */
bool call_end_commit(library_call *self, bergy_status status);
/* Runs Python's signal handlers during the call, and cancels it when one raises. */
bergy_monitor call_monitor(library_call *self);
/* For calls that only work on a little memory, and so keep the GIL. */
bool succeeded(bergy_status status, const bergy_error *error);

/* wrap_<noun> gives a handle to a new capsule, or frees it. as_<noun> is a converter for "O&". */
#define DECLARE_HANDLE(noun)                                                                                 \
    PyObject *wrap_##noun(bergy_##noun *handle);                                                             \
    int as_##noun(PyObject *capsule, void *handle)

DECLARE_HANDLE(audit);
DECLARE_HANDLE(catalog);
DECLARE_HANDLE(filter);
DECLARE_HANDLE(metadata);
DECLARE_HANDLE(properties);
DECLARE_HANDLE(scan);
DECLARE_HANDLE(table);
DECLARE_HANDLE(transaction);

/* A capsule of zeroed memory that keeps `owner` alive, for a struct that points into Python objects. */
PyObject *new_borrower(const char *name, size_t size, PyObject *owner, void **memory);
/* The body of a converter for the capsules called `name`. */
int unwrap(PyObject *capsule, const char *name, void *pointer);

typedef struct text_list {
    size_t count;
    const char *items[];
} text_list;

int as_text_list(PyObject *capsule, void *list);
/* Leaves the filter NULL for None. */
int as_optional_filter(PyObject *capsule, void *filter);
int as_definition(PyObject *capsule, void *definition);
int as_arrow_schema(PyObject *capsule, void *schema);
/* The stream stays in its capsule until the library consumes it. */
int as_arrow_stream(PyObject *capsule, void *stream);

/* From None or an int. */
bool parse_optional(PyObject *object, bool *is_given, int64_t *value);
/* From (kind, value). The literal borrows the value's bytes. */
bool parse_literal(PyObject *pair, bergy_literal *literal);

/* Each of these consumes its argument. */
PyObject *wrap_arrow_stream(struct ArrowArrayStream *value);
PyObject *take_text(char *text);
PyObject *take_names(bergy_names *names);

PyObject *report_to_dict(const bergy_maintenance_report *report);
PyObject *properties_to_dict(const bergy_properties *properties);

#endif
