#include "format/text/shape.h"

#include "base/hash.h"
#include "base/limits.h"
#include "column/mask.h"
#include "format/text/marks.h"

#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#define LONGEST_EXAMPLE 40
/* Beyond so many, the keys of a nested object are taken to be data. */
#define MOST_STRUCT_FIELDS 1000
#define NAME_BITS ((size_t)1 << 20)

int64_t bg_chunk_line_at(const bg_chunk *chunk, const uint8_t *at) {
    return chunk->first_line +
           bg_count_line_breaks(bg_bytes_of(chunk->text.data, (size_t)(at - chunk->text.data)));
}

static bool keep_example(bg_example *example, bg_bytes text, const uint8_t *at, bg_arena *arena) {
    if (!example->text) {
        text = bg_utf8_prefix(text, LONGEST_EXAMPLE);
        *example = (bg_example){bg_arena_copy(arena, text.data, text.size), .at = at};
    }
    return example->text;
}

static void narrow_readings(bg_shape *shape, const unsigned readings[BG_CONVENTION_COUNT]) {
    shape->readings[0] &= readings[0];
    shape->readings[1] &= readings[1];
    if (!shape->readings[0] != !shape->readings[1]) {
        shape->last_standing = shape->readings[0] ? BG_CONVENTION_FIRST : BG_CONVENTION_SECOND;
    }
}

/* JSON has no such numbers, so programs write them as strings. */
static bool spells_special_number(bg_bytes text) {
    return bg_bytes_equal(text, bg_bytes_of_text("NaN")) ||
           bg_bytes_equal(text, bg_bytes_of_text("Infinity")) ||
           bg_bytes_equal(text, bg_bytes_of_text("-Infinity"));
}

static bool find_readings(bg_bytes text, bg_value_form form, unsigned readings[BG_CONVENTION_COUNT]) {
    if (form == BG_AS_LITERAL) {
        readings[0] =
            text.data[0] == 't' || text.data[0] == 'f' ? BG_READS_BOOLEAN : bg_find_number_readings(text);
        readings[1] = readings[0];
        return false;
    }
    const bool is_two_way = bg_find_readings(text, readings);
    if (form == BG_AS_STRING && !spells_special_number(text)) {
        readings[0] &= ~(unsigned)(BG_READS_BOOLEAN | BG_READS_LONG | BG_READS_DOUBLE);
        readings[1] &= ~(unsigned)(BG_READS_BOOLEAN | BG_READS_LONG | BG_READS_DOUBLE);
    }
    return is_two_way;
}

bool bg_shape_observe(bg_shape *shape, bg_bytes text, bg_value_form form, const char *null_text,
                      const uint8_t *at, bg_arena *arena) {
    shape->has_text |= text.size > 0 || form != BG_AS_CELL;
    if (bg_shape_is_text(shape) || bg_spells_null(text) ||
        (null_text && bg_bytes_equal(text, bg_bytes_of_text(null_text)))) {
        return true;
    }

    unsigned readings[BG_CONVENTION_COUNT];
    const bool is_two_way = find_readings(text, form, readings);
    const bool is_odd = !(readings[0] | readings[1]);
    shape->has_comma |= is_two_way && memchr(text.data, ',', text.size);
    shape->has_t |= text.size == 1 && text.data[0] == 't';
    shape->has_f |= text.size == 1 && text.data[0] == 'f';
    shape->has_value |= form == BG_AS_LITERAL || !bg_may_be_word(text) || (shape->has_t && shape->has_f);
    shape->odd_count += is_odd;
    shape->typed_count += !is_odd;
    narrow_readings(shape, readings);
    return (!is_two_way || keep_example(&shape->two_way, text, at, arena)) &&
           (!is_odd || keep_example(&shape->odd, text, at, arena));
}

bool bg_shape_covers_instant(const bg_shape *shape, bg_bytes text) {
    const unsigned exact =
        (shape->readings[0] | shape->readings[1]) & (BG_READS_DATE | BG_READS_TIMESTAMP | BG_READS_ZONED);
    bg_instant instant;
    return bg_parse_instant(text, &instant) &&
           (!exact || (instant.nanos % BG_NANOS_PER_MICRO == 0 &&
                       exact == (instant.has_offset ? BG_READS_ZONED : BG_READS_TIMESTAMP)));
}

