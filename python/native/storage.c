/* storage.h and manifest.h */
#include "values.h"

#include <bergy/manifest.h>

#define STORAGE_CAPSULE "bergy.storage"
#define MANIFESTS_CAPSULE "bergy.manifests"

static void destroy_storage(PyObject *capsule) {
    bergy_storage *storage = PyCapsule_GetPointer(capsule, STORAGE_CAPSULE);
    PyThreadState *thread = PyEval_SaveThread();
    bergy_storage_free(storage);
    PyEval_RestoreThread(thread);
}

static int as_storage(PyObject *capsule, void *storage) {
    return unwrap(capsule, STORAGE_CAPSULE, storage);
}

/* Of a table, or else from properties. */
PYTHON_FUNCTION(storage_open) {
    PyObject *capsule = NULL;
    bergy_table *table = NULL;
    const bergy_properties *properties = NULL;
    if (!PyArg_ParseTuple(arguments, "OO&", &capsule, as_properties, &properties) ||
        (capsule != Py_None && !as_table(capsule, (void *)&table))) {
        return NULL;
    }

    bergy_error error;
    bergy_storage *storage = NULL;
    if (!succeeded(table ? bergy_table_storage(table, &storage, &error)
                         : bergy_storage_open(properties, &storage, &error),
                   &error)) {
        return NULL;
    }
    capsule = PyCapsule_New(storage, STORAGE_CAPSULE, destroy_storage);
    if (!capsule) {
        bergy_storage_free(storage);
    }
    return capsule;
}

PYTHON_FUNCTION(storage_size) {
    bergy_storage *storage = NULL;
    const char *location = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_storage, &storage, &location)) {
        return NULL;
    }

    library_call call;
    int64_t size = 0;
    call_begin(&call);
    bergy_status status = bergy_storage_size(storage, location, &size, &call.error);
    return call_end(&call, status) ? PyLong_FromLongLong(size) : NULL;
}

PYTHON_FUNCTION(storage_read) {
    bergy_storage *storage = NULL;
    const char *location = NULL;
    long long offset = 0;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O&sLn", as_storage, &storage, &location, &offset, &size)) {
        return NULL;
    }
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    if (!bytes) {
        return NULL;
    }

    library_call call;
    char *to = PyBytes_AsString(bytes);
    call_begin(&call);
    if (!call_end(&call, bergy_storage_read(storage, location, offset, (size_t)size, to, &call.error))) {
        Py_CLEAR(bytes);
    }
    return bytes;
}

/* With None for the content, it deletes the file. */
PYTHON_FUNCTION(read_parquet) {
    bergy_storage *storage = NULL;
    const char *location = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_storage, &storage, &location)) {
        return NULL;
    }

    library_call call;
    struct ArrowArrayStream stream = {0};
    call_begin(&call);
    bergy_status status = bergy_io_read_parquet_from(storage, location, &stream, &call.error);
    return call_end(&call, status) ? wrap_arrow_stream(&stream) : NULL;
}

