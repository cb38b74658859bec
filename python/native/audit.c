/* check.h and audit.h. The Python package keeps two threads from using one audit at once. */
#include "values.h"

#define CHECK "bergy.check"

/* The callable keeps its own findings and exceptions, and returns whether it passed, or None to stop. */
static bergy_status call_check(void *callable, bergy_scan *scan, bergy_check_result *result,
                               bergy_error *error) {
    (void)scan;
    (void)error;
    const PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *answer = PyObject_CallNoArgs(callable);
    if (!answer) {
        PyErr_WriteUnraisable(callable);
    }
    result->has_passed = answer == Py_True;
    const bool goes_on = answer && answer != Py_None;
    Py_XDECREF(answer);
    PyGILState_Release(lock);
    return goes_on ? BERGY_OK : BERGY_CANCELLED;
}

PYTHON_FUNCTION(check_create) {
    bergy_check given = BERGY_INIT(bergy_check);
    int kind = 0;
    const text_list *columns = NULL;
    PyObject *lower = NULL;
    PyObject *upper = NULL;
    PyObject *arrow_schema = NULL;
    PyObject *callable = NULL;
    if (!PyArg_ParseTuple(arguments, "isO&OOO&dzOO", &kind, &given.name, as_text_list, &columns, &lower,
                          &upper, as_optional_filter, &given.filter, &given.factor, &given.schema,
                          &arrow_schema, &callable) ||
        !parse_literal(lower, &given.lower) || !parse_literal(upper, &given.upper) ||
        (arrow_schema != Py_None && !as_arrow_schema(arrow_schema, (void *)&given.arrow_schema))) {
        return NULL;
    }
    given.kind = (bergy_check_kind)kind;
    given.columns = columns->items;
    given.column_count = columns->count;
    given.function = callable == Py_None ? NULL : call_check;
    given.context = callable;

    bergy_error error;
    void *memory = NULL;
    PyObject *capsule = succeeded(bergy_check_validate(&given, &error), &error)
                            ? new_borrower(CHECK, sizeof given, arguments, &memory)
                            : NULL;
    if (capsule) {
        *(bergy_check *)memory = given;
    }
    return capsule;
}

static int as_check(PyObject *capsule, void *check) {
    return unwrap(capsule, CHECK, check);
}

static PyObject *result_to_tuple(const bergy_check_result *result) {
    PyObject *rows = PyList_New(0);
    for (size_t i = 0; rows && i < result->row_count; i++) {
        append_or_clear(
            &rows, PyUnicode_DecodeUTF8(result->rows[i], (Py_ssize_t)strlen(result->rows[i]), "replace"));
    }
    return Py_BuildValue("sOLsN", result->name, result->has_passed ? Py_True : Py_False,
                         (long long)result->count, result->message, rows);
}

PYTHON_FUNCTION(check_run) {
    const bergy_check *check = NULL;
    struct ArrowArrayStream *rows = NULL;
    long long rows_before = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&L", as_check, &check, as_arrow_stream, &rows, &rows_before)) {
        return NULL;
    }

    library_call call;
    bergy_check_result *result = NULL;
    call_begin(&call);
    const bergy_monitor monitor = call_monitor(&call);
    const bergy_status status = bergy_check_run(check, rows, rows_before, &monitor, &result, &call.error);
    PyObject *tuple = call_end(&call, status) ? result_to_tuple(result) : NULL;
    bergy_check_result_free(result);
    return tuple;
}

