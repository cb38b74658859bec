/* view.h. A view comes back as its metadata file and its JSON. */
#include "native.h"

#include <bergy/view.h>

static PyObject *take_view(bergy_view *view) {
    PyObject *result = Py_BuildValue("ss", bergy_view_file(view), bergy_view_json(view));
    bergy_view_free(view);
    return result;
}

PYTHON_FUNCTION(catalog_create_view) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_table_definition *common = NULL;
    const text_list *dialects = NULL;
    const text_list *texts = NULL;
    const text_list *levels = NULL;
    bergy_view_definition definition = BERGY_INIT(bergy_view_definition);
    if (!PyArg_ParseTuple(arguments, "O&sO&O&O&zO&O&", as_catalog, &catalog, &name, as_definition, &common,
                          as_text_list, &dialects, as_text_list, &texts, &definition.default_catalog,
                          as_text_list, &levels, as_properties, &definition.summary)) {
        return NULL;
    }

    bergy_view_query *queries = PyMem_Calloc(texts->count, sizeof *queries);
    if (!queries) {
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < texts->count && i < dialects->count; i++) {
        queries[definition.query_count++] =
            (bergy_view_query){sizeof *queries, dialects->items[i], texts->items[i]};
    }
    definition.queries = queries;
    definition.schema_json = common->schema_json;
    definition.arrow_schema = common->arrow_schema;
    definition.location = common->location;
    definition.properties = common->properties;
    definition.default_namespace = levels->items;
    definition.default_namespace_level_count = levels->count;

    library_call call;
    bergy_view *view = NULL;
    call_begin(&call);
    bool done = call_end(&call, bergy_catalog_create_view(catalog, name, &definition, &view, &call.error));
    PyMem_Free(queries);
    return done ? take_view(view) : NULL;
}

/* Registers the view first if a metadata file is given. */
PYTHON_FUNCTION(catalog_load_view) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const char *file = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sz", as_catalog, &catalog, &name, &file)) {
        return NULL;
    }

    library_call call;
    bergy_view *view = NULL;
    call_begin(&call);
    bergy_status status = file ? bergy_catalog_register_view(catalog, name, file, &view, &call.error)
                               : bergy_catalog_load_view(catalog, name, &view, &call.error);
    return call_end(&call, status) ? take_view(view) : NULL;
}

PyMethodDef view_functions[] = {
    FUNCTION(catalog_create_view),
    FUNCTION(catalog_load_view),
    {NULL},
};