bg_shape *bg_shape_find(const bg_shape *shape, bg_bytes name, size_t guess) {
    for (size_t i = 0; i < shape->field_count; i++, guess++) {
        guess = guess < shape->field_count ? guess : 0;
        if (bg_bytes_equal(shape->fields[guess].name, name)) {
            return &shape->fields[guess];
        }
    }
    return NULL;
}

bergy_status bg_shape_item(bg_shape *shape, bg_arena *arena, bg_shape **item, bergy_error *error) {
    if (!shape->item) {
        shape->item = BG_NEW(arena, bg_shape, 1);
        BG_TRY_ALLOC(shape->item, error);
        *shape->item = bg_shape_start(bg_bytes_of_text("element"));
    }
    *item = shape->item;
    return BERGY_OK;
}

typedef struct merger {
    const bg_chunk *chunk;
    bg_arena *arena;
    bergy_error *error;
} merger;

static bergy_status merge(const merger *how, bg_shape *into, const bg_shape *from, bool is_root);

static bergy_status turn_into_map(bg_shape *shape, bg_arena *arena, bergy_error *error) {
    bg_shape *item;
    BG_TRY(bg_shape_item(shape, arena, &item, error));
    for (size_t i = 0; i < shape->field_count; i++) {
        BG_TRY(merge(&(merger){NULL, arena, error}, item, &shape->fields[i], false));
    }
    shape->is_map = true;
    shape->field_count = 0;
    return BERGY_OK;
}

static size_t name_bit(bg_bytes name) {
    return (size_t)(bg_xxh64(name.data, name.size) % NAME_BITS);
}

/* Spares a very wide record a search of all its keys for each new one. */
static bool note_names(bg_shape *shape, bg_arena *arena) {
    if (shape->field_count <= MOST_STRUCT_FIELDS) {
        return true;
    }
    const size_t first = shape->name_bits ? shape->field_count - 1 : 0;
    shape->name_bits = first ? shape->name_bits : BG_NEW(arena, uint64_t, bg_mask_words(NAME_BITS));
    for (size_t i = first; shape->name_bits && i < shape->field_count; i++) {
        const size_t bit = name_bit(shape->fields[i].name);
        shape->name_bits[bit / BG_WORD_BITS] |= UINT64_C(1) << (bit % BG_WORD_BITS);
    }
    return shape->name_bits;
}

bergy_status bg_shape_member(bg_shape *shape, bg_bytes key, size_t guess, bool is_root, bg_arena *arena,
                             bg_shape **member, bergy_error *error) {
    const bool is_new = shape->name_bits && !bg_mask_has(shape->name_bits, name_bit(key));
    *member = is_new ? NULL : bg_shape_find(shape, key, guess);
    *member = shape->is_map ? shape->item : *member;
    if (*member) {
        return BERGY_OK;
    }
    /* A field cannot have such a name. */
    const bool is_no_name = key.size == 0 || memchr(key.data, 0, key.size);
    if (!is_root && (shape->field_count == MOST_STRUCT_FIELDS || is_no_name)) {
        BG_TRY(turn_into_map(shape, arena, error));
        *member = shape->item;
        return BERGY_OK;
    }
    if (is_no_name) {
        return BG_FAIL(error, BERGY_INVALID_DATA, "a column's name is empty, or holds a zero byte");
    }
    if (shape->field_count == BG_MAX_TEXT_COLUMNS) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "there are more than %d columns", BG_MAX_TEXT_COLUMNS);
    }

    bg_shape *fields = bg_arena_grow(arena, shape->fields, shape->field_count, sizeof *fields);
    BG_TRY_ALLOC(fields && bg_arena_keep_bytes(arena, &key), error);
    shape->fields = fields;
    *member = &fields[shape->field_count++];
    **member = bg_shape_start(key);
    return note_names(shape, arena) ? BERGY_OK : BG_FAIL_MEMORY(error);
}

static bool merge_example(const merger *how, bg_example *into, const bg_example *from) {
    if (into->text || !from->text) {
        return true;
    }
    *into = *from;
    if (how->chunk) {
        into->line = bg_chunk_line_at(how->chunk, from->at);
    }
    into->text = bg_arena_text(how->arena, from->text);
    return into->text;
}

