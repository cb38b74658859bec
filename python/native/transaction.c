/* transaction.h. The Python package keeps two threads from using one transaction at once. */
#include "native.h"

PYTHON_FUNCTION(transaction_begin) {
    bergy_table *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_table, &table)) {
        return NULL;
    }

    library_call call;
    bergy_transaction *transaction = NULL;
    call_begin(&call);
    bergy_status status = bergy_transaction_begin(table, &transaction, &call.error);
    return call_end(&call, status) ? wrap_transaction(transaction) : NULL;
}

PYTHON_FUNCTION(transaction_begin_create) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_table_definition *definition = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_catalog, &catalog, &name, as_definition, &definition)) {
        return NULL;
    }

    library_call call;
    bergy_transaction *transaction = NULL;
    call_begin(&call);
    bergy_status status =
        bergy_transaction_begin_create(catalog, name, definition, &transaction, &call.error);
    return call_end(&call, status) ? wrap_transaction(transaction) : NULL;
}

PYTHON_FUNCTION(transaction_commit) {
    bergy_transaction *transaction = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_transaction, &transaction)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    return call_end(&call, bergy_transaction_commit(transaction, &call.error)) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(transaction_metadata) {
    bergy_transaction *transaction = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_transaction, &transaction)) {
        return NULL;
    }

    bergy_metadata *metadata = NULL;
    bergy_transaction_metadata(transaction, &metadata);
    return wrap_metadata(metadata);
}

PYTHON_FUNCTION(transaction_update_properties) {
    bergy_transaction *transaction = NULL;
    const bergy_properties *updates = NULL;
    const text_list *removals = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_transaction, &transaction, as_properties, &updates,
                          as_text_list, &removals)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    bergy_status status = bergy_transaction_update_properties(transaction, updates, removals->items,
                                                              removals->count, &call.error);
    return call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

static bool parse_spec_changes(PyObject *tuples, bergy_spec_change *changes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int kind = 0;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuples, (Py_ssize_t)i), "iszz", &kind, &changes[i].subject,
                              &changes[i].transform, &changes[i].name)) {
            return false;
        }
        changes[i].kind = (bergy_spec_change_kind)kind;
    }
    return true;
}

PYTHON_FUNCTION(transaction_update_spec) {
    bergy_transaction *transaction = NULL;
    PyObject *tuples = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_transaction, &transaction, &PyTuple_Type, &tuples)) {
        return NULL;
    }

    size_t count = (size_t)PyTuple_Size(tuples);
    bergy_spec_change *changes = PyMem_Calloc(count, sizeof *changes);
    if (!changes) {
        return PyErr_NoMemory();
    }

    bool done = parse_spec_changes(tuples, changes, count);
    if (done) {
        library_call call;
        call_begin(&call);
        done = call_end(&call, bergy_transaction_update_spec(transaction, changes, count, &call.error));
    }
    PyMem_Free(changes);
    return done ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef transaction_functions[] = {
    FUNCTION(transaction_begin),
    FUNCTION(transaction_begin_create),
    FUNCTION(transaction_commit),
    FUNCTION(transaction_metadata),
    FUNCTION(transaction_update_properties),
    FUNCTION(transaction_update_spec),
    {NULL},
};
