/* Variants as JSON. Decimals are exact numbers. Dates, times and UUIDs are strings, as in other columns,
 * and binary is Base64. */
#ifndef BG_FORMAT_VARIANT_TO_JSON_H
#define BG_FORMAT_VARIANT_TO_JSON_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends an item or a root, as bg_json_begin_value does with no key. */
bergy_status bg_variant_put_json(bg_buffer *out, bg_bytes metadata, bg_bytes value, bergy_error *error);

#endif
