/* GeoArrow's extension type for WKB, whose metadata tells the CRS and how edges run. */
#ifndef BG_SPEC_GEOARROW_H
#define BG_SPEC_GEOARROW_H

#include "base/properties.h"
#include "column/arrow_field.h"
#include "spec/type.h"

/* Starts a CRS whose definition is stored under a key: of a table's properties, or of a Parquet footer. */
#define BG_CRS_BY_KEY "projjson:"

/* Gives their `crs_definition` to the types in a freshly parsed one, which then borrow from the properties.
 */
void bg_resolve_crs_keys(const bg_type *type, const bergy_properties *properties);

/* Marks a binary field as holding a geometry or geography. Its CRS may be PROJJSON itself. */
bergy_status bg_mark_as_geoarrow(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                 bergy_error *error);

bool bg_arrow_is_geoarrow(const bg_arrow_field *arrow);

/* The geometry or geography that such a field holds. */
bergy_status bg_type_from_geoarrow(const bg_arrow_field *arrow, bg_arena *arena, const bg_type **type,
                                   bergy_error *error);

#endif
