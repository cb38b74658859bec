/* change.h */
#include "executor.h"

#define WRITE_OPTIONS "bergy.write_options"

/* With no branch, the snapshot moves none. */
PYTHON_FUNCTION(write_options) {
    bergy_write_options given = BERGY_INIT(bergy_write_options);
    const text_list *keys = NULL;
    int case_sensitive = 0;
    int mode = 0;
    int schema_mode = 0;
    int updates = 0;
    int inserts = 0;
    int equality_deletes = 0;
    if (!PyArg_ParseTuple(arguments, "zO&piiO&O&ppp|O&", &given.branch, as_properties,
                          &given.snapshot_properties, &case_sensitive, &mode, &schema_mode,
                          as_optional_filter, &given.filter, as_text_list, &keys, &updates, &inserts,
                          &equality_deletes, as_optional_filter, &given.constraint)) {
        return NULL;
    }
    given.moves_no_branch = !given.branch;
    given.ignore_case = !case_sensitive;
    given.mode = (bergy_write_mode)mode;
    given.schema_mode = (bergy_schema_mode)schema_mode;
    given.key_columns = keys->items;
    given.key_column_count = keys->count;
    given.skips_updates = !updates;
    given.skips_inserts = !inserts;
    given.uses_equality_deletes = equality_deletes;

    void *memory = NULL;
    PyObject *capsule = new_borrower(WRITE_OPTIONS, sizeof given, arguments, &memory);
    if (capsule) {
        *(bergy_write_options *)memory = given;
    }
    return capsule;
}

/* A call that changes rows. Its options are a copy, so that they can take its monitor and executor. */
typedef struct change_call {
    library_call call;
    bergy_write_options options;
    bergy_write_result result;
    struct ArrowArrayStream *rows;
    PyObject *run_tasks;
    python_executor executor;
} change_call;

static int as_change(PyObject *capsule, void *change) {
    const bergy_write_options *options = NULL;
    if (!unwrap(capsule, WRITE_OPTIONS, (void *)&options)) {
        return 0;
    }
    ((change_call *)change)->options = *options;
    return 1;
}

/* Takes a stream, or a pair of one and a function that runs tasks. */
static int as_rows(PyObject *object, void *change) {
    change_call *self = change;
    return PyTuple_Check(object)
               ? PyArg_ParseTuple(object, "O&O", as_arrow_stream, &self->rows, &self->run_tasks)
               : as_arrow_stream(object, (void *)&self->rows);
}

static void change_begin(change_call *self) {
    self->result = (bergy_write_result)BERGY_INIT(bergy_write_result);
    call_begin(&self->call);
    self->options.monitor = call_monitor(&self->call);
    self->options.executor = call_executor(&self->call, self->run_tasks, &self->executor);
}

static PyObject *change_end(change_call *self, bergy_status status) {
    if (!call_end(&self->call, status)) {
        return NULL;
    }
    const bergy_write_result *result = &self->result;
    return Py_BuildValue(
        "NLLLLL", result->has_snapshot ? PyLong_FromLongLong(result->snapshot_id) : Py_NewRef(Py_None),
        (long long)result->rows_inserted, (long long)result->rows_updated, (long long)result->rows_deleted,
        (long long)result->files_added, (long long)result->bytes_added);
}

PYTHON_FUNCTION(catalog_write) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_table_definition *definition = NULL;
    change_call change = {0};
    if (!PyArg_ParseTuple(arguments, "O&sO&O&O&", as_catalog, &catalog, &name, as_rows, &change,
                          as_definition, &definition, as_change, &change)) {
        return NULL;
    }

    change_begin(&change);
    return change_end(&change, bergy_catalog_write(catalog, name, change.rows, definition, &change.options,
                                                   &change.result, &change.call.error));
}

/* The rows stay unread. */
PYTHON_FUNCTION(transaction_begin_write) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    struct ArrowArrayStream *rows = NULL;
    const bergy_table_definition *definition = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&O&", as_catalog, &catalog, &name, as_arrow_stream, &rows,
                          as_definition, &definition)) {
        return NULL;
    }

    library_call call;
    bergy_transaction *transaction = NULL;
    call_begin(&call);
    const bergy_status status =
        bergy_transaction_begin_write(catalog, name, rows, definition, &transaction, &call.error);
    return call_end(&call, status) ? wrap_transaction(transaction) : NULL;
}

PYTHON_FUNCTION(transaction_write) {
    bergy_transaction *transaction = NULL;
    change_call change = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_transaction, &transaction, as_rows, &change, as_change,
                          &change)) {
        return NULL;
    }

    change_begin(&change);
    return change_end(&change, bergy_transaction_write(transaction, change.rows, &change.options,
                                                       &change.result, &change.call.error));
}

PYTHON_FUNCTION(transaction_delete) {
    bergy_transaction *transaction = NULL;
    change_call change = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&", as_transaction, &transaction, as_change, &change)) {
        return NULL;
    }

    change_begin(&change);
    return change_end(&change, bergy_transaction_delete(transaction, change.options.filter, &change.options,
                                                        &change.result, &change.call.error));
}

static bool parse_assignment(PyObject *tuple, bergy_assignment *assignment) {
    PyObject *literal = NULL;
    PyObject *row = NULL;
    assignment->size = sizeof *assignment;
    return PyArg_ParseTuple(tuple, "sOO", &assignment->column, &literal, &row) &&
           parse_literal(literal, &assignment->value) &&
           (row == Py_None || as_arrow_stream(row, (void *)&assignment->row));
}

PYTHON_FUNCTION(transaction_update) {
    bergy_transaction *transaction = NULL;
    PyObject *tuples = NULL;
    change_call change = {0};
    if (!PyArg_ParseTuple(arguments, "O&O!O&", as_transaction, &transaction, &PyTuple_Type, &tuples,
                          as_change, &change)) {
        return NULL;
    }

    const size_t count = (size_t)PyTuple_Size(tuples);
    bergy_assignment *assignments = PyMem_Calloc(count, sizeof *assignments);
    if (!assignments) {
        return PyErr_NoMemory();
    }
    bool is_parsed = true;
    for (size_t i = 0; is_parsed && i < count; i++) {
        is_parsed = parse_assignment(PyTuple_GetItem(tuples, (Py_ssize_t)i), &assignments[i]);
    }

    PyObject *counts = NULL;
    if (is_parsed) {
        change_begin(&change);
        counts = change_end(&change,
                            bergy_transaction_update(transaction, assignments, count, change.options.filter,
                                                     &change.options, &change.result, &change.call.error));
    }
    PyMem_Free(assignments);
    return counts;
}

PYTHON_FUNCTION(transaction_add_files) {
    bergy_transaction *transaction = NULL;
    const text_list *locations = NULL;
    int allows_duplicates = 0;
    change_call change = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&pO&", as_transaction, &transaction, as_text_list, &locations,
                          &allows_duplicates, as_change, &change)) {
        return NULL;
    }

    change_begin(&change);
    return change_end(&change, bergy_transaction_add_files(transaction, locations->items, locations->count,
                                                           allows_duplicates, &change.options, &change.result,
                                                           &change.call.error));
}

PyMethodDef change_functions[] = {
    FUNCTION(write_options),           FUNCTION(catalog_write),
    FUNCTION(transaction_begin_write), FUNCTION(transaction_write),
    FUNCTION(transaction_delete),      FUNCTION(transaction_update),
    FUNCTION(transaction_add_files),   {NULL},
};