PYTHON_FUNCTION(storage_write) {
    bergy_storage *storage = NULL;
    const char *location = NULL;
    const char *content = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O&sz#", as_storage, &storage, &location, &content, &size)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    bergy_status status = content ? bergy_storage_write(storage, location, content, (size_t)size, &call.error)
                                  : bergy_storage_delete(storage, location, &call.error);
    return call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

static void destroy_manifests(PyObject *capsule) {
    bergy_manifests *manifests = PyCapsule_GetPointer(capsule, MANIFESTS_CAPSULE);
    PyThreadState *thread = PyEval_SaveThread();
    bergy_manifests_free(manifests);
    PyEval_RestoreThread(thread);
}

static int as_manifests(PyObject *capsule, void *manifests) {
    return unwrap(capsule, MANIFESTS_CAPSULE, manifests);
}

static PyObject *summaries_of_manifest(const bergy_manifests *manifests, size_t index) {
    PyObject *fields = PyList_New(0);
    bergy_partition_summary field = BERGY_INIT(bergy_partition_summary);
    for (size_t i = 0; fields && bergy_manifests_summary_at(manifests, index, i, &field); i++) {
        append_or_clear(&fields, Py_BuildValue("iiy#y#", field.contains_null, field.contains_nan,
                                               field.lower_bound, (Py_ssize_t)field.lower_bound_size,
                                               field.upper_bound, (Py_ssize_t)field.upper_bound_size));
    }
    return fields;
}

static PyObject *describe_manifests(const bergy_manifests *manifests) {
    PyObject *list = PyList_New(0);
    bergy_manifest_info info = BERGY_INIT(bergy_manifest_info);
    for (size_t i = 0; list && bergy_manifests_at(manifests, i, &info); i++) {
        const int64_t *files = info.file_counts;
        const int64_t *rows = info.row_counts;
        append_or_clear(&list,
                        Py_BuildValue("sLiiLLL(LLL)(LLL)N", info.path, (long long)info.length, info.spec_id,
                                      info.holds_deletes, (long long)info.sequence_number,
                                      (long long)info.min_sequence_number, (long long)info.added_snapshot_id,
                                      (long long)files[0], (long long)files[1], (long long)files[2],
                                      (long long)rows[0], (long long)rows[1], (long long)rows[2],
                                      summaries_of_manifest(manifests, i)));
    }
    return list;
}

PYTHON_FUNCTION(manifests_read) {
    bergy_storage *storage = NULL;
    bergy_metadata *metadata = NULL;
    long long snapshot_id = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&L", as_storage, &storage, as_metadata, &metadata, &snapshot_id)) {
        return NULL;
    }

    library_call call;
    bergy_manifests *manifests = NULL;
    call_begin(&call);
    if (!call_end(&call, bergy_manifests_read(storage, metadata, snapshot_id, &manifests, &call.error))) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(manifests, MANIFESTS_CAPSULE, destroy_manifests);
    if (!capsule) {
        bergy_manifests_free(manifests);
        return NULL;
    }
    return Py_BuildValue("NN", capsule, describe_manifests(manifests));
}

typedef struct entry_list {
    library_call call;
    PyObject *items;
} entry_list;

static bool add_entry(void *context, const bergy_entry *entry) {
    entry_list *entries = context;
    library_call *call = &entries->call;
    bergy_file_info info = BERGY_INIT(bergy_file_info);
    bergy_file_describe(entry->file, &info);

    PyEval_RestoreThread(call->thread);
    PyObject *details = PyErr_CheckSignals() == 0 ? details_of_file(entry->file) : NULL;
    append_or_clear(&entries->items,
                    details ? Py_BuildValue("iLLL(sLLNN)", (int)entry->status, (long long)entry->snapshot_id,
                                            (long long)entry->sequence_number,
                                            (long long)entry->file_sequence_number, info.path,
                                            (long long)info.record_count, (long long)info.file_size_in_bytes,
                                            details, statistics_of_file(entry->file))
                            : NULL);
    if (!entries->items) {
        PyErr_Fetch(&call->interrupt_type, &call->interrupt_value, &call->interrupt_traceback);
    }
    call->thread = PyEval_SaveThread();
    return entries->items;
}

PYTHON_FUNCTION(manifest_entries) {
    const bergy_manifests *manifests = NULL;
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", as_manifests, &manifests, &index)) {
        return NULL;
    }
    entry_list entries = {.items = PyList_New(0)};
    if (!entries.items) {
        return NULL;
    }

    call_begin(&entries.call);
    bergy_status status =
        bergy_manifests_visit(manifests, (size_t)index, add_entry, &entries, &entries.call.error);
    if (!call_end(&entries.call, status)) {
        Py_CLEAR(entries.items);
    }
    return entries.items;
}

PyMethodDef storage_functions[] = {
    FUNCTION(storage_open),   FUNCTION(storage_size),     FUNCTION(storage_read), FUNCTION(storage_write),
    FUNCTION(manifests_read), FUNCTION(manifest_entries), FUNCTION(read_parquet), {NULL},
};