static void release_owner(PyObject *capsule) {
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

/* From now on the transaction's capsule frees nothing, and keeps the audit alive. */
PYTHON_FUNCTION(audit_begin) {
    bergy_transaction *transaction = NULL;
    bergy_audit_options options = BERGY_INIT(bergy_audit_options);
    if (!PyArg_ParseTuple(arguments, "O&s", as_transaction, &transaction, &options.branch)) {
        return NULL;
    }

    library_call call;
    bergy_audit *audit = NULL;
    call_begin(&call);
    if (!call_end(&call, bergy_audit_begin(transaction, &options, &audit, &call.error))) {
        return NULL;
    }
    PyObject *borrower = PyTuple_GetItem(arguments, 0);
    PyCapsule_SetDestructor(borrower, release_owner);
    PyObject *owner = wrap_audit(audit);
    if (!owner) {
        PyCapsule_SetName(borrower, NULL);
        return NULL;
    }
    PyCapsule_SetContext(borrower, owner);

    bergy_table *table = NULL;
    bergy_audit_table(audit, &table);
    return Py_BuildValue("ONs", owner, wrap_table(table), bergy_audit_branch(audit));
}

static PyObject *call_on_audit(PyObject *arguments, bergy_status (*function)(bergy_audit *, bergy_error *)) {
    bergy_audit *audit = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_audit, &audit)) {
        return NULL;
    }
    library_call call;
    call_begin(&call);
    return call_end(&call, function(audit, &call.error)) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(audit_save) {
    return call_on_audit(arguments, bergy_audit_save);
}

PYTHON_FUNCTION(audit_abandon) {
    return call_on_audit(arguments, bergy_audit_abandon);
}

/* The caller frees the list of checks, on failure too. */
static bool parse_publication(PyObject *pair, bergy_publication *publication) {
    PyObject *capsules = NULL;
    publication->size = sizeof *publication;
    if (!PyArg_ParseTuple(pair, "O&O!", as_audit, &publication->audit, &PyTuple_Type, &capsules)) {
        return false;
    }
    publication->check_count = (size_t)PyTuple_Size(capsules);
    const bergy_check **checks =
        (const bergy_check **)PyMem_Calloc(publication->check_count, sizeof(bergy_check *));
    publication->checks = checks;
    if (!checks) {
        PyErr_NoMemory();
        return false;
    }
    bool is_parsed = true;
    for (size_t i = 0; is_parsed && i < publication->check_count; i++) {
        is_parsed = as_check(PyTuple_GetItem(capsules, (Py_ssize_t)i), (void *)&checks[i]);
    }
    return is_parsed;
}

/* Takes pairs of an audit and its checks, and whether they go in one commit. */
PYTHON_FUNCTION(audit_publish) {
    PyObject *pairs = NULL;
    int is_atomic = 0;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &pairs, &is_atomic)) {
        return NULL;
    }
    const size_t count = (size_t)PyTuple_Size(pairs);
    bergy_publication *publications = PyMem_Calloc(count, sizeof *publications);
    if (!publications) {
        return PyErr_NoMemory();
    }

    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = parse_publication(PyTuple_GetItem(pairs, (Py_ssize_t)i), &publications[i]);
    }
    if (done) {
        library_call call;
        call_begin(&call);
        const bergy_monitor monitor = call_monitor(&call);
        const bergy_status status =
            is_atomic ? bergy_audit_publish_all(publications, count, &monitor, &call.error)
                      : bergy_audit_publish_each(publications, count, &monitor, &call.error);
        done = call_end_commit(&call, status);
    }
    for (size_t i = 0; i < count; i++) {
        PyMem_Free((void *)publications[i].checks);
    }
    PyMem_Free(publications);
    return done ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(audit_results) {
    bergy_audit *audit = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_audit, &audit)) {
        return NULL;
    }
    PyObject *results = PyList_New(0);
    for (size_t i = 0; results && bergy_audit_result_at(audit, i); i++) {
        append_or_clear(&results, result_to_tuple(bergy_audit_result_at(audit, i)));
    }
    return results;
}

PyMethodDef audit_functions[] = {
    FUNCTION(check_create),  FUNCTION(check_run),     FUNCTION(audit_begin),   FUNCTION(audit_save),
    FUNCTION(audit_abandon), FUNCTION(audit_publish), FUNCTION(audit_results), {NULL},
};
