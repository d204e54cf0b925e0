#include "tools/board/lattice.h"

#include "tools/board/least_squares.h"

#include <string.h>

enum {
    FIT_REACH = 3,          /* of the nodes that shape a patch */
    MARGIN = FIT_REACH + 3, /* of places that stay empty, so that nothing looks outside */
    QUADRATIC = 6,
    CUBIC = 10,
    MAX_NEAR = 32, /* saddles that are looked at around one place */
};

static void add_to_fit(rp_least_squares *problem, int term_count, double s, double t, rp_vector at) {
    double terms[] = {1, s, t, s * s, s * t, t * t, s * s * s, s * s * t, s * t * t, t * t * t};
    double far = 1 + s * s + t * t;
    rp_least_squares_add(problem, term_count, terms, at, 1 / (far * far * far));
}

/* `guess` is where (x, y) itself may be, or NULL. Cubic terms keep the others right at the lattice's rim, but
 * amplify noise beyond it. */
static bool fit_patch(const rp_lattice *lattice, double x, double y, const rp_vector *guess, int term_count,
                      rp_patch *patch) {
    rp_least_squares problem = {0};
    if (guess)
        add_to_fit(&problem, term_count, 0, 0, *guess);
    for (int row = (int)ceil(y) - FIT_REACH; row <= (int)y + FIT_REACH; row++) {
        for (int column = (int)ceil(x) - FIT_REACH; column <= (int)x + FIT_REACH; column++) {
            const rp_node *node = rp_lattice_node(lattice, column, row);
            if (node)
                add_to_fit(&problem, term_count, column - x, row - y, node->at);
        }
    }
    /* Higher terms that the nodes leave open become 0. */
    for (int i = 3; i < term_count; i++)
        problem.normal[i][i] += i < QUADRATIC ? 1e-5 : 1e-3;
    if (!rp_least_squares_solve(&problem, term_count))
        return false;
    const rp_vector *c = problem.unknowns;
    *patch = (rp_patch){c[0], c[1], c[2], c[3], c[4], c[5]};
    return rp_cross(patch->u, patch->v) > 0;
}

bool rp_lattice_patch(const rp_lattice *lattice, double x, double y, rp_patch *patch) {
    return fit_patch(lattice, x, y, NULL, CUBIC, patch);
}

static void add_node(rp_lattice *lattice, rp_grid_place place, const rp_corner *corner) {
    if (lattice->count == 0)
        lattice->first = lattice->last = place;
    rp_grid_place *first = &lattice->first, *last = &lattice->last;
    *first =
        (rp_grid_place){place.x < first->x ? place.x : first->x, place.y < first->y ? place.y : first->y};
    *last = (rp_grid_place){place.x > last->x ? place.x : last->x, place.y > last->y ? place.y : last->y};
    lattice->nodes[lattice->count++] = (rp_node){place, corner->patch.at, corner->contrast, corner->mismatch};
    lattice->mismatch += (corner->mismatch - lattice->mismatch) / lattice->count;
    lattice->places[place.y][place.x].node = (int16_t)lattice->count;
}

static void clear_lattice(rp_lattice *lattice) {
    for (int y = lattice->first.y - 1; lattice->count && y <= lattice->last.y + 1; y++)
        memset(lattice->places[y], 0, sizeof lattice->places[y]);
    lattice->count = 0;
}

/* Whether `at` is nearer to the patch's corner than to any other, by a good margin. */
static bool is_close(const rp_patch *patch, rp_vector at) {
    double limit = 0.4 * rp_cross(patch->u, patch->v);
    return fabs(rp_cross(at - patch->at, patch->u)) < limit &&
           fabs(rp_cross(at - patch->at, patch->v)) < limit;
}

/* Adds the corner that the patch predicts, if it is there with about the contrast of its neighbours.
 * Where the prediction is too poor to start from, the saddles near it are tried. */
static bool seek(rp_lattice *lattice, const rp_saddles *saddles, rp_grid_place place, const rp_patch *patch,
                 double contrast) {
    rp_saddle *near[MAX_NEAR];
    double radius = 0.4 * fmax(rp_length(patch->u), rp_length(patch->v));
    int count = rp_saddles_near(saddles, patch->at, radius, near, RP_COUNT(near));
    for (int i = -1; i < count; i++) {
        rp_corner corner = {.patch = *patch, .polarity = rp_lattice_polarity(place), .clear = lattice->clear};
        if (i >= 0) {
            if (!is_close(patch, near[i]->at) ||
                (lattice->count >= 3 &&
                 !fit_patch(lattice, place.x, place.y, &near[i]->at, CUBIC, &corner.patch)))
                continue;
            corner.patch.at = near[i]->at;
        }
        if (rp_corner_find(lattice->scales, &corner) && is_close(patch, corner.patch.at) &&
            corner.contrast > 0.2 * contrast && corner.mismatch < lattice->most_mismatch) {
            add_node(lattice, place, &corner);
            return true;
        }
    }
    return false;
}

