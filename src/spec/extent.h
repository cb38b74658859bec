/* Boxes around shapes. A geometry's edges are straight. A geography's are the shortest ways over the globe,
 * with x the longitude and y the latitude, so its box may cross the antimeridian and reach beyond its points.
 */
#ifndef BG_SPEC_EXTENT_H
#define BG_SPEC_EXTENT_H

#include "spec/type.h"

enum {
    BG_AXIS_X,
    BG_AXIS_Y,
    BG_AXIS_Z,
    BG_AXIS_M,
    BG_AXIS_COUNT,
};

/* A geography's x once more, by hemisphere, for the box that goes the other way round. */
enum {
    BG_AXIS_EAST = BG_AXIS_COUNT,
    BG_AXIS_WEST,
    BG_RANGE_COUNT,
};

/* What some shapes cover, and their kinds. NaN is left out. Zeroed is empty. */
typedef struct bg_extent {
    bool has_axis[BG_RANGE_COUNT];
    bool is_off_the_globe; /* a geography with such a point has no box */
    uint32_t kinds;
    double lowest[BG_RANGE_COUNT];
    double highest[BG_RANGE_COUNT];
} bg_extent;

/* Corners of x and y. With the lowest x above the highest, it crosses the antimeridian. */
typedef struct bg_box {
    double lowest[2];
    double highest[2];
} bg_box;

void bg_extent_widen(bg_extent *extent, size_t axis, double lowest, double highest);
void bg_extent_merge(bg_extent *extent, const bg_extent *other);

/* False when the shapes are empty, or have no box. */
bool bg_extent_box(const bg_extent *extent, bg_box *box);

/* Follows a geography's point, line or ring. Zero all but the type. */
typedef struct bg_route {
    const bg_type *type;
    bg_extent extent;
    size_t point_count;
    double last[2];
    double area; /* of a ring, and above zero if it runs anticlockwise */
} bg_route;

void bg_route_add(bg_route *route, double longitude, double latitude);
/* Covers what an outer ring encloses too. */
void bg_route_enclose(bg_route *route);

/* From a file's bounds. False unless they make a box. */
bool bg_box_from_corners(bg_bytes lower, bg_bytes upper, bg_box *box);

/* Boxes that touch do meet. */
bool bg_boxes_meet(const bg_type *type, const bg_box *a, const bg_box *b);
double bg_box_centre(const bg_box *box, size_t axis);

#endif
