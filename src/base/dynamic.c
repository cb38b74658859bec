#include "base/dynamic.h"

#include <dlfcn.h>
#include <string.h>

void *bg_load_library(const char *const *files) {
    void *library = NULL;
    for (; !library && *files; files++) {
        library = dlopen(*files, RTLD_NOW);
    }
    return library;
}

bool bg_load_function(void *library, const char *name, void *pointer) {
    void *function = library ? dlsym(library, name) : NULL;
    memcpy(pointer, (const void *)&function, sizeof function);
    return function;
}
