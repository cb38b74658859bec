/* scan.h, but for the planned files. */
#include "native.h"

bool parse_optional(PyObject *object, bool *is_given, int64_t *value) {
    *is_given = object != Py_None;
    if (*is_given) {
        *value = PyLong_AsLongLong(object);
    }
    return !PyErr_Occurred();
}

PYTHON_FUNCTION(scan_create) {
    bergy_table *table = NULL;
    bergy_metadata *metadata = NULL;
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    const text_list *columns = NULL;
    int case_sensitive = 0;
    int keep_statistics = 0;
    PyObject *limit = NULL;
    PyObject *snapshot_id = NULL;
    PyObject *as_of_ms = NULL;
    PyObject *from_snapshot_id = NULL;
    int kind = 0;
    int is_from_inclusive = 0;
    int keep_column_order = 0;
    PyObject *planned_from = Py_None;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&pOp(iOOzOp)|pO", as_table, &table, as_metadata, &metadata,
                          as_filter, &options.filter, as_text_list, &columns, &case_sensitive, &limit,
                          &keep_statistics, &kind, &snapshot_id, &as_of_ms, &options.ref, &from_snapshot_id,
                          &is_from_inclusive, &keep_column_order, &planned_from) ||
        (planned_from != Py_None && !as_scan(planned_from, &options.planned_from)) ||
        !parse_optional(from_snapshot_id, &options.has_from_snapshot_id, &options.from_snapshot_id) ||
        !parse_optional(limit, &options.has_limit, &options.limit) ||
        !parse_optional(snapshot_id, &options.has_snapshot_id, &options.snapshot_id) ||
        !parse_optional(as_of_ms, &options.has_as_of, &options.as_of_ms)) {
        return NULL;
    }
    options.columns = columns->items;
    options.column_count = columns->count;
    options.ignore_case = !case_sensitive;
    options.keep_statistics = keep_statistics;
    options.keep_column_order = keep_column_order;
    options.kind = (bergy_scan_kind)kind;
    options.is_from_inclusive = is_from_inclusive;

    library_call call;
    bergy_scan *scan = NULL;
    call_begin(&call);
    bergy_status status = bergy_scan_create_at(table, metadata, &options, &scan, &call.error);
    return call_end(&call, status) ? wrap_scan(scan) : NULL;
}

PYTHON_FUNCTION(table_inspect) {
    bergy_table *table = NULL;
    const char *kind = NULL;
    bergy_scan_options options = BERGY_INIT(bergy_scan_options);
    PyObject *snapshot_id = NULL;
    PyObject *filter = NULL;
    int case_sensitive = 0;
    if (!PyArg_ParseTuple(arguments, "O&sOOp", as_table, &table, &kind, &snapshot_id, &filter,
                          &case_sensitive) ||
        !parse_optional(snapshot_id, &options.has_snapshot_id, &options.snapshot_id) ||
        (filter != Py_None && !as_filter(filter, &options.filter))) {
        return NULL;
    }
    options.ignore_case = !case_sensitive;

    library_call call;
    struct ArrowArrayStream stream = {0};
    call_begin(&call);
    bergy_status status = bergy_table_inspect(table, kind, &options, &stream, &call.error);
    return call_end(&call, status) ? wrap_arrow_stream(&stream) : NULL;
}

PYTHON_FUNCTION(scan_snapshot_id) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    bergy_snapshot_info info = BERGY_INIT(bergy_snapshot_info);
    return bergy_scan_snapshot(scan, &info) ? PyLong_FromLongLong(info.snapshot_id) : Py_NewRef(Py_None);
}

PYTHON_FUNCTION(scan_schema_json) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    bergy_error error;
    char *json = NULL;
    return succeeded(bergy_scan_schema_json(scan, &json, &error), &error) ? take_text(json) : NULL;
}

PYTHON_FUNCTION(scan_read) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    library_call call;
    struct ArrowArrayStream stream = {0};
    call_begin(&call);
    return call_end(&call, bergy_scan_read(scan, &stream, &call.error)) ? wrap_arrow_stream(&stream) : NULL;
}

PYTHON_FUNCTION(scan_count) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    library_call call;
    int64_t count = 0;
    call_begin(&call);
    bergy_monitor monitor = call_monitor(&call);
    bergy_status status = bergy_scan_count(scan, &monitor, &count, &call.error);
    return call_end(&call, status) ? PyLong_FromLongLong(count) : NULL;
}

PYTHON_FUNCTION(scan_explain) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    library_call call;
    bergy_plan_summary plan = BERGY_INIT(bergy_plan_summary);
    call_begin(&call);
    if (!call_end(&call, bergy_scan_explain(scan, &plan, &call.error))) {
        return NULL;
    }
    return Py_BuildValue("{sLsLsLsLsLsLsLsLsLsLsLsdsLszsz}", COUNTER(plan, manifests_total),
                         COUNTER(plan, manifests_read), COUNTER(plan, files_total),
                         COUNTER(plan, files_skipped_by_manifest), COUNTER(plan, files_skipped_by_partition),
                         COUNTER(plan, files_skipped_by_statistics), COUNTER(plan, files_planned),
                         COUNTER(plan, delete_files), COUNTER(plan, rows_total), COUNTER(plan, rows_planned),
                         COUNTER(plan, bytes_planned), "planning_ratio", plan.planning_ratio,
                         COUNTER(plan, files_without_statistics), "cause",
                         bergy_pruning_cause_name(plan.cause), "remedy", plan.remedy);
}

PYTHON_FUNCTION(scan_metrics) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    /* Another thread may hold the scan while it plans. */
    bergy_read_metrics read = BERGY_INIT(bergy_read_metrics);
    PyThreadState *thread = PyEval_SaveThread();
    bergy_scan_metrics(scan, &read);
    PyEval_RestoreThread(thread);

    return Py_BuildValue(
        "{sLsLsLsLsLsLsLsLsLsdszsz}", COUNTER(read, files_opened), COUNTER(read, row_groups_read),
        COUNTER(read, row_groups_skipped_by_statistics), COUNTER(read, row_groups_skipped_by_dictionary),
        COUNTER(read, row_groups_skipped_by_bloom_filter), COUNTER(read, rows_skipped_by_page_index),
        COUNTER(read, rows_read), COUNTER(read, rows_returned), COUNTER(read, bytes_read), "refinement_ratio",
        read.refinement_ratio, "cause", bergy_pruning_cause_name(read.cause), "remedy", read.remedy);
}

PyMethodDef scan_functions[] = {
    FUNCTION(scan_create),  FUNCTION(scan_snapshot_id), FUNCTION(scan_schema_json),
    FUNCTION(scan_read),    FUNCTION(scan_count),       FUNCTION(scan_explain),
    FUNCTION(scan_metrics), FUNCTION(table_inspect),    {NULL},
};
