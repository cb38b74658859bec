/* The lines that join snapshots to their parents, drawn row by row from the newest. A snapshot has one
 * parent, so lanes only ever join. */
#ifndef BERGY_CLI_GRAPH_H
#define BERGY_CLI_GRAPH_H

#include <stdbool.h>
#include <stddef.h>

/* A lane waits for a node, which is any pointer. The first lane is kept for `trunk` and its ancestors. */
typedef struct graph {
    const void **lanes; /* zeroed, with room for one more than there are nodes; NULL is a free one */
    size_t lane_count;
    const void *trunk;   /* may be NULL */
    size_t own_lane;     /* of the last node */
    size_t padded_count; /* of lanes, so that the text after them lines up */
} graph;

/* Moves on as draw_node does, without drawing, to learn how many lanes there will be. */
void pass_node(graph *lines, const void *node, const void *parent);

/* Draws a line that joins the lanes that wait for the node, if several do, and then the start of its own
 * line. `parent` may be NULL. Returns the columns taken. */
size_t draw_node(graph *lines, const void *node, const void *parent, bool is_head);

/* The start of a line between nodes, in as many columns. `mark`, unless NULL, stands under the last node. */
void draw_lanes(const graph *lines, const char *mark);

#endif
