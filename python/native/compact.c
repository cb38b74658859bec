/* compact.h */
#include "native.h"

PyMethodDef compact_functions[] = {
    {NULL},
};
