/* health.h */
#include "native.h"

PyMethodDef health_functions[] = {
    {NULL},
};
