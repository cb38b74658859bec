/* The variant binary encoding: a value, and metadata that holds the names of its objects' fields.
 * The bytes come from files, so each step checks what it touches, and only that. */
#ifndef BG_FORMAT_VARIANT_ENCODING_H
#define BG_FORMAT_VARIANT_ENCODING_H

#include "base/buffer.h"
#include "base/error.h"

#define BG_FAIL_DAMAGED_VARIANT(error, cause)                                                                \
    BG_FAIL((error), BERGY_CORRUPT, "a variant is damaged: %s", (cause))

/* The primitives have the numbers that the encoding gives them. */
typedef enum bg_variant_type {
    BG_VARIANT_NULL,
    BG_VARIANT_TRUE,
    BG_VARIANT_FALSE,
    BG_VARIANT_INT8,
    BG_VARIANT_INT16,
    BG_VARIANT_INT32,
    BG_VARIANT_INT64,
    BG_VARIANT_DOUBLE,
    BG_VARIANT_DECIMAL4,
    BG_VARIANT_DECIMAL8,
    BG_VARIANT_DECIMAL16,
    BG_VARIANT_DATE,
    BG_VARIANT_TIMESTAMPTZ,
    BG_VARIANT_TIMESTAMP,
    BG_VARIANT_FLOAT,
    BG_VARIANT_BINARY,
    BG_VARIANT_STRING,
    BG_VARIANT_TIME,
    BG_VARIANT_TIMESTAMPTZ_NS,
    BG_VARIANT_TIMESTAMP_NS,
    BG_VARIANT_UUID,
    BG_VARIANT_OBJECT,
    BG_VARIANT_ARRAY,
} bg_variant_type;

static inline bool bg_variant_is_decimal(bg_variant_type type) {
    return type >= BG_VARIANT_DECIMAL4 && type <= BG_VARIANT_DECIMAL16;
}

/* Unsigned little-endian numbers of one to four bytes each. */
typedef struct bg_variant_numbers {
    const uint8_t *data;
    size_t width;
} bg_variant_numbers;

typedef struct bg_variant_names {
    size_t count;
    bool is_sorted;
    bg_variant_numbers offsets;
    bg_bytes text;
} bg_variant_names;

bergy_status bg_variant_names_open(bg_bytes metadata, bg_variant_names *names, bergy_error *error);
bergy_status bg_variant_name(const bg_variant_names *names, size_t id, bg_bytes *name, bergy_error *error);
/* Fails when the metadata lacks the name. */
bergy_status bg_variant_find_name(const bg_variant_names *names, bg_bytes name, size_t *id,
                                  bergy_error *error);

typedef struct bg_variant {
    bg_variant_type type;
    bg_bytes encoded; /* all of it, and nothing after it */
    bg_bytes content; /* a number, the bytes of a string, or the members' values */
    int scale;        /* of a decimal */

    size_t member_count;
    bg_variant_numbers ids;
    bg_variant_numbers offsets;
    size_t unclaimed; /* of the content, by the members taken so far */
} bg_variant;

/* Reads the value at the start of the bytes. */
bergy_status bg_variant_open(bg_bytes bytes, bg_variant *value, bergy_error *error);

/* Of an integer, or of a decimal without its scale. */
static inline bg_int128 bg_variant_exact_number(const bg_variant *value) {
    bg_int128 number = value->content.data[value->content.size - 1] > INT8_MAX ? -1 : 0;
    memcpy(&number, value->content.data, value->content.size);
    return number;
}

/* Take each member once: together they must fit their parent, so that overlapping ones cannot make a
 * few bytes stand for a huge value. */
bergy_status bg_variant_take_member(bg_variant *parent, size_t index, bg_variant *member, bergy_error *error);
/* The id of the name of an object's member. */
size_t bg_variant_member_id(const bg_variant *object, size_t index);

/* `content` is a string or binary, or starts with the little-endian number, which may be wider. */
void bg_variant_append_primitive(bg_buffer *out, bg_variant_type type, int scale, bg_bytes content);

typedef struct bg_variant_member {
    size_t id;
    size_t start; /* in the output */
} bg_variant_member;

/* Makes an object or array of the values appended since `start`. An object's are in the order of their
 * names. */
void bg_variant_enclose(bg_buffer *out, bg_variant_type type, size_t start, const bg_variant_member *members,
                        size_t count);

/* Appends the metadata for names that are sorted and distinct. */
void bg_variant_append_names(bg_buffer *out, const bg_bytes *names, size_t count);

#endif
