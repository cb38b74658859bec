/* compact.h */
#include "executor.h"

typedef bergy_status rewriter(bergy_table *, const bergy_rewrite_options *, bergy_maintenance_report *,
                              bergy_error *);

static PyObject *call_rewriter(rewriter *rewrite, PyObject *arguments) {
    bergy_table *table = NULL;
    bergy_rewrite_options options = BERGY_INIT(bergy_rewrite_options);
    const text_list *terms = NULL;
    int is_dry_run = 0;
    int case_sensitive = 1;
    int strategy = 0;
    PyObject *run_tasks = NULL;
    if (!PyArg_ParseTuple(arguments, "O&pzO&O&|O&piO&O", as_table, &table, &is_dry_run, &options.branch,
                          as_properties, &options.snapshot_properties, as_properties, &options.options,
                          as_optional_filter, &options.filter, &case_sensitive, &strategy, as_text_list,
                          &terms, &run_tasks)) {
        return NULL;
    }
    options.is_dry_run = is_dry_run;
    options.ignore_case = !case_sensitive;
    options.strategy = (bergy_rewrite_strategy)strategy;
    options.sort_by = terms ? terms->items : NULL;
    options.sort_by_count = terms ? terms->count : 0;

    library_call call;
    python_executor executor;
    bergy_maintenance_report report = BERGY_INIT(bergy_maintenance_report);
    call_begin(&call);
    options.monitor = call_monitor(&call);
    options.executor = call_executor(&call, run_tasks, &executor);
    return call_end(&call, rewrite(table, &options, &report, &call.error)) ? report_to_dict(&report) : NULL;
}

PYTHON_FUNCTION(table_rewrite_data_files) {
    return call_rewriter(bergy_table_rewrite_data_files, arguments);
}

PYTHON_FUNCTION(table_rewrite_position_deletes) {
    return call_rewriter(bergy_table_rewrite_position_deletes, arguments);
}

PYTHON_FUNCTION(table_rewrite_manifests) {
    return call_rewriter(bergy_table_rewrite_manifests, arguments);
}

PyMethodDef compact_functions[] = {
    FUNCTION(table_rewrite_data_files),
    FUNCTION(table_rewrite_position_deletes),
    FUNCTION(table_rewrite_manifests),
    {NULL},
};
