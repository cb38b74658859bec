/* cleanup.h */
#include "native.h"

PyMethodDef cleanup_functions[] = {
    {NULL},
};
