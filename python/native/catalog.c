/* catalog.h */
#include "native.h"

#include <bergy/view.h>

#define DEFINITION_CAPSULE "bergy.definition"

typedef bergy_status catalog_opener(const char *, const bergy_properties *, bergy_catalog **, bergy_error *);
typedef bergy_status name_action(bergy_catalog *, const char *, bergy_error *);
typedef bergy_status name_lister(bergy_catalog *, const char *, bergy_names **, bergy_error *);

static PyObject *open_catalog(PyObject *arguments, catalog_opener *opener) {
    const char *target = NULL;
    const bergy_properties *properties = NULL;
    if (!PyArg_ParseTuple(arguments, "zO&", &target, as_properties, &properties)) {
        return NULL;
    }

    library_call call;
    bergy_catalog *catalog = NULL;
    call_begin(&call);
    return call_end(&call, opener(target, properties, &catalog, &call.error)) ? wrap_catalog(catalog) : NULL;
}

static PyObject *act_on_name(PyObject *arguments, name_action *action) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_catalog, &catalog, &name)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    return call_end(&call, action(catalog, name, &call.error)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *list_names(PyObject *arguments, name_lister *lister) {
    bergy_catalog *catalog = NULL;
    const char *parent = NULL;
    if (!PyArg_ParseTuple(arguments, "O&z", as_catalog, &catalog, &parent)) {
        return NULL;
    }

    library_call call;
    bergy_names *names = NULL;
    call_begin(&call);
    return call_end(&call, lister(catalog, parent, &names, &call.error)) ? take_names(names) : NULL;
}

PYTHON_FUNCTION(catalog_load) {
    return open_catalog(arguments, bergy_catalog_load);
}

PYTHON_FUNCTION(catalog_open) {
    return open_catalog(arguments, bergy_catalog_open);
}

PYTHON_FUNCTION(catalog_connect) {
    return open_catalog(arguments, bergy_catalog_connect);
}

PYTHON_FUNCTION(catalog_open_folder) {
    return open_catalog(arguments, bergy_catalog_open_folder);
}

PYTHON_FUNCTION(catalog_save) {
    bergy_catalog *catalog = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_catalog, &catalog)) {
        return NULL;
    }

    bergy_error error;
    char *saved = NULL;
    return succeeded(bergy_catalog_save(catalog, &saved, &error), &error) ? take_text(saved) : NULL;
}

PYTHON_FUNCTION(catalog_restore) {
    const char *saved = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &saved)) {
        return NULL;
    }

    library_call call;
    bergy_catalog *catalog = NULL;
    call_begin(&call);
    return call_end(&call, bergy_catalog_restore(saved, &catalog, &call.error)) ? wrap_catalog(catalog)
                                                                                : NULL;
}

PYTHON_FUNCTION(catalog_describe) {
    bergy_catalog *catalog = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", as_catalog, &catalog)) {
        return NULL;
    }
    return Py_BuildValue("sN", bergy_catalog_name(catalog),
                         properties_to_dict(bergy_catalog_properties(catalog)));
}

PYTHON_FUNCTION(catalog_type) {
    bergy_catalog *catalog = NULL;
    return PyArg_ParseTuple(arguments, "O&", as_catalog, &catalog)
               ? PyUnicode_FromString(bergy_catalog_type(catalog))
               : NULL;
}

PYTHON_FUNCTION(catalog_can_commit_all) {
    bergy_catalog *catalog = NULL;
    return PyArg_ParseTuple(arguments, "O&", as_catalog, &catalog)
               ? PyBool_FromLong(bergy_catalog_can_commit_all(catalog))
               : NULL;
}

PYTHON_FUNCTION(catalog_create_namespace) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_properties *properties = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_catalog, &catalog, &name, as_properties, &properties)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    bergy_status status = bergy_catalog_create_namespace(catalog, name, properties, &call.error);
    return call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(catalog_drop_namespace) {
    return act_on_name(arguments, bergy_catalog_drop_namespace);
}

PYTHON_FUNCTION(catalog_list_namespaces) {
    return list_names(arguments, bergy_catalog_list_namespaces);
}

PYTHON_FUNCTION(catalog_load_namespace) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_catalog, &catalog, &name)) {
        return NULL;
    }

    library_call call;
    bergy_properties *properties = NULL;
    call_begin(&call);
    if (!call_end(&call, bergy_catalog_load_namespace(catalog, name, &properties, &call.error))) {
        return NULL;
    }

    PyObject *result = properties_to_dict(properties);
    bergy_properties_free(properties);
    return result;
}

PYTHON_FUNCTION(catalog_update_namespace) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_properties *updates = NULL;
    const text_list *removals = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&O&", as_catalog, &catalog, &name, as_properties, &updates,
                          as_text_list, &removals)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    bergy_status status =
        bergy_catalog_update_namespace(catalog, name, updates, removals->items, removals->count, &call.error);
    return call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

int as_definition(PyObject *capsule, void *definition) {
    return unwrap(capsule, DEFINITION_CAPSULE, definition);
}

