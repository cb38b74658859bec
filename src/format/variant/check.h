/* Checks the whole of a variant before it is stored, since other engines trust its bytes. */
#ifndef BG_FORMAT_VARIANT_CHECK_H
#define BG_FORMAT_VARIANT_CHECK_H

#include "column/builder.h"

/* For the two parts of the same variants, of which none is null. A flaw is BERGY_INVALID_DATA. */
bergy_status bg_variants_check(bg_span metadata, bg_span values, bergy_error *error);

#endif
