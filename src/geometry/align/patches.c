/* Each pair's shift is searched in steps of two pixels, and then refined as by Lucas and Kanade. */
#include "geometry/align/patches.h"

#include <string.h>
#include <sys/param.h>

enum {
    SIDE = RP_ALIGN_PATCH_SIDE,
    MARGIN = 8, /* around the window that is compared, for shifting it */
    WINDOW = SIDE - 2 * MARGIN,
    AREA = WINDOW * WINDOW,
    LEAST_WINDOW = 16, /* each window's side is a multiple of 8 */
    SEARCH = 4,
    MOST_MISFIT = 1, /* of the median patch, in pixels */
    LANES = 32,
};

/* The squared steps from a pixel of the overview to two of its neighbours, summed over a square. */
static float detail_in(const rp_image *overview, int left, int top, int side) {
    float sum = 0;
    for (int y = top; y < top + side && y + 1 < overview->layout.height; y++) {
        const float *row = rp_image_row(overview, y), *below = rp_image_row(overview, y + 1);
        for (int x = left; x < left + side && x + 1 < overview->layout.width; x++)
            sum += (row[x + 1] - row[x]) * (row[x + 1] - row[x]) + (below[x] - row[x]) * (below[x] - row[x]);
    }
    return sum;
}

void rp_place_patches(const rp_image *overview, int reduction, int width, int height, int corners[][2]) {
    const int across = width >= height ? 8 : 6, down = RP_ALIGN_PATCHES / across, step = WINDOW / 2;
    int room_x = width > SIDE ? width - SIDE : 0, room_y = height > SIDE ? height - SIDE : 0;
    for (int i = 0; i < RP_ALIGN_PATCHES; i++) {
        int left = i % across * room_x / across, top = i / across * room_y / down;
        float most = -1;
        corners[i][0] = left, corners[i][1] = top;
        for (int y = top; y <= top + room_y / down; y += step > reduction ? step : reduction) {
            for (int x = left; x <= left + room_x / across; x += step > reduction ? step : reduction) {
                float detail = detail_in(overview, (x + 2 * MARGIN) / reduction, (y + 2 * MARGIN) / reduction,
                                         (int)rp_divide_up(WINDOW - 2 * MARGIN, reduction));
                if (detail > most)
                    most = detail, corners[i][0] = x, corners[i][1] = y;
            }
        }
    }
}

