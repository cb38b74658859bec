/* What the values of a column, or of a field inside one, were seen to be. Each chunk of a file has its own
 * shape. They are merged into the file's, and those into the shape that gives a new table its types. */
#ifndef BG_FORMAT_TEXT_SHAPE_H
#define BG_FORMAT_TEXT_SHAPE_H

#include "format/text/plain.h"
#include "format/text/spelling.h"

#include <float.h>

#define BG_FEW_ODD_VALUES 10

/* Whole records, as UTF-8. The text is padded, and a zero byte follows it. */
typedef struct bg_chunk {
    bg_bytes text;
    int64_t first_line;
} bg_chunk;

/* Counts, so it is for messages only. */
int64_t bg_chunk_line_at(const bg_chunk *chunk, const uint8_t *at);

typedef struct bg_example {
    const char *text; /* NULL for none */
    union {
        const uint8_t *at; /* in a chunk's shape */
        int64_t line;      /* in the others */
    };
} bg_example;

typedef struct bg_shape {
    bg_bytes name; /* with a zero byte after it */
    bool is_unnamed;

    bool has_text;  /* any value that is not empty, an object or an array */
    bool has_value; /* that tells its type */
    bool has_comma;
    bool has_tight_text;
    bool has_t; /* with an f, it is a boolean as PostgreSQL writes it */
    bool has_f;
    size_t padded_count; /* counted up to a few */
    unsigned readings[BG_CONVENTION_COUNT];
    unsigned settled_readings;   /* under the convention that its file was found to follow */
    bg_convention last_standing; /* of the two, the one that read the values for longer */
    bg_example two_way;          /* the first value that the conventions read differently */
    bg_example odd;              /* the first that can only be text */
    size_t odd_count;            /* counted up to a few */
    size_t typed_count;

    bool has_object;
    bool has_array;
    bool is_map; /* its objects have too many keys, so `item` stands for all their values */
    struct bg_shape *fields;
    size_t field_count;
    uint64_t *name_bits; /* by the hashes of very many fields' names; else NULL */
    struct bg_shape *item;
} bg_shape;

static inline bg_shape bg_shape_start(bg_bytes name) {
    return (bg_shape){name, .readings = {BG_READS_ALL, BG_READS_ALL}, .settled_readings = BG_READS_ALL};
}

/* How a value is written. */
typedef enum bg_value_form {
    BG_AS_CELL,
    BG_AS_STRING,  /* of JSON, which is no number or boolean, whatever it spells */
    BG_AS_LITERAL, /* of JSON, which follows no convention */
} bg_value_form;

/* Takes in a value that lies at `at` in its chunk. `null_text` may be NULL. False when out of memory. */
bool bg_shape_observe(bg_shape *shape, bg_bytes text, bg_value_form form, const char *null_text,
                      const uint8_t *at, bg_arena *arena);

/* No further value changes its type. */
static inline bool bg_shape_is_text(const bg_shape *shape) {
    return !(shape->readings[0] | shape->readings[1]) && shape->odd_count >= BG_FEW_ODD_VALUES;
}

BG_ALWAYS_INLINE bool bg_shape_covers_number(const bg_shape *shape, bg_bytes text, bg_value_form form) {
    const unsigned either = shape->readings[0] | shape->readings[1];
    const bg_convention convention =
        form != BG_AS_LITERAL && !shape->readings[0] && either ? BG_CONVENTION_SECOND : BG_CONVENTION_FIRST;
    bg_plain_number number;
    if (!bg_read_plain_number(text, bg_decimal_mark(convention), &number)) {
        return false;
    }
    if ((either & (BG_READS_LONG | BG_READS_DOUBLE)) &&
        (form == BG_AS_STRING || (number.whole_count > 1 && text.data[number.is_negative] == '0'))) {
        return false;
    }
    if (number.fraction_count == 0) {
        return number.digits <= (either & BG_READS_DOUBLE ? BG_LARGEST_EXACT_IN_DOUBLE : INT64_MAX);
    }
    if (form == BG_AS_LITERAL
            ? either & BG_READS_WHOLE
            : (shape->readings[convention] & BG_READS_WHOLE) || shape->readings[!convention]) {
        return false;
    }
    return number.digits < bg_plain_power(DBL_DIG) || !(either & BG_READS_DOUBLE) ||
           (number.digits < bg_plain_power(DBL_DECIMAL_DIG) &&
            bg_double_keeps_digits(bg_plain_magnitude(&number), number.digits,
                                   (int64_t)number.fraction_count));
}

bool bg_shape_covers_instant(const bg_shape *shape, bg_bytes text);

/* A short cut for padded text: true only when observing it would change nothing but `typed_count`. */
BG_ALWAYS_INLINE bool bg_shape_covers(const bg_shape *shape, bg_bytes text, bg_value_form form) {
    const unsigned either = shape->readings[0] | shape->readings[1];
    if (!shape->has_value) {
        return false;
    }
    if (either & BG_READS_INSTANT) {
        int32_t days;
        return (!(either & BG_READS_ZONED) && bg_read_plain_date(text, &days)) ||
               bg_shape_covers_instant(shape, text);
    }
    return !(either & (BG_READS_BOOLEAN | BG_READS_TIME)) && bg_shape_covers_number(shape, text, form);
}

/* The field with exactly the name, or NULL. The search starts at `guess`. */
bg_shape *bg_shape_find(const bg_shape *shape, bg_bytes name, size_t guess);

/* Where the values of a key or of an array go, which is made if need be. Adding a field moves the others. */
bergy_status bg_shape_member(bg_shape *shape, bg_bytes key, size_t guess, bool is_root, bg_arena *arena,
                             bg_shape **member, bergy_error *error);
bergy_status bg_shape_item(bg_shape *shape, bg_arena *arena, bg_shape **item, bergy_error *error);

/* For the shapes of whole rows. With a chunk, `from` is that chunk's. Without, it is another file's, and
 * its columns may be named in another case. Nothing of `from` is shared. */
bergy_status bg_shape_merge(bg_shape *into, const bg_shape *from, const bg_chunk *chunk, bg_arena *arena,
                            bergy_error *error);

/* Whether two names differ at most in their case, and in spaces at their ends. */
bool bg_names_are_alike(bg_bytes a, bg_bytes b);

/* The type's own field with the name, else the first with one alike, else NULL. */
const bergy_field *bg_find_field_alike(const bg_type *type, bg_bytes name);

#endif
