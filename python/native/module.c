#include "native.h"

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "bergy._native",
    .m_doc = "Bergy's C library, as plain functions.",
    .m_size = -1,
};

/* NOLINTNEXTLINE(misc-use-internal-linkage): Python finds it by name. */
PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyMethodDef *const groups[] = {
        audit_functions,       catalog_functions, change_functions, cleanup_functions, compact_functions,
        filter_functions,      handle_functions,  health_functions, plan_functions,    refs_functions,
        scan_functions,        storage_functions, stream_functions, table_functions,   task_functions,
        transaction_functions, view_functions};

    PyObject *module = PyModule_Create(&definition);
    if (!module) {
        return NULL;
    }

    int result = PyModule_AddStringConstant(module, "VERSION", bergy_runtime_version());
    for (size_t i = 0; result == 0 && i < sizeof groups / sizeof *groups; i++) {
        result = PyModule_AddFunctions(module, groups[i]);
    }
    if (result != 0) {
        Py_CLEAR(module);
    }
    return module;
}
