#include "spec/wkb.h"

#include <math.h>

#include "base/limits.h"

/* A shape's number is its kind, plus this many times its dimensions. */
#define DIMENSIONS_STEP 1000
#define HAS_Z 1U
#define HAS_M 2U
#define EXTENDED_FLAGS 0xE0000000U

enum {
    POINT = 1,
    LINE,
    POLYGON,
    MULTI_POINT,
    MULTI_LINE,
    MULTI_POLYGON,
    COLLECTION,
    KIND_COUNT,
};

typedef struct walk {
    bg_bytes rest;
    bool is_big_endian;
    const bg_type *type;
    bg_extent *extent;
} walk;

uint32_t bg_shape_kind_code(unsigned bit) {
    return bit / KIND_COUNT * DIMENSIONS_STEP + bit % KIND_COUNT;
}

static bergy_status fail_invalid(const char *cause, bergy_error *error) {
    return BG_FAIL(error, BERGY_INVALID_DATA, "a value is not valid WKB: %s", cause);
}

static bergy_status take(walk *state, size_t size, const uint8_t **taken, bergy_error *error) {
    if (size > state->rest.size) {
        return fail_invalid("it is cut off", error);
    }
    *taken = state->rest.data;
    state->rest = bg_bytes_of(state->rest.data + size, state->rest.size - size);
    return BERGY_OK;
}

static bergy_status take_number(walk *state, uint32_t *number, bergy_error *error) {
    const uint8_t *bytes = NULL;
    BG_TRY(take(state, sizeof *number, &bytes, error));
    *number = state->is_big_endian ? bg_load_u32_big_endian(bytes) : bg_load_u32(bytes);
    return BERGY_OK;
}

static double coordinate_at(const walk *state, const uint8_t *point, size_t place) {
    const uint64_t bits = bg_load_u64(point + place * sizeof bits);
    double coordinate;
    bg_store_u64(&coordinate, state->is_big_endian ? __builtin_bswap64(bits) : bits);
    return coordinate;
}

static bergy_status take_points(walk *state, size_t count, uint32_t dimensions, bool is_outer_ring,
                                bergy_error *error) {
    const size_t axes[] = {BG_AXIS_X, BG_AXIS_Y, dimensions & HAS_Z ? BG_AXIS_Z : BG_AXIS_M, BG_AXIS_M};
    const size_t axis_count = 2 + (size_t)__builtin_popcount(dimensions);
    const bool is_on_globe = state->type->id == BG_GEOGRAPHY;
    const uint8_t *at = NULL;
    BG_TRY(take(state, count * axis_count * sizeof(double), &at, error));

    for (size_t point = 0; point < count; point++) {
        for (size_t i = is_on_globe ? BG_AXIS_Z : BG_AXIS_X; i < axis_count; i++) {
            const double coordinate = coordinate_at(state, at, point * axis_count + i);
            if (!isnan(coordinate)) {
                bg_extent_widen(state->extent, axes[i], coordinate, coordinate);
            }
        }
    }
    if (is_on_globe) {
        bg_route route = {state->type};
        for (size_t point = 0; point < count; point++) {
            bg_route_add(&route, coordinate_at(state, at, point * axis_count + BG_AXIS_X),
                         coordinate_at(state, at, point * axis_count + BG_AXIS_Y));
        }
        if (is_outer_ring) {
            bg_route_enclose(&route);
        }
        bg_extent_merge(state->extent, &route.extent);
    }
    return BERGY_OK;
}

static bergy_status take_line(walk *state, uint32_t dimensions, bool is_outer_ring, bergy_error *error) {
    uint32_t count = 0;
    BG_TRY(take_number(state, &count, error));
    return take_points(state, count, dimensions, is_outer_ring, error);
}

static bergy_status take_header(walk *state, uint32_t *code, bergy_error *error) {
    const uint8_t *order = NULL;
    BG_TRY(take(state, 1, &order, error));
    if (*order > 1) {
        return fail_invalid("it starts with no byte order", error);
    }
    state->is_big_endian = *order == 0;
    BG_TRY(take_number(state, code, error));

    if (*code & EXTENDED_FLAGS) {
        return fail_invalid("it has the flags of extended WKB; convert it to ISO WKB, with no SRID", error);
    }
    const uint32_t kind = *code % DIMENSIONS_STEP;
    const bool is_known = kind >= POINT && kind <= COLLECTION && *code / DIMENSIONS_STEP <= (HAS_Z | HAS_M);
    return is_known ? BERGY_OK : fail_invalid("it is not a point, line, polygon or collection", error);
}

static bergy_status take_body(walk *state, uint32_t code, int depth, bergy_error *error) {
    const uint32_t kind = code % DIMENSIONS_STEP;
    const uint32_t dimensions = code / DIMENSIONS_STEP;
    if (kind == POINT || kind == LINE) {
        return kind == POINT ? take_points(state, 1, dimensions, false, error)
                             : take_line(state, dimensions, false, error);
    }
    if (kind != POLYGON && depth >= BG_MAX_TYPE_DEPTH) {
        return fail_invalid(
            "its collections are nested too deep, past " BG_LIMIT_TEXT(BG_MAX_TYPE_DEPTH) " levels", error);
    }

    uint32_t count = 0;
    BG_TRY(take_number(state, &count, error));
    for (uint32_t i = 0, member = 0; i < count; i++) {
        if (kind == POLYGON) {
            BG_TRY(take_line(state, dimensions, i == 0, error));
            continue;
        }
        BG_TRY(take_header(state, &member, error));
        if (kind != COLLECTION && member != code - (MULTI_POINT - POINT)) {
            return fail_invalid("a member is not of its collection's kind", error);
        }
        BG_TRY(take_body(state, member, depth + 1, error));
    }
    return BERGY_OK;
}

bergy_status bg_extent_add(bg_extent *extent, const bg_type *type, bg_bytes wkb, bergy_error *error) {
    walk state = {wkb, .type = type, .extent = extent};
    uint32_t code = 0;
    BG_TRY(take_header(&state, &code, error));
    BG_TRY(take_body(&state, code, 0, error));
    extent->kinds |= 1U << (code / DIMENSIONS_STEP * KIND_COUNT + code % DIMENSIONS_STEP);
    return state.rest.size ? fail_invalid("bytes follow its shape", error) : BERGY_OK;
}
