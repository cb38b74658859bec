#include "spec/extent.h"

#include <math.h>

#define HALF_TURN 180.0
#define POLE 90.0
#define LAST_WKB_KIND 3007
#define RADIANS (M_PI / HALF_TURN)
/* In degrees, for rounding: about a centimetre. */
#define SLACK 1e-7
/* In radians. The direction of a shorter edge is mostly rounding. */
#define TINY_EDGE 1e-6
/* On the earth's ellipsoid, an edge of up to a quarter turn leaves the sphere's by less than this much of
 * its length. */
#define ELLIPSOID_DRIFT 0.02

void bg_extent_widen(bg_extent *extent, size_t axis, double lowest, double highest) {
    const bool is_first = !extent->has_axis[axis];
    extent->lowest[axis] = is_first ? lowest : BG_MIN(lowest, extent->lowest[axis]);
    extent->highest[axis] = is_first ? highest : BG_MAX(highest, extent->highest[axis]);
    extent->has_axis[axis] = true;
}

void bg_extent_merge(bg_extent *extent, const bg_extent *other) {
    extent->kinds |= other->kinds;
    extent->is_off_the_globe |= other->is_off_the_globe;
    for (size_t axis = 0; axis < BG_RANGE_COUNT; axis++) {
        if (other->has_axis[axis]) {
            bg_extent_widen(extent, axis, other->lowest[axis], other->highest[axis]);
        }
    }
}

static bool wraps(const bg_box *box) {
    return box->lowest[BG_AXIS_X] > box->highest[BG_AXIS_X];
}

static double width_of(const bg_box *box) {
    return box->highest[BG_AXIS_X] - box->lowest[BG_AXIS_X] + (wraps(box) ? 2 * HALF_TURN : 0);
}

bool bg_extent_box(const bg_extent *extent, bg_box *box) {
    *box = (bg_box){{extent->lowest[BG_AXIS_X], extent->lowest[BG_AXIS_Y]},
                    {extent->highest[BG_AXIS_X], extent->highest[BG_AXIS_Y]}};
    const bg_box other_way = {{extent->lowest[BG_AXIS_EAST], extent->lowest[BG_AXIS_Y]},
                              {extent->highest[BG_AXIS_WEST], extent->highest[BG_AXIS_Y]}};
    if (extent->has_axis[BG_AXIS_EAST] && extent->has_axis[BG_AXIS_WEST] && wraps(&other_way) &&
        width_of(&other_way) < width_of(box)) {
        *box = other_way;
    }
    return extent->has_axis[BG_AXIS_X] && extent->has_axis[BG_AXIS_Y] && !extent->is_off_the_globe;
}

static void cover_antimeridian(bg_extent *extent) {
    bg_extent_widen(extent, BG_AXIS_X, -HALF_TURN, HALF_TURN);
}

static void cover_prime_meridian(bg_extent *extent) {
    bg_extent_widen(extent, BG_AXIS_EAST, 0, 0);
    bg_extent_widen(extent, BG_AXIS_WEST, 0, 0);
}

static void cover_latitudes(bg_extent *extent, double lowest, double highest) {
    bg_extent_widen(extent, BG_AXIS_Y, BG_MAX(lowest, -POLE), BG_MIN(highest, POLE));
}

static void cover_globe(bg_extent *extent) {
    cover_antimeridian(extent);
    cover_prime_meridian(extent);
    cover_latitudes(extent, -POLE, POLE);
}

typedef struct vector {
    double x;
    double y;
    double z;
} vector;

static vector direction_of(const double *point) {
    const double longitude = point[BG_AXIS_X] * RADIANS;
    const double latitude = point[BG_AXIS_Y] * RADIANS;
    return (vector){cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude)};
}

/* An edge bulges towards a pole when it starts by climbing to it, and ends by falling. */
static void cover_bulge(bg_route *route, const double *from, const double *to) {
    const vector a = direction_of(from);
    const vector b = direction_of(to);
    const vector normal = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    const double tilt = hypot(normal.x, normal.y);
    const double length = atan2(hypot(tilt, normal.z), a.x * b.x + a.y * b.y + a.z * b.z);
    const bool is_ellipsoid = route->type->algorithm && strcmp(route->type->algorithm, "spherical") != 0;
    if (length > (is_ellipsoid ? M_PI / 2 : M_PI - TINY_EDGE)) {
        cover_globe(&route->extent);
        return;
    }

    double lowest = BG_MIN(from[BG_AXIS_Y], to[BG_AXIS_Y]);
    double highest = BG_MAX(from[BG_AXIS_Y], to[BG_AXIS_Y]);
    double margin = length / RADIANS;
    if (length >= TINY_EDGE) {
        const double first_climb = normal.x * a.y - normal.y * a.x;
        const double last_climb = normal.x * b.y - normal.y * b.x;
        const double summit = atan2(tilt, fabs(normal.z)) / RADIANS + SLACK;
        highest = first_climb > 0 && last_climb < 0 ? BG_MAX(highest, summit) : highest;
        lowest = first_climb < 0 && last_climb > 0 ? BG_MIN(lowest, -summit) : lowest;
        margin *= is_ellipsoid ? ELLIPSOID_DRIFT : 0;
    }
    cover_latitudes(&route->extent, lowest - margin, highest + margin);
}

