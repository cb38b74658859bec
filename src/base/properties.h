/* String-to-string properties and lists of names, with their memory in an arena. */
#ifndef BG_BASE_PROPERTIES_H
#define BG_BASE_PROPERTIES_H

#include <bergy/strings.h>

#include "base/buffer.h"

typedef struct bg_property {
    const char *key;
    const char *value;
} bg_property;

/* Zeroed is empty. Read one with the public functions. */
struct bergy_properties {
    bg_property *items;
    size_t count;
};

/* The arena of properties that bergy_properties_create made. */
bg_arena *bg_properties_arena(bergy_properties *created);

/* These copy the strings, and return false when out of memory. Change only properties that started
 * empty in your hands: a struct copy shares its items. */
bool bg_properties_set(bergy_properties *properties, bg_arena *arena, const char *key, const char *value);
bool bg_properties_set_all(bergy_properties *properties, bg_arena *arena, const bergy_properties *from);
void bg_properties_remove(bergy_properties *properties, const char *key);

/* Each leaves `*value`, the default, when the key is not set, and names the key when its value is bad. */
bergy_status bg_properties_get_bool(const bergy_properties *properties, const char *key, bool *value,
                                    bergy_error *error);
bergy_status bg_properties_get_int(const bergy_properties *properties, const char *key, int64_t minimum,
                                   int64_t maximum, int64_t *value, bergy_error *error);

/* For a property that is one of two words, in any case, and the usual one when not set. */
bergy_status bg_properties_get_choice(const bergy_properties *properties, const char *key, const char *usual,
                                      const char *other, bool *is_other, bergy_error *error);

/* Zeroed is empty. */
struct bergy_names {
    bg_arena arena;
    const char **items;
    size_t count;
};

bool bg_names_add(bergy_names *names, bg_bytes name);
/* Releases the buffer. */
bool bg_names_add_buffer(bergy_names *names, bg_buffer *name);
/* Sorts by bytes and drops repeats. */
void bg_names_sort(bergy_names *names);

/* For handing names out: finishing frees them if `status` is a failure, and returns it. */
bergy_status bg_names_create(bergy_names **names, bergy_error *error);
bergy_status bg_names_finish(bergy_status status, bergy_names **names);

/* Adds a level to a dotted name, in quotes where it needs them. */
void bg_append_name_level(bg_buffer *name, bg_bytes level);

#endif
