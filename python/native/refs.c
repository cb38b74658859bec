/* refs.h */
#include "native.h"

PyMethodDef refs_functions[] = {
    {NULL},
};
