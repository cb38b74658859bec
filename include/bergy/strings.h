/* Lists of names, and string-to-string properties. Reading functions take NULL as empty.
 *
 * A namespace or table name is its levels joined by dots: `shop.eu.orders`. A level that holds a dot or
 * starts with a double quote stands in double quotes, with its own quotes doubled: `shop."v1.2"`. */
#ifndef BERGY_STRINGS_H
#define BERGY_STRINGS_H

#include <bergy/error.h>

BERGY_BEGIN_DECLARATIONS

typedef struct bergy_names bergy_names;

BERGY_API size_t bergy_names_count(const bergy_names *names);
/* NULL past the end. */
BERGY_API const char *bergy_names_at(const bergy_names *names, size_t index);
BERGY_API void bergy_names_free(bergy_names *names);

/* The levels of a dotted name, without their quotes. */
BERGY_API bergy_status bergy_names_split(const char *name, bergy_names **levels, bergy_error *error);
/* The dotted name of some levels. Free it with bergy_text_free. */
BERGY_API bergy_status bergy_names_join(const char *const *levels, size_t count, char **name,
                                        bergy_error *error);

/* Stands for U+0000 in a property that another engine set, since a zero byte would end the string. No
 * valid UTF-8 holds these bytes. */
#define BERGY_ESCAPED_ZERO "\xC0\x80"

/* Keys keep the order in which they were first set. */
typedef struct bergy_properties bergy_properties;

BERGY_API bergy_status bergy_properties_create(bergy_properties **properties, bergy_error *error);
/* Copies both strings. */
BERGY_API bergy_status bergy_properties_set(bergy_properties *properties, const char *key, const char *value,
                                            bergy_error *error);
/* NULL when the key is not set. */
BERGY_API const char *bergy_properties_get(const bergy_properties *properties, const char *key);
BERGY_API size_t bergy_properties_count(const bergy_properties *properties);
/* NULL past the end. */
BERGY_API const char *bergy_properties_key_at(const bergy_properties *properties, size_t index);
BERGY_API const char *bergy_properties_value_at(const bergy_properties *properties, size_t index);
BERGY_API void bergy_properties_free(bergy_properties *properties);

BERGY_END_DECLARATIONS

#endif
