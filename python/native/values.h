/* The library's literals and files as Python values. */
#ifndef BERGY_NATIVE_VALUES_H
#define BERGY_NATIVE_VALUES_H

#include "native.h"

/* As (kind, value), the form that filter_predicate takes. */
PyObject *pair_of_literal(bergy_literal literal);

/* Consumes `item`, which is NULL if making it failed. A failure clears the list. */
void append_or_clear(PyObject **list, PyObject *item);

/* A dict of all but the file's path, counts and statistics. */
PyObject *details_of_file(const bergy_file *file);
/* A list with a tuple for each column. */
PyObject *statistics_of_file(const bergy_file *file);

#endif