/* Seeks an empty place if it has gained neighbours since the last try. */
static bool extend(rp_lattice *lattice, const rp_saddles *saddles, rp_grid_place place) {
    if (place.x < MARGIN || place.y < MARGIN || place.x >= RP_LATTICE_SIDE - MARGIN ||
        place.y >= RP_LATTICE_SIDE - MARGIN || rp_lattice_node(lattice, place.x, place.y))
        return false;
    int support = 0;
    double contrast = 0;
    for (int i = 0; i < 9; i++) {
        const rp_node *node = rp_lattice_node(lattice, place.x + i % 3 - 1, place.y + i / 3 - 1);
        support += node != NULL;
        contrast += node ? node->contrast : 0;
    }
    if (support < 2 || support <= lattice->places[place.y][place.x].support)
        return false;
    lattice->places[place.y][place.x].support = (int8_t)support;
    rp_patch patch;
    return fit_patch(lattice, place.x, place.y, NULL, QUADRATIC, &patch) &&
           seek(lattice, saddles, place, &patch, contrast / support);
}

/* Finds the four corners of a square that has the seed for one. */
static bool plant(rp_lattice *lattice, const rp_saddles *saddles, const rp_saddle *seed) {
    const rp_saddle *one = rp_saddles_neighbour(saddles, seed, 1);
    const rp_saddle *other = one ? rp_saddles_neighbour(saddles, seed, -1) : NULL;
    if (!other)
        return false;
    rp_vector u = one->at - seed->at, v = other->at - seed->at;
    bool is_dark = rp_cross(u, v) < 0;
    rp_patch square = {.at = seed->at, .u = is_dark ? v : u, .v = is_dark ? u : v};
    for (int i = 0; i < 4; i++) {
        int x = i % 2, y = i / 2;
        rp_grid_place place = {RP_LATTICE_SIDE / 2 + is_dark + x, RP_LATTICE_SIDE / 2 + y};
        rp_patch patch = square;
        patch.at = rp_patch_apply(&square, x, y);
        if (!seek(lattice, saddles, place, &patch, i ? lattice->nodes[0].contrast : 0))
            return false;
    }
    return true;
}

bool rp_lattice_grow(rp_lattice *lattice, const rp_saddles *saddles, const rp_saddle *seed) {
    clear_lattice(lattice);
    if (!plant(lattice, saddles, seed))
        return false;
    for (int i = 0; i < lattice->count; i++) {
        rp_grid_place place = lattice->nodes[i].place;
        for (int j = 0; j < 9; j++)
            extend(lattice, saddles, (rp_grid_place){place.x + j % 3 - 1, place.y + j / 3 - 1});
        rp_saddle *covered[MAX_NEAR];
        int count =
            rp_saddles_near(saddles, lattice->nodes[i].at, 2 * saddles->scale->pixel, covered, MAX_NEAR);
        while (count--)
            covered[count]->is_used = true;
    }
    return true;
}

bool rp_lattice_refine(const rp_lattice *lattice, const rp_node *node, rp_vector *at) {
    rp_corner corner = {
        .polarity = rp_lattice_polarity(node->place), .clear = lattice->clear, .contrast = node->contrast};
    if (!rp_lattice_patch(lattice, node->place.x, node->place.y, &corner.patch) ||
        !(rp_patch_width(&corner.patch) > 2))
        return false;
    corner.patch.at = node->at;
    bool is_whole = rp_corner_refine(lattice->scales, &corner);
    *at = corner.patch.at;
    return is_whole;
}

static int count_nodes(const rp_lattice *lattice, rp_rect places, double limit) {
    int count = 0;
    for (int y = places.y; y < places.y + places.height; y++) {
        for (int x = places.x; x < places.x + places.width; x++) {
            const rp_node *node = rp_lattice_node(lattice, x, y);
            count += node && node->mismatch < limit;
        }
    }
    return count;
}

int rp_lattice_count_in(const rp_lattice *lattice, rp_rect places) {
    return count_nodes(lattice, places, INFINITY);
}

/* Beyond a thin margin, the background can complete a corner, though a poor one. */
static bool is_stray(const rp_lattice *lattice, rp_rect line) {
    int length = line.width * line.height;
    return rp_lattice_count_in(lattice, line) < length &&
           4 * count_nodes(lattice, line, 0.05 + 1.5 * lattice->mismatch) <= length;
}

rp_rect rp_lattice_core(const rp_lattice *lattice) {
    rp_grid_place first = lattice->first, last = lattice->last;
    for (;;) {
        int width = last.x - first.x + 1, height = last.y - first.y + 1;
        if (width > 1 && is_stray(lattice, (rp_rect){first.x, first.y, 1, height}))
            first.x++;
        else if (width > 1 && is_stray(lattice, (rp_rect){last.x, first.y, 1, height}))
            last.x--;
        else if (height > 1 && is_stray(lattice, (rp_rect){first.x, first.y, width, 1}))
            first.y++;
        else if (height > 1 && is_stray(lattice, (rp_rect){first.x, last.y, width, 1}))
            last.y--;
        else
            return (rp_rect){first.x, first.y, width, height};
    }
}
