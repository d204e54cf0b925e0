#include "geometry/align/pair.h"

#include <stdlib.h>

bool rp_edge_pair_in(const rp_align_view *view, rp_rect window, int margin, rp_edge_pair *edges) {
    rp_edge_view reference = {&view->pair->reference, rp_transform_scale_shift(1, 0, 0), view->level,
                              view->kind};
    rp_edge_view moving = {&view->pair->moving, view->to_moving, view->level, view->kind};
    if (!edges->reference.data)
        edges->reference = rp_edges_in(&reference, window);
    free(edges->moving.data);
    edges->moving = rp_edges_in(&moving, rp_rect_widen(window, margin));
    if (edges->reference.data && edges->moving.data)
        return true;
    rp_edge_pair_free(edges);
    atomic_store(&view->pair->out_of_memory, true);
    return false;
}

void rp_edge_pair_free(rp_edge_pair *edges) {
    free(edges->reference.data);
    free(edges->moving.data);
    *edges = (rp_edge_pair){0};
}

void *rp_align_allocate(rp_align_pair *pair, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        atomic_store(&pair->out_of_memory, true);
    return memory;
}

static rp_position corner_through(const rp_transform *map, rp_rect window, int corner) {
    return rp_transform_apply(map, window.x + (corner & 1 ? window.width : 0),
                              window.y + (corner & 2 ? window.height : 0));
}

static rp_transform level_to_moving(const rp_align_view *view, const rp_transform *to_moving) {
    return rp_transform_chain(rp_level_to_full(view->level), *to_moving);
}

rp_rect rp_align_overlap(const rp_align_view *view) {
    rp_transform to_level = rp_transform_inverse(level_to_moving(view, &view->to_moving));
    return rp_covered_part(&view->pair->reference.levels[view->level], &view->pair->moving.levels[0],
                           &to_level);
}

rp_rect rp_rect_cell(rp_rect whole, int across, int down, int64_t index) {
    int64_t column = index % across, row = index / across;
    int left = (int)(column * whole.width / across), right = (int)((column + 1) * whole.width / across);
    int top = (int)(row * whole.height / down), bottom = (int)((row + 1) * whole.height / down);
    return (rp_rect){whole.x + left, whole.y + top, right - left, bottom - top};
}

double rp_align_distance(const rp_align_view *view, const rp_transform *other) {
    rp_transform there_and_back = rp_transform_chain(
        level_to_moving(view, other), rp_transform_inverse(level_to_moving(view, &view->to_moving)));
    rp_transform identity = rp_transform_scale_shift(1, 0, 0);
    rp_rect overlap = rp_align_overlap(view);
    double distance = 0;
    for (int corner = 0; corner < 4; corner++) {
        rp_position from = corner_through(&identity, overlap, corner);
        rp_position to = corner_through(&there_and_back, overlap, corner);
        distance = fmax(distance, hypot(to.x - from.x, to.y - from.y));
    }
    return distance;
}