/* The spelling that earlier files gave a column of this one. */
static bg_bytes earlier_name(const bg_shape *into, const bg_shape *from, size_t index) {
    const bg_bytes name = from->fields[index].name;
    const size_t count = bg_shape_find(into, name, index) ? 0 : into->field_count;
    for (size_t i = 0; i < count; i++) {
        if (bg_names_are_alike(into->fields[i].name, name) && !bg_shape_find(from, into->fields[i].name, i)) {
            return into->fields[i].name;
        }
    }
    return name;
}

static bergy_status merge_children(const merger *how, bg_shape *into, const bg_shape *from, bool is_root) {
    bg_shape *child;
    BG_TRY(from->is_map && !into->is_map ? turn_into_map(into, how->arena, how->error) : BERGY_OK);
    for (size_t i = 0; i < from->field_count; i++) {
        const bg_shape *field = &from->fields[i];
        if (field->is_unnamed && !field->has_text) {
            continue;
        }
        const bg_bytes name = is_root && !how->chunk ? earlier_name(into, from, i) : field->name;
        BG_TRY(bg_shape_member(into, name, i, is_root, how->arena, &child, how->error));
        BG_TRY(merge(how, child, field, false));
    }
    if (from->item) {
        BG_TRY(bg_shape_item(into, how->arena, &child, how->error));
        BG_TRY(merge(how, child, from->item, false));
    }
    return BERGY_OK;
}

static bergy_status merge(const merger *how, bg_shape *into, const bg_shape *from, bool is_root) {
    if (into->readings[0] && into->readings[1]) {
        into->last_standing = from->last_standing;
    }
    narrow_readings(into, from->readings);
    into->settled_readings &= from->settled_readings;
    into->has_text |= from->has_text;
    into->has_t |= from->has_t;
    into->has_f |= from->has_f;
    into->has_value |= from->has_value || (into->has_t && into->has_f);
    into->has_comma |= from->has_comma;
    into->has_tight_text |= from->has_tight_text;
    into->padded_count += from->padded_count;
    into->has_object |= from->has_object;
    into->has_array |= from->has_array;
    into->odd_count += from->odd_count;
    into->typed_count += from->typed_count;
    BG_TRY_ALLOC(merge_example(how, &into->two_way, &from->two_way) &&
                     merge_example(how, &into->odd, &from->odd),
                 how->error);
    return merge_children(how, into, from, is_root);
}

bergy_status bg_shape_merge(bg_shape *into, const bg_shape *from, const bg_chunk *chunk, bg_arena *arena,
                            bergy_error *error) {
    return merge(&(merger){chunk, arena, error}, into, from, true);
}

static locale_t unicode_locale;

static void find_unicode_locale(void) {
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Takes the first code point. */
static uint32_t take_lower_case(bg_bytes *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t point = text->data[0];
    const size_t decoded = bg_utf8_decode(*text, &point);
    const size_t size = BG_MAX(decoded, 1);
    *text = bg_bytes_of(text->data + size, text->size - size);
    if (size > 1 && pthread_once(&once, find_unicode_locale) == 0 && unicode_locale) {
        return towlower_l(towupper_l(point, unicode_locale), unicode_locale);
    }
    return (uint32_t)bg_to_lower((int)point);
}

bool bg_names_are_alike(bg_bytes a, bg_bytes b) {
    a = bg_trim(a);
    b = bg_trim(b);
    while (a.size > 0 && b.size > 0) {
        if (take_lower_case(&a) != take_lower_case(&b)) {
            return false;
        }
    }
    return a.size == b.size;
}

const bergy_field *bg_find_field_alike(const bg_type *type, bg_bytes name) {
    for (size_t i = 0; i < type->field_count; i++) {
        if (bg_bytes_equal(name, bg_bytes_of_text(type->fields[i].name))) {
            return &type->fields[i];
        }
    }
    for (size_t i = 0; i < type->field_count; i++) {
        if (bg_names_are_alike(name, bg_bytes_of_text(type->fields[i].name))) {
            return &type->fields[i];
        }
    }
    return NULL;
}
