/* GeoArrow's extension type for WKB, whose metadata tells the CRS and how edges run. */
#ifndef BG_SPEC_GEOARROW_H
#define BG_SPEC_GEOARROW_H

#include "column/arrow_field.h"
#include "spec/type.h"

/* Marks a binary field as holding a geometry or geography. Its CRS may be PROJJSON itself. */
bergy_status bg_mark_as_geoarrow(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                 bergy_error *error);

#endif
