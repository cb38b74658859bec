/* transaction.h and alter.h. The Python package keeps two threads from using one transaction at once. */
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

/* Takes any number of transactions. */
PYTHON_FUNCTION(transaction_commit) {
    size_t count = (size_t)PyTuple_Size(arguments);
    bergy_transaction **transactions = (bergy_transaction **)PyMem_Calloc(count, sizeof(bergy_transaction *));
    if (!transactions) {
        return PyErr_NoMemory();
    }

    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = as_transaction(PyTuple_GetItem(arguments, (Py_ssize_t)i), (void *)&transactions[i]);
    }
    if (done) {
        library_call call;
        call_begin(&call);
        done = call_end_commit(&call, bergy_transaction_commit_all(transactions, count, &call.error));
    }
    PyMem_Free((void *)transactions);
    return done ? Py_NewRef(Py_None) : NULL;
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
        changes[i].size = sizeof *changes;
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

static bool parse_schema_change(PyObject *tuple, bergy_schema_change *change) {
    int kind = 0;
    int case_sensitive = 0;
    int allows_incompatible = 0;
    int is_required = 0;
    const text_list *columns = NULL;
    PyObject *arrow_schema = NULL;
    *change = (bergy_schema_change)BERGY_INIT(bergy_schema_change);
    if (!PyArg_ParseTuple(tuple, "ipppzzzzzO&O", &kind, &case_sensitive, &allows_incompatible, &is_required,
                          &change->column, &change->name, &change->type, &change->doc, &change->default_value,
                          as_text_list, &columns, &arrow_schema)) {
        return false;
    }
    change->kind = (bergy_schema_change_kind)kind;
    change->ignore_case = !case_sensitive;
    change->allows_incompatible = allows_incompatible;
    change->is_required = is_required;
    change->columns = columns->items;
    change->column_count = columns->count;
    return arrow_schema == Py_None || as_arrow_schema(arrow_schema, (void *)&change->arrow_schema);
}

PYTHON_FUNCTION(transaction_update_schema) {
    bergy_transaction *transaction = NULL;
    PyObject *tuples = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_transaction, &transaction, &PyTuple_Type, &tuples)) {
        return NULL;
    }

    size_t count = (size_t)PyTuple_Size(tuples);
    bergy_schema_change *changes = PyMem_Calloc(count, sizeof *changes);
    if (!changes) {
        return PyErr_NoMemory();
    }

    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = parse_schema_change(PyTuple_GetItem(tuples, (Py_ssize_t)i), &changes[i]);
    }
    bergy_error error;
    done = done && succeeded(bergy_transaction_update_schema(transaction, changes, count, &error), &error);
    PyMem_Free(changes);
    return done ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(transaction_update_sort_order) {
    bergy_transaction *transaction = NULL;
    const char *json = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_transaction, &transaction, &json)) {
        return NULL;
    }

    bergy_error error;
    bergy_status status = bergy_transaction_update_sort_order_json(transaction, json, &error);
    return succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(transaction_update_statistics) {
    bergy_transaction *transaction = NULL;
    PyObject *pairs = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O!", as_transaction, &transaction, &PyTuple_Type, &pairs)) {
        return NULL;
    }

    size_t count = (size_t)PyTuple_Size(pairs);
    bergy_statistics_change *changes = PyMem_Calloc(count, sizeof *changes);
    if (!changes) {
        return PyErr_NoMemory();
    }
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        changes[i].size = sizeof *changes;
        done = PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "zL", &changes[i].json,
                                &changes[i].snapshot_id);
    }

    if (done) {
        library_call call;
        call_begin(&call);
        done = call_end(&call, bergy_transaction_update_statistics(transaction, changes, count, &call.error));
    }
    PyMem_Free(changes);
    return done ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef transaction_functions[] = {
    FUNCTION(transaction_update_statistics), FUNCTION(transaction_begin),
    FUNCTION(transaction_begin_create),      FUNCTION(transaction_commit),
    FUNCTION(transaction_metadata),          FUNCTION(transaction_update_properties),
    FUNCTION(transaction_update_spec),       FUNCTION(transaction_update_schema),
    FUNCTION(transaction_update_sort_order), {NULL},
};
