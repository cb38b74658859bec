/* table.h and metadata.h */
#include "native.h"

PYTHON_FUNCTION(table_open) {
    const char *location = NULL;
    const bergy_properties *properties = NULL;
    if (!PyArg_ParseTuple(arguments, "sO&", &location, as_properties, &properties)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = bergy_table_open(location, properties, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(table_open_at) {
    const char *location = NULL;
    const bergy_properties *properties = NULL;
    bergy_metadata *metadata = NULL;
    if (!PyArg_ParseTuple(arguments, "sO&O&", &location, as_properties, &properties, as_metadata,
                          &metadata)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = bergy_table_open_at(location, properties, metadata, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(table_name) {
    bergy_table *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_table, &table)) {
        return NULL;
    }
    return PyUnicode_FromString(bergy_table_name(table));
}

PYTHON_FUNCTION(table_refresh) {
    bergy_table *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_table, &table)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    return call_end(&call, bergy_table_refresh(table, &call.error)) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(table_metadata) {
    bergy_table *table = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_table, &table)) {
        return NULL;
    }

    bergy_metadata *metadata = NULL;
    bergy_table_metadata(table, &metadata);
    return wrap_metadata(metadata);
}

PYTHON_FUNCTION(metadata_file) {
    bergy_metadata *metadata = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_metadata, &metadata)) {
        return NULL;
    }

    const char *file = bergy_metadata_file(metadata);
    return PyUnicode_FromString(file ? file : "");
}

PYTHON_FUNCTION(metadata_json) {
    bergy_metadata *metadata = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_metadata, &metadata)) {
        return NULL;
    }

    library_call call;
    char *json = NULL;
    call_begin(&call);
    return call_end(&call, bergy_metadata_to_json(metadata, &json, &call.error)) ? take_text(json) : NULL;
}

PYTHON_FUNCTION(metadata_from_json) {
    const char *json = NULL;
    const char *file = NULL;
    if (!PyArg_ParseTuple(arguments, "sz", &json, &file)) {
        return NULL;
    }

    library_call call;
    bergy_metadata *metadata = NULL;
    call_begin(&call);
    bergy_status status = bergy_metadata_from_json(json, file, &metadata, &call.error);
    return call_end(&call, status) ? wrap_metadata(metadata) : NULL;
}

PYTHON_FUNCTION(schema_from_arrow) {
    const struct ArrowSchema *schema = NULL;
    int format_version = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", as_arrow_schema, &schema, &format_version)) {
        return NULL;
    }

    bergy_error error;
    char *json = NULL;
    bergy_status status = bergy_schema_from_arrow_in_version(schema, format_version, &json, &error);
    return succeeded(status, &error) ? take_text(json) : NULL;
}

PyMethodDef table_functions[] = {
    FUNCTION(table_open),        FUNCTION(table_open_at),
    FUNCTION(table_name),        FUNCTION(table_refresh),
    FUNCTION(table_metadata),    FUNCTION(metadata_file),
    FUNCTION(metadata_json),     FUNCTION(metadata_from_json),
    FUNCTION(schema_from_arrow), {NULL},
};
