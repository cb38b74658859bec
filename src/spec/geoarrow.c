#include "spec/geoarrow.h"

#include "base/json.h"
#include "base/text.h"

#define EXTENSION_WKB "geoarrow.wkb"
#define DEFAULT_CRS "OGC:CRS84"
#define DEFAULT_EDGES "spherical"
#define PLANAR_EDGES "planar"
#define SRID_PREFIX "srid:"
#define UNKNOWN_CRS "SRID:0"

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

bool bg_arrow_is_geoarrow(const bg_arrow_field *arrow) {
    return arrow->type == BG_ARROW_BINARY && bg_text_equal(arrow->extension, EXTENSION_WKB);
}

/* A schema may not hold PROJJSON, so such a CRS goes by the id in it. */
static bergy_status name_crs(const bg_json *metadata, bg_arena *arena, const char **name,
                             bergy_error *error) {
    const bg_json *crs = bg_json_member(metadata, "crs");
    const char *text = bg_json_string(crs);
    if (text && text[0] == '{') {
        BG_TRY(bg_json_parse(crs->text, arena, &crs, error));
        text = NULL;
    }

    const bg_json *id = bg_json_member(crs, "id");
    const char *authority = bg_json_string(bg_json_member(id, "authority"));
    const bg_json *code = bg_json_member(id, "code");
    if (text) {
        const bool is_srid = bg_text_equal(bg_json_string(bg_json_member(metadata, "crs_type")), "srid");
        *name = bg_arena_format(arena, "%s%s", is_srid ? SRID_PREFIX : "", text);
    } else if (authority && code) {
        *name = bg_arena_format(arena, "%s:%.*s", authority, BG_SHOW(code->text));
    }
    BG_TRY_ALLOC(*name || !(text || (authority && code)), error);

    /* It must survive as a parameter in the name of a type. */
    if (!*name || !**name || strpbrk(*name, "(),")) {
        return BG_FAIL(
            error, BERGY_INVALID_DATA,
            "its CRS has no id such as EPSG:4326: create the table from a schema that names the CRS");
    }
    return BERGY_OK;
}

bergy_status bg_type_from_geoarrow(const bg_arrow_field *arrow, bg_arena *arena, const bg_type **type,
                                   bergy_error *error) {
    const char *text = arrow->extension_metadata;
    const bg_json *metadata = NULL;
    BG_TRY(bg_error_blame_argument(
        bg_json_parse(bg_bytes_of_text(text && *text ? text : "{}"), arena, &metadata, error), error,
        "its GeoArrow metadata"));

    const char *edges = bg_json_string(bg_json_member(metadata, "edges"));
    const bool is_planar = !edges || strcmp(edges, PLANAR_EDGES) == 0;
    bg_type found = {is_planar ? BG_GEOMETRY : BG_GEOGRAPHY};
    if (bg_json_member(metadata, "crs")) {
        BG_TRY(name_crs(metadata, arena, &found.crs, error));
    } else if (is_planar) {
        found.crs = UNKNOWN_CRS;
    }
    found.algorithm = is_planar || strcmp(edges, DEFAULT_EDGES) == 0 ? NULL : edges;
    if (!found.crs || strcmp(found.crs, DEFAULT_CRS) == 0) {
        found.crs = found.algorithm ? DEFAULT_CRS : NULL;
    }

    *type = bg_arena_copy(arena, &found, sizeof found);
    BG_TRY_ALLOC(*type, error);
    return BERGY_OK;
}
