/* YAML files of settings. As in PyIceberg, every value is text, and keys are read in lower case. */
#ifndef BG_CATALOG_YAML_H
#define BG_CATALOG_YAML_H

#include "base/arena.h"
#include "base/bytes.h"

typedef struct bg_yaml {
    const char *key;
    const char *text;            /* NULL for a mapping or a list */
    bool is_list;                /* its items are not kept */
    const struct bg_yaml *first; /* of a mapping's members */
    const struct bg_yaml *next;
    size_t line;
} bg_yaml;

/* `root` is NULL where there is no document. Errors give the line, and quote no value. */
bergy_status bg_yaml_parse(bg_bytes text, bg_arena *arena, const bg_yaml **root, bergy_error *error);

/* In any case. NULL when it is missing, or `mapping` is NULL. */
const bg_yaml *bg_yaml_member(const bg_yaml *mapping, const char *key);

#endif
