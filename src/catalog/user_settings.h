/* What .pyiceberg.yaml and the PYICEBERG_ variables say of a catalog. They are read anew each time. */
#ifndef BG_CATALOG_USER_SETTINGS_H
#define BG_CATALOG_USER_SETTINGS_H

#include "base/properties.h"

#define BG_SETTINGS_FILE ".pyiceberg.yaml"
#define BG_SETTINGS_VARIABLE_PREFIX "PYICEBERG_CATALOG__"

/* Starts zeroed. */
typedef struct bg_user_settings {
    bg_arena arena;
    const char *name;
    bergy_properties properties;    /* none where the catalog is not configured */
    bool is_named_default;          /* `default-catalog` chose the name */
    const struct bg_yaml *catalogs; /* all those in the file, or NULL */
} bg_user_settings;

/* A NULL name is the default catalog. Release the arena after a failure too. */
bergy_status bg_user_settings_read(const char *name, bg_user_settings *settings, bergy_error *error);

/* Sets a key in place of any that differs only in case, or in - for _, which a variable cannot tell apart.
 * An empty value replaces none. False when out of memory. */
bool bg_user_settings_override(bg_user_settings *settings, const char *key, const char *value);

#endif
