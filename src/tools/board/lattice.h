/* A connected set of corners, each at its place in a grid. It is grown from one saddle: the corners so far
 * predict the next, which is then sought in the image at the scale that suits it. */
#ifndef RP_TOOLS_BOARD_LATTICE_H
#define RP_TOOLS_BOARD_LATTICE_H

#include "tools/board/board.h"
#include "tools/board/corner.h"
#include "tools/board/saddles.h"

/* The first corner is in the middle, and the largest board fits on any side of it. */
enum { RP_LATTICE_SIDE = 2 * RP_MAX_TARGET_SQUARES + 16 };

typedef struct rp_node {
    rp_grid_place place;
    rp_vector at;
    double contrast, mismatch; /* as in rp_corner */
} rp_node;

/* x and y turn the same way as the image's. A square has the place of its corner with the least x and y. */
typedef struct rp_lattice {
    const rp_scales *scales;
    double clear, most_mismatch; /* of its corners; see rp_corner */
    int count;
    rp_grid_place first, last; /* the bounds of the nodes */
    double mismatch;           /* their mean */
    rp_node nodes[RP_LATTICE_SIDE * RP_LATTICE_SIDE];
    struct {
        int16_t node;   /* its index plus 1, or 0 */
        int8_t support; /* how many neighbours it had when it was last sought */
    } places[RP_LATTICE_SIDE][RP_LATTICE_SIDE];
} rp_lattice;

/* 1 for a light square, -1 for a dark one. */
static inline int rp_lattice_polarity(rp_grid_place square) {
    return (square.x + square.y) % 2 ? -1 : 1;
}

/* NULL if there is none. */
static inline const rp_node *rp_lattice_node(const rp_lattice *lattice, int x, int y) {
    int node = lattice->places[y][x].node;
    return node ? &lattice->nodes[node - 1] : NULL;
}

/* Replaces the lattice, which starts zeroed but for its first three fields, and marks the saddles that it
 * covers as used. False if the seed is no corner of a whole square. */
bool rp_lattice_grow(rp_lattice *lattice, const rp_saddles *saddles, const rp_saddle *seed);

/* The map around (x, y), which is at most a square outside the bounds. False if too few nodes are near. */
bool rp_lattice_patch(const rp_lattice *lattice, double x, double y, rp_patch *patch);

/* The node's exact position. False if something hides a part of it. */
bool rp_lattice_refine(const rp_lattice *lattice, const rp_node *node, rp_vector *at);

/* The bounds without the outer lines that have only a few stray nodes. */
rp_rect rp_lattice_core(const rp_lattice *lattice);
int rp_lattice_count_in(const rp_lattice *lattice, rp_rect places);

#endif
