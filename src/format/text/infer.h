/* From shapes to conventions and types. */
#ifndef BG_FORMAT_TEXT_INFER_H
#define BG_FORMAT_TEXT_INFER_H

#include <bergy/io.h>

#include "format/text/shape.h"

#define BG_ASK_FOR_DATE_ORDER "the date order (--date-order dmy or mdy)"

/* What tells the convention of a file's values. */
typedef struct bg_clues {
    const bergy_read_options *options;
    const bg_shape *columns;
    uint8_t delimiter; /* 0 where programs wrote the numbers */
} bg_clues;

/* Sets the settled readings, at every depth. */
void bg_settle_readings(const bg_clues *clues, bg_shape *shape);

/* Fails when only the user can tell. With no shape, the order of dates may be left unknown. */
bergy_status bg_choose_convention(const bg_clues *clues, const bg_shape *shape, const bg_type *type,
                                  bg_convention *convention, bergy_error *error);

/* The narrowest type that loses nothing, with no field ids. `known`, which may be NULL, decides the types
 * and the spelling of what it has. The result borrows from both. */
bergy_status bg_infer_type(const bg_shape *shape, const bg_type *known, bg_arena *arena, const bg_type **type,
                           bergy_error *error);

/* The one that a shape's own values give. */
bg_type_id bg_infer_primitive(const bg_shape *shape);

#endif
