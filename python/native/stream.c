/* Arrow's capsule protocol: schemas, arrays and streams in and out. */
#include "native.h"

#include <errno.h>
#include <unistd.h>

#define SCHEMA_CAPSULE "arrow_schema"
#define ARRAY_CAPSULE "arrow_array"
#define STREAM_CAPSULE "arrow_array_stream"

/* Defines `name`, which moves an Arrow struct into a new capsule, or releases it.
 * `may_wait` where releasing stops the threads that read ahead. */
#define DEFINE_WRAPPER(linkage, name, tag, capsule_name, may_wait)                                           \
    static void release_##tag(struct tag *value) {                                                           \
        if (value->release) {                                                                                \
            PyThreadState *thread = (may_wait) ? PyEval_SaveThread() : NULL;                                 \
            value->release(value);                                                                           \
            if (thread) {                                                                                    \
                PyEval_RestoreThread(thread);                                                                \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    static void destroy_##tag(PyObject *capsule) {                                                           \
        struct tag *moved = PyCapsule_GetPointer(capsule, capsule_name);                                     \
        release_##tag(moved);                                                                                \
        PyMem_Free(moved);                                                                                   \
    }                                                                                                        \
    linkage PyObject *name(struct tag *value) {                                                              \
        struct tag *moved = PyMem_Malloc(sizeof *moved);                                                     \
        PyObject *capsule = moved ? PyCapsule_New(moved, capsule_name, destroy_##tag) : NULL;                \
        if (!capsule) {                                                                                      \
            PyMem_Free(moved);                                                                               \
            release_##tag(value);                                                                            \
            return PyErr_NoMemory();                                                                         \
        }                                                                                                    \
        *moved = *value;                                                                                     \
        return capsule;                                                                                      \
    }

DEFINE_WRAPPER(static, wrap_arrow_schema, ArrowSchema, SCHEMA_CAPSULE, false)
DEFINE_WRAPPER(static, wrap_arrow_array, ArrowArray, ARRAY_CAPSULE, false)
DEFINE_WRAPPER(extern, wrap_arrow_stream, ArrowArrayStream, STREAM_CAPSULE, true)

static int refuse_consumed(const char *what) {
    PyErr_Format(PyExc_ValueError, "the Arrow %s has already been consumed", what);
    return 0;
}

int as_arrow_schema(PyObject *capsule, void *schema) {
    if (!unwrap(capsule, SCHEMA_CAPSULE, schema)) {
        return 0;
    }
    return (*(struct ArrowSchema **)schema)->release ? 1 : refuse_consumed("schema");
}

int as_arrow_stream(PyObject *capsule, void *stream) {
    if (!unwrap(capsule, STREAM_CAPSULE, stream)) {
        return 0;
    }
    return (*(struct ArrowArrayStream **)stream)->release ? 1 : refuse_consumed("stream");
}

PYTHON_FUNCTION(stream_schema) {
    struct ArrowArrayStream *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_arrow_stream, &stream)) {
        return NULL;
    }

    /* One of our own streams has its schema at hand, and can only lack the memory to copy it. */
    struct ArrowSchema schema = {0};
    return stream->get_schema(stream, &schema) == 0 ? wrap_arrow_schema(&schema) : PyErr_NoMemory();
}

PYTHON_FUNCTION(stream_next) {
    struct ArrowArrayStream *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_arrow_stream, &stream)) {
        return NULL;
    }

    library_call call;
    struct ArrowArray batch = {0};
    call_begin(&call);
    if (!call_end(&call, bergy_stream_next(stream, &batch, &call.error))) {
        return NULL;
    }
    return batch.release ? wrap_arrow_array(&batch) : Py_NewRef(Py_None);
}

PYTHON_FUNCTION(schema_to_arrow) {
    const char *json = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &json)) {
        return NULL;
    }

    bergy_error error;
    struct ArrowSchema schema = {0};
    bergy_status status = bergy_schema_to_arrow(json, &schema, &error);
    return succeeded(status, &error) ? wrap_arrow_schema(&schema) : NULL;
}

PYTHON_FUNCTION(scan_arrow_schema) {
    bergy_scan *scan = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_scan, &scan)) {
        return NULL;
    }

    bergy_error error;
    struct ArrowSchema schema = {0};
    bergy_status status = bergy_field_to_arrow(bergy_scan_schema(scan), &schema, &error);
    return succeeded(status, &error) ? wrap_arrow_schema(&schema) : NULL;
}

PYTHON_FUNCTION(write_parquet) {
    struct ArrowArrayStream *rows = NULL;
    const char *location = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_arrow_stream, &rows, &location)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    return call_end(&call, bergy_io_write_parquet(rows, location, &call.error)) ? Py_NewRef(Py_None) : NULL;
}

typedef struct text_output {
    int descriptor;
    int failure; /* an errno */
} text_output;

static bool write_piece(void *context, const char *text, size_t size) {
    text_output *output = context;
    while (size > 0) {
        const ssize_t written = write(output->descriptor, text, size);
        if (written < 0) {
            output->failure = errno;
            return false;
        }
        text += written;
        size -= (size_t)written;
    }
    return true;
}

PYTHON_FUNCTION(write_text) {
    struct ArrowArrayStream *rows = NULL;
    int format = 0;
    text_output output = {0};
    Py_ssize_t width = 0;
    int has_color = 0;
    int has_unicode = 0;
    int escapes_formulas = 0;
    if (!PyArg_ParseTuple(arguments, "O&ii|nppp", as_arrow_stream, &rows, &format, &output.descriptor, &width,
                          &has_color, &has_unicode, &escapes_formulas)) {
        return NULL;
    }

    library_call call;
    const bergy_text_options options = {sizeof options, (bergy_text_format)format, NULL,          write_piece,
                                        &output,        escapes_formulas,          (size_t)width, has_color,
                                        has_unicode};
    call_begin(&call);
    const bergy_status status = bergy_io_write_text(rows, &options, &call.error);
    if (!call_end(&call, output.failure ? BERGY_OK : status)) {
        return NULL;
    }
    errno = output.failure;
    return output.failure ? PyErr_SetFromErrno(PyExc_OSError) : Py_NewRef(Py_None);
}

PyMethodDef stream_functions[] = {
    FUNCTION(stream_schema),
    FUNCTION(stream_next),
    FUNCTION(schema_to_arrow),
    FUNCTION(scan_arrow_schema),
    FUNCTION(write_parquet),
    FUNCTION(write_text),
    {NULL},
};
