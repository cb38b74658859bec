#include "spec/geoarrow.h"

#include "base/json.h"
#include "base/text.h"

#define EXTENSION_WKB "geoarrow.wkb"
#define DEFAULT_CRS "OGC:CRS84"
#define DEFAULT_EDGES "spherical"
#define SRID_PREFIX "srid:"

void bg_resolve_crs_keys(const bg_type *type, const bergy_properties *properties) {
    const char *key = type->crs ? bg_text_after(type->crs, BG_CRS_BY_KEY) : NULL;
    if (key) {
        ((bg_type *)type)->crs_definition = bergy_properties_get(properties, key);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        bg_resolve_crs_keys(type->fields[i].type, properties);
    }
}

/* A CRS of no known kind is passed on as it is, for the consumer to make sense of. */
static bergy_status put_crs(bg_buffer *json, const char *crs, bg_arena *arena, bergy_error *error) {
    const size_t prefix_size = strlen(SRID_PREFIX);
    if (strlen(crs) > prefix_size && bg_equal_ignoring_case(bg_bytes_of(crs, prefix_size), SRID_PREFIX)) {
        bg_json_put_text(json, "crs", crs + prefix_size);
        bg_json_put_text(json, "crs_type", "srid");
        return BERGY_OK;
    }

    const bg_json *definition = NULL;
    const bergy_status parsed =
        crs[0] == '{' ? bg_json_parse(bg_bytes_of_text(crs), arena, &definition, NULL) : BERGY_CORRUPT;
    BG_TRY_ALLOC(parsed != BERGY_NO_MEMORY, error);
    if (parsed == BERGY_OK) {
        bg_json_put_tree(json, "crs", definition);
        bg_json_put_text(json, "crs_type", "projjson");
    } else {
        bg_json_put_text(json, "crs", crs);
        bg_json_put_text(json, "crs_type", strcmp(crs, DEFAULT_CRS) == 0 ? "authority_code" : NULL);
    }
    return BERGY_OK;
}

bergy_status bg_mark_as_geoarrow(const bg_type *type, bg_arena *arena, bg_arrow_field *arrow,
                                 bergy_error *error) {
    bg_buffer json = {0};
    bg_json_open(&json, NULL, '{');
    const char *crs = type->crs_definition ? type->crs_definition : type->crs;
    const bergy_status status = put_crs(&json, crs ? crs : DEFAULT_CRS, arena, error);
    if (type->id == BG_GEOGRAPHY) {
        bg_json_put_text(&json, "edges", type->algorithm ? type->algorithm : DEFAULT_EDGES);
    }
    bg_json_close(&json, '}');

    arrow->extension = EXTENSION_WKB;
    arrow->extension_metadata = bg_buffer_move_to_arena(&json, arena);
    BG_TRY_ALLOC(arrow->extension_metadata, error);
    return status;
}