RP_WIDER_VECTORS static float dot(const float *a, const float *b, int area) {
    float lanes[LANES] = {0}, sum = 0;
    for (const float *end = a + area; a < end; a += LANES, b += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += a[lane] * b[lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* Takes the mean off, and returns the length of what is left. */
RP_WIDER_VECTORS static float centre(float *window, int area) {
    float lanes[LANES] = {0}, sum = 0;
    for (const float *at = window; at < window + area; at += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += at[lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    for (int i = 0; i < area; i++)
        window[i] -= sum / (float)area;
    return sqrtf(dot(window, window, area));
}

/* The shift must be less than MARGIN - 1. */
RP_WIDER_VECTORS static void cut_window(const rp_grey_plane *patch, rp_position shift,
                                        float *restrict window) {
    const int left = (int)floor(shift.x), top = (int)floor(shift.y), side = patch->width - 2 * MARGIN;
    const float right = (float)(shift.x - left), down = (float)(shift.y - top);
    for (int y = 0; y < side; y++, window += side) {
        const float *upper = rp_grey_plane_row(patch, MARGIN + top + y) + MARGIN + left,
                    *lower = upper + patch->width;
        for (int x = 0; x < side; x++) {
            float above = upper[x] + right * (upper[x + 1] - upper[x]);
            float below = lower[x] + right * (lower[x + 1] - lower[x]);
            window[x] = above + down * (below - above);
        }
    }
}

/* The reference's window and its derivatives, each without its mean. */
typedef struct target {
    float values[AREA], by_x[AREA], by_y[AREA];
    int area;
    double length, own_x, own_y; /* those two are the derivatives' products with the values */
    double xx, xy, yy;
} target;

static void prepare_target(const rp_grey_plane *patch, target *made) {
    const int pitch = patch->width, side = pitch - 2 * MARGIN, area = made->area = side * side;
    for (int y = 0; y < side; y++) {
        const float *row = rp_grey_plane_row(patch, MARGIN + y) + MARGIN;
        for (int x = 0; x < side; x++) {
            made->values[y * side + x] = row[x];
            made->by_x[y * side + x] = (row[x + 1] - row[x - 1]) / 2;
            made->by_y[y * side + x] = (row[x + pitch] - row[x - pitch]) / 2;
        }
    }
    made->length = centre(made->values, area);
    double xx = pow(centre(made->by_x, area), 2), yy = pow(centre(made->by_y, area), 2);
    made->own_x = dot(made->by_x, made->values, area);
    made->own_y = dot(made->by_y, made->values, area);
    /* A straight edge says nothing of a shift along it. Nor does the rim of a star, where a shift looks like
     * a gain. */
    const double square = made->length * made->length;
    made->xx = xx - made->own_x * made->own_x / square + 1e-3 * (xx + yy);
    made->yy = yy - made->own_y * made->own_y / square + 1e-3 * (xx + yy);
    made->xy = dot(made->by_x, made->by_y, area) - made->own_x * made->own_y / square;
}

/* Leaves the window in `window`, and in `gain` what gives it the target's length. NaN if either is invalid.
 */
static double correlate(const target *wanted, const rp_grey_plane *patch, rp_position shift, float *window,
                        double *gain) {
    cut_window(patch, shift, window);
    *gain = wanted->length / centre(window, wanted->area);
    return *gain * dot(wanted->values, window, wanted->area) / (wanted->length * wanted->length);
}

/* Returns the correlation. */
static double find_shift(const target *wanted, const rp_grey_plane *patch, rp_position *shift) {
    const int area = wanted->area;
    float window[AREA];
    double best = 0, gain;
    *shift = (rp_position){0, 0};
    /* The coarse fit is mostly right to a pixel. */
    bool is_near = correlate(wanted, patch, *shift, window, &gain) > 0.9;
    for (int y = -SEARCH; !is_near && y <= SEARCH; y += 2) {
        for (int x = -SEARCH; x <= SEARCH; x += 2) {
            double correlation = correlate(wanted, patch, (rp_position){x, y}, window, &gain);
            if (correlation > best)
                best = correlation, *shift = (rp_position){x, y};
        }
    }
    double determinant = wanted->xx * wanted->yy - wanted->xy * wanted->xy;
    for (int step = 0; step < 16 && fabs(shift->x) < MARGIN - 2 && fabs(shift->y) < MARGIN - 2; step++) {
        double correlation = correlate(wanted, patch, *shift, window, &gain);
        double x = wanted->own_x - gain * dot(wanted->by_x, window, area),
               y = wanted->own_y - gain * dot(wanted->by_y, window, area);
        rp_position move = {(wanted->yy * x - wanted->xy * y) / determinant,
                            (wanted->xx * y - wanted->xy * x) / determinant};
        *shift = (rp_position){shift->x + move.x, shift->y + move.y};
        if (hypot(move.x, move.y) < 0.005 * (1 + step))
            return correlation;
    }
    return 0;
}

/* `room` holds as much as the patch. */
static void take_edges(rp_grey_plane *patch, float *room) {
    const int side = patch->width;
    float inner[(SIDE - 2) * (SIDE - 2)];
    const rp_grey_plane edges = {side - 2, side - 2, inner};
    rp_sobel_magnitudes(patch, &edges);
    patch->data = memset(room, 0, sizeof(float) * side * side);
    for (int y = 0; y < edges.height; y++)
        memcpy(rp_grey_plane_row(patch, y + 1) + 1, rp_grey_plane_row(&edges, y),
               sizeof(float) * edges.width);
}

/* Sets the match's weights from how well the windows agree. False if they do not. */
static bool match_pair(const rp_grey_plane *reference, const rp_grey_plane *moving, rp_position *shift,
                       rp_point_match *match) {
    const double least_correlation = 0.5, least_error = 0.03, samples_alike = 10;
    target wanted;
    prepare_target(reference, &wanted);
    double correlation = wanted.length > 0 ? find_shift(&wanted, moving, shift) : 0;
    double unexplained = fmax(1 - correlation, 0) * wanted.length * wanted.length;
    /* On a smooth slope two windows correlate well, but their derivatives are only noise. */
    if (!(correlation > least_correlation) || wanted.xx + wanted.yy < 1.3 * unexplained)
        return false;
    double noise = 2 * unexplained / wanted.area * samples_alike;
    double scale = noise / (wanted.xx * wanted.yy - wanted.xy * wanted.xy);
    double xx = scale * wanted.yy + least_error * least_error,
           yy = scale * wanted.xx + least_error * least_error;
    double xy = -scale * wanted.xy, determinant = xx * yy - xy * xy;
    *match = (rp_point_match){.xx = yy / determinant, .xy = -xy / determinant, .yy = xx / determinant};
    return true;
}

typedef struct matching {
    rp_transform to_moving; /* the coarse fit */
    bool by_edges;
    int count;
    rp_point_match matches[RP_MOST_MATCHES];
} matching;

static void add_pair(matching *all, double left, double top, rp_grey_plane reference, rp_grey_plane moving) {
    float edges[2][SIDE * SIDE];
    if (all->by_edges) {
        take_edges(&reference, edges[0]);
        take_edges(&moving, edges[1]);
    }
    rp_point_match *match = &all->matches[all->count];
    rp_position shift = {0, 0},
                middle = {left + (reference.width - 1) / 2.0, top + (reference.height - 1) / 2.0};
    if (!match_pair(&reference, &moving, &shift, match))
        return;
    match->reference = middle;
    match->moving = rp_transform_apply(&all->to_moving, middle.x + shift.x, middle.y + shift.y);
    all->count++;
}

static bool fit_pairs(const matching *all, int least, rp_align_model model, rp_transform *to_reference) {
    rp_transform refined = *to_reference;
    if (all->count < least || !(rp_fit_matches(all->matches, all->count, model, &refined) < MOST_MISFIT))
        return false;
    *to_reference = refined;
    return true;
}

bool rp_refine_on_patches(const rp_patch_pairs *pairs, int least, rp_align_model model,
                          rp_transform *to_reference) {
    matching all = {rp_transform_inverse(*to_reference), .by_edges = pairs->by_edges};
    for (ptrdiff_t i = 0; i < RP_ALIGN_PATCHES; i++)
        add_pair(&all, pairs->corners[i][0], pairs->corners[i][1],
                 (rp_grey_plane){SIDE, SIDE, (float *)pairs->reference + i * SIDE * SIDE},
                 (rp_grey_plane){SIDE, SIDE, (float *)pairs->moving + i * SIDE * SIDE});
    return fit_pairs(&all, least, model, to_reference);
}

static int refine_on_grid(const rp_grey_plane *reference, const rp_grey_plane *moving, bool by_edges,
                          rp_align_model model, rp_transform *to_reference) {
    /* A window at the very border could not shift. */
    const rp_rect area = rp_rect_widen(rp_covered_part(reference, moving, to_reference), -4);
    const int window = MIN(MAX(MIN(area.width, area.height) / 64 * 8, LEAST_WINDOW), WINDOW),
              side = window + 2 * MARGIN;
    if (area.width <= window || area.height <= window)
        return 0;
    const int across = (int)rp_divide_up(area.width, window), down = (int)rp_divide_up(area.height, window);
    matching all = {rp_transform_inverse(*to_reference), .by_edges = by_edges};
    float samples[2][SIDE * SIDE];
    const rp_grey_plane ours = {side, side, samples[0]}, theirs = {side, side, samples[1]};
    for (int i = 0; i < across * down && all.count < RP_MOST_MATCHES; i++) {
        const int left = area.x - MARGIN + i % across * (area.width - window) / (across - 1),
                  top = area.y - MARGIN + i / across * (area.height - window) / (down - 1);
        /* Both are sampled equally far between their pixels, so that they are blurred alike. */
        const rp_position at = rp_transform_apply(&all.to_moving, left + side / 2.0, top + side / 2.0),
                          offset = {(round(at.x) - at.x) / 2, (round(at.y) - at.y) / 2};
        const rp_transform to_ours = rp_transform_scale_shift(1, offset.x, offset.y),
                           to_theirs = rp_transform_chain(to_ours, all.to_moving);
        rp_sample_plane(reference, &to_ours, left, top, &ours);
        rp_sample_plane(moving, &to_theirs, left, top, &theirs);
        add_pair(&all, left + offset.x, top + offset.y, ours, theirs);
    }
    return fit_pairs(&all, 4, model, to_reference) ? all.count : 0;
}

int rp_refine_on_images(const rp_grey_plane *reference, const rp_grey_plane *moving, bool by_edges,
                        rp_align_model model, rp_transform *to_reference) {
    /* Twice, as a coarse fit that was bent has bent the patches too. */
    return refine_on_grid(reference, moving, by_edges, model, to_reference)
               ? refine_on_grid(reference, moving, by_edges, model, to_reference)
               : 0;
}