PYTHON_FUNCTION(table_definition) {
    bergy_table_definition parsed = BERGY_INIT(bergy_table_definition);
    PyObject *arrow_schema = NULL;
    const text_list *terms = NULL;
    const text_list *sort_terms = NULL;
    if (!PyArg_ParseTuple(arguments, "zOzO&zO&zO&", &parsed.schema_json, &arrow_schema,
                          &parsed.partition_spec_json, as_text_list, &terms, &parsed.sort_order_json,
                          as_text_list, &sort_terms, &parsed.location, as_properties, &parsed.properties)) {
        return NULL;
    }
    if (arrow_schema != Py_None && !as_arrow_schema(arrow_schema, (void *)&parsed.arrow_schema)) {
        return NULL;
    }
    parsed.partition_by = terms->items;
    parsed.partition_by_count = terms->count;
    parsed.sort_by = sort_terms->items;
    parsed.sort_by_count = sort_terms->count;

    bergy_table_definition *kept = NULL;
    PyObject *capsule = new_borrower(DEFINITION_CAPSULE, sizeof *kept, arguments, (void **)&kept);
    if (capsule) {
        *kept = parsed;
    }
    return capsule;
}

PYTHON_FUNCTION(catalog_create_table) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const bergy_table_definition *definition = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_catalog, &catalog, &name, as_definition, &definition)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = bergy_catalog_create_table(catalog, name, definition, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(catalog_load_table) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "O&s", as_catalog, &catalog, &name)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = bergy_catalog_load_table(catalog, name, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(catalog_load_table_at) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    bergy_metadata *metadata = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sO&", as_catalog, &catalog, &name, as_metadata, &metadata)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = bergy_catalog_load_table_at(catalog, name, metadata, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(catalog_list_tables) {
    return list_names(arguments, bergy_catalog_list_tables);
}

PYTHON_FUNCTION(catalog_rename_table) {
    bergy_catalog *catalog = NULL;
    const char *from = NULL;
    const char *to = NULL;
    if (!PyArg_ParseTuple(arguments, "O&ss", as_catalog, &catalog, &from, &to)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    bergy_status status = bergy_catalog_rename_table(catalog, from, to, &call.error);
    return call_end(&call, status) ? Py_NewRef(Py_None) : NULL;
}

PYTHON_FUNCTION(catalog_register_table) {
    bergy_catalog *catalog = NULL;
    const char *name = NULL;
    const char *location = NULL;
    int overwrites = 0;
    if (!PyArg_ParseTuple(arguments, "O&ssp", as_catalog, &catalog, &name, &location, &overwrites)) {
        return NULL;
    }

    library_call call;
    bergy_table *table = NULL;
    call_begin(&call);
    bergy_status status = (overwrites ? bergy_catalog_reregister_table : bergy_catalog_register_table)(
        catalog, name, location, &table, &call.error);
    return call_end(&call, status) ? wrap_table(table) : NULL;
}

PYTHON_FUNCTION(catalog_drop_table) {
    return act_on_name(arguments, bergy_catalog_drop_table);
}

PYTHON_FUNCTION(catalog_purge_table) {
    return act_on_name(arguments, bergy_catalog_purge_table);
}

PYTHON_FUNCTION(catalog_list_views) {
    return list_names(arguments, bergy_catalog_list_views);
}

PYTHON_FUNCTION(catalog_drop_view) {
    return act_on_name(arguments, bergy_catalog_drop_view);
}

PYTHON_FUNCTION(catalog_list_configured) {
    (void)arguments;
    library_call call;
    bergy_names *names = NULL;
    call_begin(&call);
    return call_end(&call, bergy_catalog_list_configured(&names, &call.error)) ? take_names(names) : NULL;
}

PyMethodDef catalog_functions[] = {
    FUNCTION(catalog_load),
    FUNCTION(catalog_open),
    FUNCTION(catalog_connect),
    FUNCTION(catalog_open_folder),
    FUNCTION(catalog_save),
    FUNCTION(catalog_restore),
    FUNCTION(catalog_describe),
    FUNCTION(catalog_type),
    FUNCTION(catalog_can_commit_all),
    FUNCTION(catalog_create_namespace),
    FUNCTION(catalog_drop_namespace),
    FUNCTION(catalog_list_namespaces),
    FUNCTION(catalog_load_namespace),
    FUNCTION(catalog_update_namespace),
    FUNCTION(table_definition),
    FUNCTION(catalog_create_table),
    FUNCTION(catalog_load_table),
    FUNCTION(catalog_load_table_at),
    FUNCTION(catalog_list_tables),
    FUNCTION(catalog_rename_table),
    FUNCTION(catalog_register_table),
    FUNCTION(catalog_drop_table),
    FUNCTION(catalog_purge_table),
    FUNCTION(catalog_list_views),
    FUNCTION(catalog_drop_view),
    FUNCTION(catalog_list_configured),
    {NULL},
};
