/* health.h */
#include "native.h"

#include <string.h>

/* Gathers what a call tells its callback. The list goes when an item cannot be made. */
typedef struct collector {
    library_call call;
    PyObject *items;
    bool has_failed_step;
} collector;

static bool begin_collecting(collector *self) {
    self->has_failed_step = false;
    self->items = PyList_New(0);
    if (self->items) {
        call_begin(&self->call);
    }
    return self->items;
}

/* Takes the GIL. False when there is no point in making an item. */
static bool begin_item(collector *self) {
    PyEval_RestoreThread(self->call.thread);
    return self->items;
}

static void end_item(collector *self, PyObject *item) {
    if (self->items && (!item || PyList_Append(self->items, item) != 0)) {
        Py_CLEAR(self->items);
        PyErr_Clear();
    }
    Py_XDECREF(item);
    self->call.thread = PyEval_SaveThread();
}

static PyObject *end_collecting(collector *self, bergy_status status) {
    if (!call_end(&self->call, status)) {
        Py_XDECREF(self->items);
        return NULL;
    }
    return self->items ? self->items : PyErr_NoMemory();
}

/* It may quote bytes of a broken file. */
static PyObject *decode(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

static void collect_problem(void *self, const char *file, const char *cause) {
    end_item(self, begin_item(self) ? Py_BuildValue("(NN)", decode(file), decode(cause)) : NULL);
}

PYTHON_FUNCTION(table_verify) {
    collector problems;
    bergy_table *table = NULL;
    int is_deep = 0;
    int has_snapshot_id = 0;
    long long snapshot_id = 0;
    if (!PyArg_ParseTuple(arguments, "O&ppL", as_table, &table, &is_deep, &has_snapshot_id, &snapshot_id) ||
        !begin_collecting(&problems)) {
        return NULL;
    }

    const bergy_verify_options options = {
        sizeof options,  is_deep,  has_snapshot_id, snapshot_id, call_monitor(&problems.call),
        collect_problem, &problems};
    bergy_verify_report report = BERGY_INIT(bergy_verify_report);
    const bergy_status status = bergy_table_verify(table, &options, &report, &problems.call.error);
    PyObject *items = end_collecting(&problems, status == BERGY_CHECK_FAILED ? BERGY_OK : status);
    return items ? Py_BuildValue("(N{sLsLsLsLsLsL})", items, COUNTER(report, snapshots),
                                 COUNTER(report, manifests), COUNTER(report, data_files),
                                 COUNTER(report, delete_files), COUNTER(report, statistics_files),
                                 COUNTER(report, rows_decoded))
                 : NULL;
}

static PyObject *finding_to_tuple(const bergy_finding *finding) {
    PyObject *figures = PyDict_New();
    for (size_t i = 0; figures && i < finding->figure_count; i++) {
        PyObject *value = PyLong_FromLongLong(finding->figures[i]);
        if (!value || PyDict_SetItemString(figures, finding->figure_names[i], value) != 0) {
            Py_CLEAR(figures);
        }
        Py_XDECREF(value);
    }
    return figures ? Py_BuildValue("(sNNN)", finding->name, decode(finding->message),
                                   decode(finding->command), figures)
                   : NULL;
}

static void collect_finding(void *self, const bergy_finding *finding) {
    end_item(self, begin_item(self) ? finding_to_tuple(finding) : NULL);
}

PYTHON_FUNCTION(table_health) {
    collector findings;
    bergy_table *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_table, &table) || !begin_collecting(&findings)) {
        return NULL;
    }

    const bergy_health_options options = {sizeof options, .monitor = call_monitor(&findings.call),
                                          collect_finding, &findings};
    bergy_health_report report = BERGY_INIT(bergy_health_report);
    PyObject *items =
        end_collecting(&findings, bergy_table_health(table, &options, &report, &findings.call.error));
    return items ? Py_BuildValue("(N{sLsLsLsLsLsLsLsL})", items, COUNTER(report, snapshots),
                                 COUNTER(report, manifests), COUNTER(report, data_files),
                                 COUNTER(report, data_bytes), COUNTER(report, data_rows),
                                 COUNTER(report, position_delete_files), COUNTER(report, deletion_vectors),
                                 COUNTER(report, equality_delete_files))
                 : NULL;
}

static void collect_step(void *context, const bergy_step_result *result) {
    collector *self = context;
    self->has_failed_step |= result->outcome == BERGY_STEP_FAILED;
    end_item(self, begin_item(self)
                       ? Py_BuildValue("(NsiNN)", decode(result->table), result->step, result->outcome,
                                       decode(result->reason), report_to_dict(result->report))
                       : NULL);
}

static bergy_maintain_options maintain_options(collector *steps, bool is_dry_run) {
    return (bergy_maintain_options){sizeof(bergy_maintain_options), is_dry_run, call_monitor(&steps->call),
                                    collect_step, steps};
}

PYTHON_FUNCTION(table_maintain) {
    collector steps;
    bergy_table *table = NULL;
    int is_dry_run = 0;
    if (!PyArg_ParseTuple(arguments, "O&p", as_table, &table, &is_dry_run) || !begin_collecting(&steps)) {
        return NULL;
    }
    const bergy_maintain_options options = maintain_options(&steps, is_dry_run);
    return end_collecting(&steps, bergy_table_maintain(table, &options, &steps.call.error));
}

PYTHON_FUNCTION(catalog_maintain) {
    collector steps;
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    int is_dry_run = 0;
    if (!PyArg_ParseTuple(arguments, "O&sp", as_catalog, &catalog, &name, &is_dry_run) ||
        !begin_collecting(&steps)) {
        return NULL;
    }
    const bergy_maintain_options options = maintain_options(&steps, is_dry_run);
    const bergy_status status = bergy_catalog_maintain(catalog, name, &options, &steps.call.error);
    /* The failures of tables are among the steps. */
    return end_collecting(&steps, steps.has_failed_step && status != BERGY_CANCELLED ? BERGY_OK : status);
}

PyMethodDef health_functions[] = {
    FUNCTION(table_verify),
    FUNCTION(table_health),
    FUNCTION(table_maintain),
    FUNCTION(catalog_maintain),
    {NULL},
};
