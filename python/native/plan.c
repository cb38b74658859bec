/* The planned files of a scan. Every function here needs a scan that is already planned. */
#include "values.h"

/* The slots that plan_tasks fills: those of a DataFile, then that of a FileScanTask. */
enum {
    SLOT_PLAN,
    SLOT_INDEX,
    SLOT_PATH,
    SLOT_RECORDS,
    SLOT_BYTES,
    SLOT_FILE,
    SLOT_COUNT
};

static const char *const slot_names[SLOT_COUNT] = {
    "_plan", "_index", "file_path", "record_count", "file_size_in_bytes", "file",
};

/* Calling __init__ for each of many thousands of files would take longer than planning them. */
typedef struct task_maker {
    bergy_scan *scan;
    PyObject *plan;
    PyTypeObject *task_class;
    PyTypeObject *file_class;
    PyObject *slots[SLOT_COUNT]; /* their descriptors */
} task_maker;

static const bergy_file *describe_file(bergy_scan *scan, Py_ssize_t index, bergy_file_info *info) {
    bergy_error error;
    const bergy_file *file = NULL;
    if (!succeeded(bergy_scan_file_at(scan, (size_t)index, &file, &error), &error)) {
        return NULL;
    }

    *info = (bergy_file_info)BERGY_INIT(bergy_file_info);
    bergy_file_describe(file, info);
    return file;
}

/* Consumes `value`, which is NULL if making it failed. */
static bool fill_slot(PyObject *object, PyObject *slot, PyObject *value) {
    const descrsetfunc set = (descrsetfunc)PyType_GetSlot(&PyMemberDescr_Type, Py_tp_descr_set);
    bool done = value && set(slot, object, value) == 0;
    Py_XDECREF(value);
    return done;
}

/* These objects hold no cycles, so the collector need never visit them. */
static PyObject *make_untracked(PyTypeObject *class) {
    PyObject *object = PyType_GenericAlloc(class, 0);
    if (object && PyType_IS_GC(class)) {
        PyObject_GC_UnTrack(object);
    }
    return object;
}

static PyObject *find_slot(PyTypeObject *class, const char *name) {
    PyObject *slot = PyObject_GetAttrString((PyObject *)class, name);
    if (slot && !Py_IS_TYPE(slot, &PyMemberDescr_Type)) {
        Py_CLEAR(slot);
        PyErr_Format(PyExc_TypeError, "%s is not a slot", name);
    }
    return slot;
}

static PyObject *make_file(const task_maker *maker, Py_ssize_t index) {
    bergy_file_info info;
    if (!describe_file(maker->scan, index, &info)) {
        return NULL;
    }

    PyObject *file = make_untracked(maker->file_class);
    if (file && !(fill_slot(file, maker->slots[SLOT_PLAN], Py_NewRef(maker->plan)) &&
                  fill_slot(file, maker->slots[SLOT_INDEX], PyLong_FromSsize_t(index)) &&
                  fill_slot(file, maker->slots[SLOT_PATH], PyUnicode_FromString(info.path)) &&
                  fill_slot(file, maker->slots[SLOT_RECORDS], PyLong_FromLongLong(info.record_count)) &&
                  fill_slot(file, maker->slots[SLOT_BYTES], PyLong_FromLongLong(info.file_size_in_bytes)))) {
        Py_CLEAR(file);
    }
    return file;
}

static PyObject *make_tasks(const task_maker *maker, Py_ssize_t count) {
    PyObject *tasks = PyList_New(count);
    for (Py_ssize_t i = 0; tasks && i < count; i++) {
        PyObject *task = make_untracked(maker->task_class);
        if (!task || PyList_SetItem(tasks, i, task) != 0 ||
            !fill_slot(task, maker->slots[SLOT_FILE], make_file(maker, i))) {
            Py_CLEAR(tasks);
        }
    }
    return tasks;
}

PYTHON_FUNCTION(plan_tasks) {
    task_maker maker = {0};
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&nOO!O!", as_scan, &maker.scan, &count, &maker.plan, &PyType_Type,
                          &maker.task_class, &PyType_Type, &maker.file_class)) {
        return NULL;
    }

    bool is_ready = true;
    for (size_t i = 0; is_ready && i < SLOT_COUNT; i++) {
        maker.slots[i] = find_slot(i == SLOT_FILE ? maker.task_class : maker.file_class, slot_names[i]);
        is_ready = maker.slots[i] != NULL;
    }

    /* Each allocation counts towards a collection, which would find nothing. */
    int was_collecting = PyGC_Disable();
    PyObject *tasks = is_ready ? make_tasks(&maker, count) : NULL;
    if (was_collecting) {
        PyGC_Enable();
    }

    for (size_t i = 0; i < SLOT_COUNT; i++) {
        Py_XDECREF(maker.slots[i]);
    }
    return tasks;
}

/* A planned data file; or, given a third argument that is not negative, one of its delete files. */
static const bergy_file *parse_file(PyObject *arguments, bergy_file_info *info) {
    bergy_scan *scan = NULL;
    Py_ssize_t index = 0;
    Py_ssize_t delete_index = -1;
    if (!PyArg_ParseTuple(arguments, "O&n|n", as_scan, &scan, &index, &delete_index)) {
        return NULL;
    }
    const bergy_file *file = describe_file(scan, index, info);
    if (!file || delete_index < 0) {
        return file;
    }

    file = bergy_file_delete_at(file, (size_t)delete_index);
    if (file) {
        bergy_file_describe(file, info);
    } else {
        PyErr_SetString(PyExc_IndexError, "the file has no such delete file");
    }
    return file;
}

PYTHON_FUNCTION(file_deletes) {
    bergy_file_info info;
    const bergy_file *file = parse_file(arguments, &info);
    PyObject *deletes = file ? PyList_New(0) : NULL;
    for (size_t i = 0; deletes && bergy_file_delete_at(file, i); i++) {
        bergy_file_describe(bergy_file_delete_at(file, i), &info);
        append_or_clear(&deletes, Py_BuildValue("sLL", info.path, (long long)info.record_count,
                                                (long long)info.file_size_in_bytes));
    }
    return deletes;
}

PYTHON_FUNCTION(file_details) {
    bergy_file_info info;
    const bergy_file *file = parse_file(arguments, &info);
    return file ? details_of_file(file) : NULL;
}

PYTHON_FUNCTION(file_statistics) {
    bergy_file_info info;
    const bergy_file *file = parse_file(arguments, &info);
    return file ? statistics_of_file(file) : NULL;
}

PyMethodDef plan_functions[] = {
    FUNCTION(plan_tasks), FUNCTION(file_deletes), FUNCTION(file_details), FUNCTION(file_statistics), {NULL},
};
