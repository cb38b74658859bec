#include "graph.h"

#include "command.h"
#include "print.h"

#define MOST_LANES_PADDED 6

static void draw_piece(size_t lane, const char *unicode, const char *ascii) {
    static const style colors[] = {GREEN, MAGENTA, CYAN, BLUE, RED, YELLOW};
    print_styled(stdout, colors[lane % COUNT_OF(colors)], drawn(stdout, unicode, ascii));
}

static void draw_lane(const graph *lines, size_t lane) {
    if (lines->lanes[lane]) {
        draw_piece(lane, "│", "|");
    } else {
        print(" ");
    }
}

/* The first lane from `start` that waits for the node, or the count of lanes. */
static size_t find_lane(const graph *lines, const void *node, size_t start) {
    while (start < lines->lane_count && lines->lanes[start] != node) {
        start++;
    }
    return start;
}

/* In ASCII, a slash before the lane has drawn the bend already. */
static void draw_corner(const graph *lines, size_t lane, bool goes_on) {
    if (goes_on) {
        draw_piece(lane, "┴", "_");
    } else {
        draw_piece(lane, "╯", lane + 1 == lines->lane_count ? "" : " ");
    }
}

static void draw_join(const graph *lines, const void *node) {
    for (size_t lane = 0; lane < lines->lane_count; lane++) {
        const size_t next = find_lane(lines, node, lane + 1);
        const bool goes_on = lane >= lines->own_lane && next < lines->lane_count;
        if (lane == lines->own_lane) {
            draw_piece(lane, lines->lanes[lane] ? "├" : "╭", lines->lanes[lane] ? "|" : " ");
        } else if (lines->lanes[lane] == node) {
            draw_corner(lines, lane, goes_on);
        } else if (goes_on && !lines->lanes[lane]) {
            draw_piece(next, "─", "_");
        } else {
            draw_lane(lines, lane);
        }

        if (goes_on) {
            draw_piece(next, "─", next == lane + 1 ? "/" : "_");
        } else if (lane + 1 < lines->lane_count) {
            print(" ");
        }
    }
    print("\n");
}

static void drop_free_lanes(graph *lines, size_t fewest) {
    while (lines->lane_count > fewest && !lines->lanes[lines->lane_count - 1]) {
        lines->lane_count--;
    }
}

static size_t choose_lane(graph *lines, const void *node) {
    const size_t kept_count = lines->trunk != NULL;
    drop_free_lanes(lines, 0);
    lines->lane_count = LARGER(lines->lane_count, kept_count);
    if (node == lines->trunk) {
        lines->trunk = NULL;
        return 0;
    }
    const size_t waiting = find_lane(lines, node, 0);
    return waiting < lines->lane_count ? waiting : find_lane(lines, NULL, kept_count);
}

static void enter_node(graph *lines, const void *node) {
    lines->own_lane = choose_lane(lines, node);
    lines->lane_count = LARGER(lines->lane_count, lines->own_lane + 1);
}

static void leave_node(graph *lines, const void *node, const void *parent) {
    for (size_t lane = 0; lane < lines->lane_count; lane++) {
        lines->lanes[lane] = lines->lanes[lane] == node ? NULL : lines->lanes[lane];
    }
    lines->lanes[lines->own_lane] = parent;
    drop_free_lanes(lines, lines->own_lane + 1);
}

void pass_node(graph *lines, const void *node, const void *parent) {
    enter_node(lines, node);
    leave_node(lines, node, parent);
    lines->padded_count = SMALLER(LARGER(lines->padded_count, lines->lane_count), MOST_LANES_PADDED);
}

size_t draw_node(graph *lines, const void *node, const void *parent, bool is_head) {
    enter_node(lines, node);
    if (find_lane(lines, node, lines->own_lane + 1) < lines->lane_count) {
        draw_join(lines, node);
    }
    leave_node(lines, node, parent);
    draw_lanes(lines, drawn(stdout, is_head ? "●" : "○", "*"));
    return 2 * LARGER(lines->lane_count, lines->padded_count);
}

void draw_lanes(const graph *lines, const char *mark) {
    for (size_t lane = 0; lane < LARGER(lines->lane_count, lines->padded_count); lane++) {
        if (mark && lane == lines->own_lane) {
            draw_piece(lane, mark, mark);
        } else {
            draw_lane(lines, lane);
        }
        print(" ");
    }
}
