/* Single values as text: the spec's JSON form, and the ISO and UUID spellings that it uses. */
#ifndef BG_SPEC_VALUE_TEXT_H
#define BG_SPEC_VALUE_TEXT_H

#include "base/json.h"
#include "spec/value.h"

/* Reads the text of a value that is not nested, exactly: nothing is rounded but floating-point digits.
 * Binary is hexadecimal. BERGY_INVALID_DATA names the text and the type. */
bergy_status bg_value_parse(const bg_type *type, bg_bytes text, bg_arena *arena, bg_value *value,
                            bergy_error *error);

/* The same, with no allocation: a string borrows the text, and other bytes go to `scratch`, which has
 * room for half as many as the text has. */
bool bg_value_parse_in_place(const bg_type *type, bg_bytes text, uint8_t *scratch, bg_value *value);

/* The reverse, for a value that is not null. */
void bg_value_append_text(bg_buffer *text, const bg_type *type, const bg_value *value);

bergy_status bg_value_from_json(const bg_type *type, const bg_json *json, bg_arena *arena, bg_value *value,
                                bergy_error *error);
void bg_value_put_json(bg_buffer *out, const char *key, const bg_type *type, const bg_value *value);

#endif