static void follow_edge(bg_route *route, const double *from, const double *to) {
    const double step = to[BG_AXIS_X] - from[BG_AXIS_X];
    if (fabs(step) > HALF_TURN - SLACK) {
        cover_antimeridian(&route->extent);
    }
    if (fabs(step) < HALF_TURN + SLACK && (from[BG_AXIS_X] < 0) != (to[BG_AXIS_X] < 0)) {
        cover_prime_meridian(&route->extent);
    }
    cover_bulge(route, from, to);

    /* Less the area between the edge and the equator. */
    const double first = tan(from[BG_AXIS_Y] * RADIANS / 2);
    const double second = tan(to[BG_AXIS_Y] * RADIANS / 2);
    route->area -= 2 * atan2(tan(step * RADIANS / 2) * (first + second), 1 + first * second);
}

void bg_route_add(bg_route *route, double longitude, double latitude) {
    const double point[] = {longitude, latitude};
    if (isnan(longitude) && isnan(latitude)) {
        return;
    }
    if (!(fabs(longitude) <= HALF_TURN && fabs(latitude) <= POLE)) {
        route->extent.is_off_the_globe = true;
        return;
    }
    bg_extent_widen(&route->extent, BG_AXIS_X, longitude, longitude);
    bg_extent_widen(&route->extent, longitude < 0 ? BG_AXIS_WEST : BG_AXIS_EAST, longitude, longitude);
    cover_latitudes(&route->extent, latitude, latitude);
    if (route->point_count++ > 0) {
        follow_edge(route, route->last, point);
    }
    memcpy(route->last, point, sizeof point);
}

/* Some engines take the side to a ring's left as its inside, and others the smaller side. Only for a narrow
 * ring that runs anticlockwise are both within its box. */
void bg_route_enclose(bg_route *route) {
    bg_box box;
    if (bg_extent_box(&route->extent, &box) && (route->area < 0 || width_of(&box) >= HALF_TURN)) {
        cover_globe(&route->extent);
    }
}

/* A writer that takes shapes for plain bytes leaves the start of one: an order, and the number of a kind. */
static bool looks_like_wkb(bg_bytes bound) {
    const uint32_t code = bg_load_u32(bound.data + 1);
    const uint32_t number = bound.data[0] ? code : __builtin_bswap32(code);
    return bound.data[0] <= 1 && number > 0 && number <= LAST_WKB_KIND;
}

bool bg_box_from_corners(bg_bytes lower, bg_bytes upper, bg_box *box) {
    if (BG_MIN(lower.size, upper.size) < sizeof box->lowest || (lower.size | upper.size) % sizeof(double) ||
        BG_MAX(lower.size, upper.size) > BG_AXIS_COUNT * sizeof(double) ||
        (looks_like_wkb(lower) && looks_like_wkb(upper))) {
        return false;
    }
    memcpy(box->lowest, lower.data, sizeof box->lowest);
    memcpy(box->highest, upper.data, sizeof box->highest);
    return !isunordered(box->lowest[BG_AXIS_X], box->highest[BG_AXIS_X]) &&
           box->lowest[BG_AXIS_Y] <= box->highest[BG_AXIS_Y];
}

static bool touches_antimeridian(const bg_box *box) {
    return box->lowest[BG_AXIS_X] <= -HALF_TURN || box->highest[BG_AXIS_X] >= HALF_TURN || wraps(box);
}

bool bg_boxes_meet(const bg_type *type, const bg_box *a, const bg_box *b) {
    const double south = BG_MAX(a->lowest[BG_AXIS_Y], b->lowest[BG_AXIS_Y]);
    const double north = BG_MIN(a->highest[BG_AXIS_Y], b->highest[BG_AXIS_Y]);
    if (south > north) {
        return false;
    }
    /* All longitudes meet at a pole, and -180 is 180. */
    if (type->id == BG_GEOGRAPHY &&
        (north >= POLE || south <= -POLE || (touches_antimeridian(a) && touches_antimeridian(b)))) {
        return true;
    }
    /* Each box that wraps spares one of the two tests. */
    const int passed =
        (a->lowest[BG_AXIS_X] <= b->highest[BG_AXIS_X]) + (b->lowest[BG_AXIS_X] <= a->highest[BG_AXIS_X]);
    return passed + wraps(a) + wraps(b) >= 2;
}

double bg_box_centre(const bg_box *box, size_t axis) {
    const double centre = box->lowest[axis] / 2 + box->highest[axis] / 2;
    return axis == BG_AXIS_X && wraps(box) ? centre - copysign(HALF_TURN, centre) : centre;
}
