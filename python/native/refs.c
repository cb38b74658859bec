/* refs.h */
#include "native.h"

PYTHON_FUNCTION(transaction_update_ref) {
    bergy_transaction *transaction = NULL;
    bergy_ref_change change = BERGY_INIT(bergy_ref_change);
    int kind = 0;
    int is_tag = 0;
    PyObject *snapshot_id = NULL;
    if (!PyArg_ParseTuple(arguments, "O&ispOzLz(LLL)", as_transaction, &transaction, &kind, &change.name,
                          &is_tag, &snapshot_id, &change.target_ref, &change.timestamp_ms, &change.new_name,
                          &change.max_ref_age_ms, &change.max_snapshot_age_ms,
                          &change.min_snapshots_to_keep) ||
        !parse_optional(snapshot_id, &change.has_snapshot_id, &change.snapshot_id)) {
        return NULL;
    }
    change.kind = (bergy_ref_change_kind)kind;
    change.is_tag = is_tag;

    library_call call;
    call_begin(&call);
    return call_end(&call, bergy_transaction_update_ref(transaction, &change, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}

PYTHON_FUNCTION(transaction_cherry_pick) {
    bergy_transaction *transaction = NULL;
    long long snapshot_id = 0;
    if (!PyArg_ParseTuple(arguments, "O&L", as_transaction, &transaction, &snapshot_id)) {
        return NULL;
    }

    library_call call;
    call_begin(&call);
    return call_end(&call, bergy_transaction_cherry_pick(transaction, snapshot_id, &call.error))
               ? Py_NewRef(Py_None)
               : NULL;
}

PyMethodDef refs_functions[] = {
    FUNCTION(transaction_update_ref),
    FUNCTION(transaction_cherry_pick),
    {NULL},
};
