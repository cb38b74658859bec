/* audit.h */
#include "native.h"

PyMethodDef audit_functions[] = {
    {NULL},
};
