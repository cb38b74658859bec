/* A Python function as the executor of a call. */
#ifndef BERGY_NATIVE_EXECUTOR_H
#define BERGY_NATIVE_EXECUTOR_H

#include "native.h"

typedef struct python_executor {
    bergy_executor executor;
    library_call *call;
    PyObject *function;
} python_executor;

/* Runs a job's tasks through `function`, which takes them and yields results, and None for a lost attempt.
 * What it raises ends the call. NULL for no function, or None. */
const bergy_executor *call_executor(library_call *call, PyObject *function, python_executor *room);

#endif
