/* Write defaults: the values of the fields that incoming rows lack. */
#ifndef BG_FORMAT_WRITE_DEFAULT_H
#define BG_FORMAT_WRITE_DEFAULT_H

#include "column/arrow_field.h"
#include "spec/type.h"

/* As bg_struct_to_arrow, with a filler for each field that has a write default. It borrows the type. */
bergy_status bg_struct_to_arrow_with_defaults(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                              bergy_error *error);

#endif
