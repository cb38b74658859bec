/* Libraries that are loaded on first use, so that a missing one fails only the feature that needs it. */
#ifndef BG_BASE_DYNAMIC_H
#define BG_BASE_DYNAMIC_H

#include "base/error.h"

#include <pthread.h>

/* The first of the files that can be loaded, or NULL. The list ends with NULL. */
void *bg_load_library(const char *const *files);

/* Declares a pointer that is named as its function is, and sets it from a library, which may be NULL. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration cannot have them. */
#define BG_FUNCTION_POINTER(name) __typeof__(name) *(name)
#define BG_LOAD_FUNCTION(library, table, name) bg_load_function((library), #name, (void *)&(table).name)
bool bg_load_function(void *library, const char *name, void *pointer);

/* The build defines this for a file whose library it links after all, as a wheel does with the codecs. */
#ifdef BG_LIBRARY_IS_LINKED
#undef BG_LOAD_FUNCTION
#define BG_LOAD_FUNCTION(library, table, name) ((void)(library), (table).name = (name), true)
#define bg_load_library(...) NULL
#endif

/* Declares the struct `table` with a pointer for each of `FUNCTIONS(X)`, and has_<table>(), which loads them
 * once from the first of the files that is found. */
#define BG_DECLARE_LOADED(name) BG_FUNCTION_POINTER(name);
#define BG_LOAD_INTO_TABLE(name)                                                                             \
    is_whole = is_whole && bg_load_function(library, #name, (void *)&loaded->name);
#define BG_DYNAMIC_LIBRARY(table, FUNCTIONS, ...)                                                            \
    static struct table##_functions {                                                                        \
        bool is_loaded;                                                                                      \
        FUNCTIONS(BG_DECLARE_LOADED)                                                                         \
    }(table);                                                                                                \
    static void load_##table(void) {                                                                         \
        struct table##_functions *loaded = &(table);                                                         \
        void *library = bg_load_library((const char *[]){__VA_ARGS__, NULL});                                \
        bool is_whole = true;                                                                                \
        FUNCTIONS(BG_LOAD_INTO_TABLE)                                                                        \
        loaded->is_loaded = is_whole;                                                                        \
    }                                                                                                        \
    static bool has_##table(void) {                                                                          \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                                      \
        return pthread_once(&once, load_##table) == 0 && (table).is_loaded;                                  \
    }

#define BG_FAIL_WITHOUT_LIBRARY(error, feature, library, package)                                            \
    BG_FAIL((error), BERGY_UNSUPPORTED, "%s needs %s, which was not found: install it (%s on Debian)",       \
            (feature), (library), (package))

#endif
