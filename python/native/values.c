#include "values.h"

PyObject *pair_of_literal(bergy_literal literal) {
    int kind = (int)literal.kind;
    const char *bytes = literal.bytes ? literal.bytes : "";
    switch (literal.kind) {
    case BERGY_LITERAL_NULL:
        return Py_BuildValue("iO", kind, Py_None);
    case BERGY_LITERAL_DOUBLE:
        return Py_BuildValue("id", kind, literal.real);
    case BERGY_LITERAL_DECIMAL:
    case BERGY_LITERAL_STRING:
        return Py_BuildValue("is#", kind, bytes, (Py_ssize_t)literal.byte_count);
    case BERGY_LITERAL_BINARY:
    case BERGY_LITERAL_UUID:
        return Py_BuildValue("iy#", kind, bytes, (Py_ssize_t)literal.byte_count);
    default:
        return Py_BuildValue("iL", kind, (long long)literal.integer);
    }
}

void append_or_clear(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

PyObject *details_of_file(const bergy_file *file) {
    bergy_file_info info = BERGY_INIT(bergy_file_info);
    bergy_file_describe(file, &info);

    PyObject *partition = PyList_New(0);
    for (size_t i = 0; partition && i < info.partition_count; i++) {
        char scratch[BERGY_LITERAL_SCRATCH_SIZE];
        append_or_clear(&partition, pair_of_literal(bergy_file_partition_at(file, i, scratch)));
    }
    PyObject *equality_ids = partition ? PyList_New(0) : NULL;
    for (size_t i = 0; equality_ids && i < info.equality_id_count; i++) {
        append_or_clear(&equality_ids, PyLong_FromLong(info.equality_ids[i]));
    }
    PyObject *splits = equality_ids ? PyList_New(0) : NULL;
    for (size_t i = 0; splits && i < info.split_count; i++) {
        append_or_clear(&splits, PyLong_FromLongLong(info.split_offsets[i]));
    }
    return Py_BuildValue("{sNsisssisisNsNszsLsLsL}", "split_offsets", splits, "content", info.content,
                         "format", info.format, "spec_id", info.spec_id, "sort_order_id", info.sort_order_id,
                         "partition", partition, "equality_ids", equality_ids, "referenced_data_file",
                         info.referenced_data_file, COUNTER(info, first_row_id),
                         COUNTER(info, content_offset), COUNTER(info, content_size_in_bytes));
}

PyObject *statistics_of_file(const bergy_file *file) {
    PyObject *columns = PyList_New(0);
    bergy_column_statistics column = BERGY_INIT(bergy_column_statistics);
    for (size_t i = 0; columns && bergy_file_statistics_at(file, i, &column); i++) {
        PyObject *row = Py_BuildValue(
            "iLLLLy#y#", column.field_id, (long long)column.column_size, (long long)column.value_count,
            (long long)column.null_count, (long long)column.nan_count, column.lower_bound,
            (Py_ssize_t)column.lower_bound_size, column.upper_bound, (Py_ssize_t)column.upper_bound_size);
        append_or_clear(&columns, row);
    }
    return columns;
}
