/* task.h */
#include "executor.h"

static int as_bytes(PyObject *object, void *bytes) {
    char *data = NULL;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(object, &data, &size) != 0) {
        return 0;
    }
    *(bergy_bytes *)bytes = (bergy_bytes){data, (size_t)size};
    return 1;
}

static PyObject *copy_bytes(bergy_bytes bytes) {
    return PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size);
}

/* Lets go of the GIL after a callback. What that raised ends the call. Returns whether it raised nothing. */
static bool leave_callback(library_call *call) {
    if (PyErr_Occurred()) {
        PyErr_Fetch(&call->interrupt_type, &call->interrupt_value, &call->interrupt_traceback);
    }
    call->thread = PyEval_SaveThread();
    return !call->interrupt_type;
}

typedef struct split_call {
    library_call call;
    PyObject *parts;
} split_call;

static bool take_part(void *context, const bergy_scan_part *part) {
    split_call *self = context;
    PyEval_RestoreThread(self->call.thread);
    PyObject *item =
        Py_BuildValue("NLL", copy_bytes(part->task), (long long)part->row_count, (long long)part->file_bytes);
    if (item) {
        PyList_Append(self->parts, item);
        Py_DECREF(item);
    }
    return leave_callback(&self->call);
}

PYTHON_FUNCTION(scan_split) {
    bergy_scan *scan = NULL;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", as_scan, &scan, &count)) {
        return NULL;
    }
    split_call self = {.parts = PyList_New(0)};
    if (!self.parts) {
        return NULL;
    }

    call_begin(&self.call);
    const size_t wanted = count < 0 ? 0 : (size_t)count;
    if (!call_end(&self.call, bergy_scan_split(scan, wanted, take_part, &self, &self.call.error))) {
        Py_CLEAR(self.parts);
    }
    return self.parts;
}

static bergy_status accept_results(PyObject *results, bergy_job *job, bergy_error *error) {
    bergy_status status = BERGY_OK;
    while (status == BERGY_OK && !PyErr_Occurred()) {
        PyObject *item = PyIter_Next(results);
        if (!item) {
            break;
        }
        bergy_bytes result;
        if (item == Py_None) {
            bergy_job_note_lost_attempt(job);
        } else if (as_bytes(item, &result)) {
            status = bergy_job_accept(job, result, error);
        }
        Py_DECREF(item);
    }
    return status;
}

static bergy_status run_tasks(void *context, const bergy_bytes *tasks, size_t count, bergy_job *job,
                              bergy_error *error) {
    const python_executor *self = context;
    PyEval_RestoreThread(self->call->thread);
    PyObject *copies = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; copies && i < count; i++) {
        PyObject *copy = copy_bytes(tasks[i]);
        if (!copy || PyTuple_SetItem(copies, (Py_ssize_t)i, copy) != 0) {
            Py_CLEAR(copies);
        }
    }
    PyObject *returned = copies ? PyObject_CallFunctionObjArgs(self->function, copies, NULL) : NULL;
    PyObject *results = returned ? PyObject_GetIter(returned) : NULL;
    const bergy_status status = results ? accept_results(results, job, error) : BERGY_OK;
    Py_XDECREF(results);
    Py_XDECREF(returned);
    Py_XDECREF(copies);
    return leave_callback(self->call) ? status : BERGY_CANCELLED;
}

const bergy_executor *call_executor(library_call *call, PyObject *function, python_executor *room) {
    *room = (python_executor){{run_tasks, room}, call, function};
    return function && function != Py_None ? &room->executor : NULL;
}

PYTHON_FUNCTION(task_open_scan) {
    bergy_bytes task;
    bergy_task_options options = BERGY_INIT(bergy_task_options);
    if (!PyArg_ParseTuple(arguments, "O&O&", as_bytes, &task, as_properties, &options.properties)) {
        return NULL;
    }

    library_call call;
    bergy_scan *scan = NULL;
    call_begin(&call);
    return call_end(&call, bergy_task_open_scan(task, &options, &scan, &call.error)) ? wrap_scan(scan) : NULL;
}

/* Writes the rows, or with none, the task's group anew. */
PYTHON_FUNCTION(task_run) {
    bergy_bytes task;
    Py_ssize_t tasks_at_once = 0;
    struct ArrowArrayStream *rows = NULL;
    if (!PyArg_ParseTuple(arguments, "O&n|O&", as_bytes, &task, &tasks_at_once, as_arrow_stream, &rows)) {
        return NULL;
    }

    library_call call;
    bergy_bytes result = {0};
    call_begin(&call);
    const bergy_task_options options = {sizeof options, .monitor = call_monitor(&call),
                                        .tasks_at_once = (size_t)tasks_at_once};
    const bergy_status status = rows ? bergy_task_write(task, rows, &options, &result, &call.error)
                                     : bergy_task_rewrite(task, &options, &result, &call.error);
    PyObject *copy = call_end(&call, status) ? copy_bytes(result) : NULL;
    bergy_bytes_free(&result);
    return copy;
}

PyMethodDef task_functions[] = {FUNCTION(scan_split), FUNCTION(task_open_scan), FUNCTION(task_run), {NULL}};
