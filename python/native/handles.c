/* Capsules for the library's handles, and text, names and properties in both directions. */
#include "native.h"

#define TEXT_LIST_CAPSULE "bergy.text_list"

int unwrap(PyObject *capsule, const char *name, void *pointer) {
    void *found = PyCapsule_GetPointer(capsule, name);
    memcpy(pointer, (const void *)&found, sizeof found);
    return found != NULL;
}

/* `may_wait` where freeing can close files or join threads. */
#define DEFINE_HANDLE(noun, may_wait)                                                                        \
    static void free_##noun(bergy_##noun *handle) {                                                          \
        PyThreadState *thread = (may_wait) ? PyEval_SaveThread() : NULL;                                     \
        bergy_##noun##_free(handle);                                                                         \
        if (thread) {                                                                                        \
            PyEval_RestoreThread(thread);                                                                    \
        }                                                                                                    \
    }                                                                                                        \
    static void destroy_##noun(PyObject *capsule) {                                                          \
        free_##noun(PyCapsule_GetPointer(capsule, "bergy." #noun));                                          \
    }                                                                                                        \
    PyObject *wrap_##noun(bergy_##noun *handle) {                                                            \
        PyObject *capsule = PyCapsule_New(handle, "bergy." #noun, destroy_##noun);                           \
        if (!capsule) {                                                                                      \
            free_##noun(handle);                                                                             \
        }                                                                                                    \
        return capsule;                                                                                      \
    }                                                                                                        \
    int as_##noun(PyObject *capsule, void *handle) {                                                         \
        return unwrap(capsule, "bergy." #noun, handle);                                                      \
    }

DEFINE_HANDLE(audit, true)
DEFINE_HANDLE(catalog, true)
DEFINE_HANDLE(filter, false)
DEFINE_HANDLE(metadata, false)
DEFINE_HANDLE(properties, false)
DEFINE_HANDLE(scan, true)
DEFINE_HANDLE(table, true)
DEFINE_HANDLE(transaction, true)

static void destroy_borrower(PyObject *capsule) {
    PyMem_Free(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

PyObject *new_borrower(const char *name, size_t size, PyObject *owner, void **memory) {
    *memory = PyMem_Calloc(1, size);
    if (!*memory) {
        PyErr_NoMemory();
        return NULL;
    }

    PyObject *capsule = PyCapsule_New(*memory, name, destroy_borrower);
    if (!capsule) {
        PyMem_Free(*memory);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef(owner));
    return capsule;
}

int as_text_list(PyObject *capsule, void *list) {
    return unwrap(capsule, TEXT_LIST_CAPSULE, list);
}

PyObject *take_text(char *text) {
    PyObject *result = PyUnicode_FromString(text);
    bergy_text_free(text);
    return result;
}

static PyObject *decode_with_zeros(const char *text) {
    if (!strstr(text, BERGY_ESCAPED_ZERO)) {
        return PyUnicode_FromString(text);
    }
    PyObject *escaped = PyBytes_FromString(text);
    PyObject *bytes =
        escaped ? PyObject_CallMethod(escaped, "replace", "yy#", BERGY_ESCAPED_ZERO, "", (Py_ssize_t)1)
                : NULL;
    PyObject *result = bytes ? PyUnicode_FromEncodedObject(bytes, "utf-8", "strict") : NULL;
    Py_XDECREF(escaped);
    Py_XDECREF(bytes);
    return result;
}

PyObject *take_names(bergy_names *names) {
    size_t count = bergy_names_count(names);
    PyObject *result = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; result && i < count; i++) {
        PyObject *name = decode_with_zeros(bergy_names_at(names, i));
        if (!name || PyTuple_SetItem(result, (Py_ssize_t)i, name) != 0) {
            Py_CLEAR(result);
        }
    }
    bergy_names_free(names);
    return result;
}

PyObject *properties_to_dict(const bergy_properties *properties) {
    PyObject *result = PyDict_New();
    for (size_t i = 0; result && i < bergy_properties_count(properties); i++) {
        PyObject *key = decode_with_zeros(bergy_properties_key_at(properties, i));
        PyObject *value = key ? decode_with_zeros(bergy_properties_value_at(properties, i)) : NULL;
        if (!value || PyDict_SetItem(result, key, value) != 0) {
            Py_CLEAR(result);
        }
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return result;
}

PYTHON_FUNCTION(texts) {
    size_t count = (size_t)PyTuple_Size(arguments);
    text_list *list = NULL;
    size_t size = sizeof *list + count * sizeof *list->items;
    PyObject *capsule = new_borrower(TEXT_LIST_CAPSULE, size, arguments, (void **)&list);

    for (size_t i = 0; capsule && i < count; i++) {
        if (PyArg_Parse(PyTuple_GetItem(arguments, (Py_ssize_t)i), "s", &list->items[i])) {
            list->count++;
        } else {
            Py_CLEAR(capsule);
        }
    }
    return capsule;
}

PYTHON_FUNCTION(properties) {
    const text_list *keys = NULL;
    const text_list *values = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_text_list, &keys, as_text_list, &values)) {
        return NULL;
    }

    bergy_error error;
    bergy_properties *result = NULL;
    bergy_status status = bergy_properties_create(&result, &error);
    for (size_t i = 0; status == BERGY_OK && i < keys->count && i < values->count; i++) {
        status = bergy_properties_set(result, keys->items[i], values->items[i], &error);
    }
    if (!succeeded(status, &error)) {
        bergy_properties_free(result);
        return NULL;
    }
    return wrap_properties(result);
}

PYTHON_FUNCTION(names_split) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name)) {
        return NULL;
    }

    bergy_error error;
    bergy_names *levels = NULL;
    return succeeded(bergy_names_split(name, &levels, &error), &error) ? take_names(levels) : NULL;
}

PYTHON_FUNCTION(names_join) {
    const text_list *levels = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_text_list, &levels)) {
        return NULL;
    }

    bergy_error error;
    char *name = NULL;
    bergy_status status = bergy_names_join(levels->items, levels->count, &name, &error);
    return succeeded(status, &error) ? take_text(name) : NULL;
}

PyMethodDef handle_functions[] = {
    FUNCTION(texts), FUNCTION(properties), FUNCTION(names_split), FUNCTION(names_join), {NULL},
};
