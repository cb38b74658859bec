/* cleanup.h */
#include "native.h"

typedef bergy_status cleaner(bergy_table *, const bergy_cleanup_options *, bergy_maintenance_report *,
                             bergy_cleanup_details *, bergy_error *);

static PyObject *run_cleaner(cleaner *clean, bergy_table *table, bergy_cleanup_options *options) {
    library_call call;
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    bergy_cleanup_details details = BERGY_INIT(bergy_cleanup_details);
    call_begin(&call);
    options->monitor = call_monitor(&call);
    if (!call_end(&call, clean(table, options, &report, &details, &call.error))) {
        bergy_names_free(details.names);
        return NULL;
    }
    PyObject *names = take_names(details.names);
    const char *failure = report.files_failed > 0 ? details.failure.message : "";
    return names ? Py_BuildValue("NNLy", report_to_dict(&report), names,
                                 (long long)details.files_left_outside, failure)
                 : NULL;
}

/* `ids` is None or a tuple. */
static PyObject *run_with_ids(cleaner *clean, bergy_table *table, bergy_cleanup_options *options,
                              PyObject *ids) {
    if (ids == Py_None) {
        return run_cleaner(clean, table, options);
    }
    const Py_ssize_t count = PyTuple_Size(ids);
    int64_t *values = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *values);
    if (!values) {
        return count < 0 ? NULL : PyErr_NoMemory();
    }
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++) {
        values[i] = PyLong_AsLongLong(PyTuple_GetItem(ids, i));
    }
    options->snapshot_ids = values;
    options->snapshot_id_count = (size_t)count;
    PyObject *result = PyErr_Occurred() ? NULL : run_cleaner(clean, table, options);
    PyMem_Free(values);
    return result;
}

static PyObject *call_cleaner(cleaner *clean, PyObject *arguments) {
    bergy_table *table = NULL;
    bergy_cleanup_options options = BERGY_INIT(bergy_cleanup_options);
    int is_dry_run = 0;
    int deletes_outside = 0;
    int is_forced = 0;
    PyObject *older_than = NULL;
    PyObject *ids = NULL;
    if (!PyArg_ParseTuple(arguments, "O&pOppLOz", as_table, &table, &is_dry_run, &older_than,
                          &deletes_outside, &is_forced, &options.retain_last, &ids, &options.prefix) ||
        !parse_optional(older_than, &options.has_older_than, &options.older_than_ms)) {
        return NULL;
    }
    options.is_dry_run = is_dry_run;
    options.deletes_outside = deletes_outside;
    options.is_forced = is_forced;
    return run_with_ids(clean, table, &options, ids);
}

PYTHON_FUNCTION(table_expire_snapshots) {
    return call_cleaner(bergy_table_expire_snapshots, arguments);
}

PYTHON_FUNCTION(table_sweep_branches) {
    return call_cleaner(bergy_table_sweep_branches, arguments);
}

PYTHON_FUNCTION(table_remove_orphan_files) {
    return call_cleaner(bergy_table_remove_orphan_files, arguments);
}

PyMethodDef cleanup_functions[] = {
    FUNCTION(table_expire_snapshots),
    FUNCTION(table_sweep_branches),
    FUNCTION(table_remove_orphan_files),
    {NULL},
};
