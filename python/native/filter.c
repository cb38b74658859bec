/* filter.h and transform.h */
#include "values.h"

#include <bergy/transform.h>

typedef bergy_status filter_joiner(bergy_filter *const *, size_t, bergy_filter **, bergy_error *);

int as_optional_filter(PyObject *capsule, void *filter) {
    return capsule == Py_None || as_filter(capsule, filter);
}

/* As (kind, is_negated, column, operator, parts), whose parts are terms or literals. */
static PyObject *tree_of_filter(const bergy_filter *filter) {
    bergy_filter_info info = BERGY_INIT(bergy_filter_info);
    bergy_filter_describe(filter, &info);
    PyObject *parts = PyList_New(0);
    for (size_t i = 0; parts && i < info.term_count; i++) {
        append_or_clear(&parts, tree_of_filter(info.terms[i]));
    }
    for (size_t i = 0; parts && i < info.literal_count; i++) {
        append_or_clear(&parts, pair_of_literal(info.literals[i]));
    }
    return Py_BuildValue("iiziN", (int)info.kind, info.is_negated, info.column, (int)info.operation, parts);
}

PYTHON_FUNCTION(filter_parse) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &text)) {
        return NULL;
    }

    bergy_error error;
    bergy_filter *filter = NULL;
    PyObject *tree =
        succeeded(bergy_filter_parse(text, &filter, &error), &error) ? tree_of_filter(filter) : NULL;
    bergy_filter_free(filter);
    return tree;
}

PYTHON_FUNCTION(filter_constant) {
    int value = 0;
    if (!PyArg_ParseTuple(arguments, "p", &value)) {
        return NULL;
    }

    bergy_error error;
    bergy_filter *filter = NULL;
    return succeeded(bergy_filter_constant(value, &filter, &error), &error) ? wrap_filter(filter) : NULL;
}

bool parse_literal(PyObject *pair, bergy_literal *literal) {
    int kind = 0;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(pair, "iO", &kind, &value)) {
        return false;
    }
    literal->kind = (bergy_literal_kind)kind;

    if (value == Py_None) {
        literal->kind = BERGY_LITERAL_NULL;
    } else if (PyFloat_Check(value)) {
        literal->real = PyFloat_AsDouble(value);
    } else if (PyLong_Check(value)) {
        literal->integer = PyLong_AsLongLong(value);
    } else {
        Py_ssize_t size = 0;
        if (PyArg_Parse(value, "s#", &literal->bytes, &size)) {
            literal->byte_count = (size_t)size;
        }
    }
    return !PyErr_Occurred();
}

PYTHON_FUNCTION(filter_predicate) {
    const char *column = NULL;
    int operation = 0;
    PyObject *pairs = NULL;
    if (!PyArg_ParseTuple(arguments, "siO!", &column, &operation, &PyTuple_Type, &pairs)) {
        return NULL;
    }

    size_t count = (size_t)PyTuple_Size(pairs);
    bergy_literal *literals = PyMem_Calloc(count, sizeof *literals);
    if (!literals) {
        return PyErr_NoMemory();
    }

    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = parse_literal(PyTuple_GetItem(pairs, (Py_ssize_t)i), &literals[i]);
    }

    bergy_filter *filter = NULL;
    if (done) {
        bergy_error error;
        bergy_status status =
            bergy_filter_predicate(column, (bergy_operator)operation, literals, count, &filter, &error);
        done = succeeded(status, &error);
    }
    PyMem_Free(literals);
    return done ? wrap_filter(filter) : NULL;
}

PYTHON_FUNCTION(filter_box_intersects) {
    const text_list *columns = NULL;
    double box[4];
    if (!PyArg_ParseTuple(arguments, "O&(dddd)", as_text_list, &columns, &box[0], &box[1], &box[2],
                          &box[3])) {
        return NULL;
    }

    bergy_error error;
    bergy_filter *filter = NULL;
    bergy_status status = bergy_filter_box_intersects(columns->items, columns->count, box, &filter, &error);
    return succeeded(status, &error) ? wrap_filter(filter) : NULL;
}

static PyObject *join_filters(PyObject *capsules, filter_joiner *join) {
    size_t count = (size_t)PyTuple_Size(capsules);
    bergy_filter **terms = PyMem_Calloc(count, sizeof(bergy_filter *));
    if (!terms) {
        return PyErr_NoMemory();
    }

    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        done = as_filter(PyTuple_GetItem(capsules, (Py_ssize_t)i), &terms[i]);
    }

    bergy_error error;
    bergy_filter *filter = NULL;
    done = done && succeeded(join(terms, count, &filter, &error), &error);
    PyMem_Free(terms);
    return done ? wrap_filter(filter) : NULL;
}

PYTHON_FUNCTION(filter_and) {
    return join_filters(arguments, bergy_filter_and);
}

PYTHON_FUNCTION(filter_or) {
    return join_filters(arguments, bergy_filter_or);
}

PYTHON_FUNCTION(filter_not) {
    bergy_filter *term = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_filter, &term)) {
        return NULL;
    }

    bergy_error error;
    bergy_filter *filter = NULL;
    return succeeded(bergy_filter_not(term, &filter, &error), &error) ? wrap_filter(filter) : NULL;
}

PYTHON_FUNCTION(time_parse) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &text)) {
        return NULL;
    }

    bergy_error error;
    int64_t epoch_ms = 0;
    bergy_status status = bergy_time_parse(text, &epoch_ms, &error);
    return succeeded(status, &error) ? PyLong_FromLongLong(epoch_ms) : NULL;
}

PYTHON_FUNCTION(transform_result_type) {
    const char *transform = NULL;
    const char *type = NULL;
    if (!PyArg_ParseTuple(arguments, "ss", &transform, &type)) {
        return NULL;
    }

    bergy_error error;
    char *name = NULL;
    return succeeded(bergy_transform_result_type(transform, type, &name, &error), &error) ? take_text(name)
                                                                                          : NULL;
}

PYTHON_FUNCTION(transform_apply) {
    const char *transform = NULL;
    const char *type = NULL;
    PyObject *pair = NULL;
    bergy_literal value = {0};
    if (!PyArg_ParseTuple(arguments, "ssO!", &transform, &type, &PyTuple_Type, &pair) ||
        !parse_literal(pair, &value)) {
        return NULL;
    }

    bergy_error error;
    bergy_literal result;
    char scratch[BERGY_LITERAL_SCRATCH_SIZE];
    bergy_status status = bergy_transform_apply(transform, type, &value, scratch, &result, &error);
    return succeeded(status, &error) ? pair_of_literal(result) : NULL;
}

PyMethodDef filter_functions[] = {
    FUNCTION(filter_parse),
    FUNCTION(filter_constant),
    FUNCTION(filter_predicate),
    FUNCTION(filter_box_intersects),
    FUNCTION(filter_and),
    FUNCTION(filter_or),
    FUNCTION(filter_not),
    FUNCTION(time_parse),
    FUNCTION(transform_result_type),
    FUNCTION(transform_apply),
    {NULL},
};
