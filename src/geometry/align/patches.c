/* Each pair's shift is searched in steps of two pixels, and then refined as by Lucas and Kanade. */
#include "geometry/align/patches.h"

#include "geometry/align/edges.h"

#include <string.h>

enum {
    SIDE = RP_ALIGN_PATCH_SIDE,
    MARGIN = 8, /* around the window that is compared, for shifting it */
    WINDOW = SIDE - 2 * MARGIN,
    AREA = WINDOW * WINDOW,
    SEARCH = 4,
    MOST_MISFIT = 1, /* of the median patch, in pixels */
    LANES = 8,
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

static float dot(const float *a, const float *b) {
    float lanes[LANES] = {0}, sum = 0;
    for (int i = 0; i < AREA; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* Takes the mean off, and returns the length of what is left. */
static float centre(float *window) {
    float lanes[LANES] = {0}, mean = 0;
    for (int i = 0; i < AREA; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] += window[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        mean += lanes[lane] / AREA;
    for (int i = 0; i < AREA; i++)
        window[i] -= mean;
    return sqrtf(dot(window, window));
}

/* The shift must be less than MARGIN - 1. */
static void cut_window(const float *patch, rp_position shift, float *restrict window) {
    int left = (int)floor(shift.x), top = (int)floor(shift.y);
    float right = (float)(shift.x - left), down = (float)(shift.y - top);
    const float *upper = patch + (ptrdiff_t)(MARGIN + top) * SIDE + MARGIN + left;
    for (int y = 0; y < WINDOW; y++, upper += SIDE, window += WINDOW) {
        for (int x = 0; x < WINDOW; x++) {
            float above = upper[x] + right * (upper[x + 1] - upper[x]);
            float below = upper[x + SIDE] + right * (upper[x + SIDE + 1] - upper[x + SIDE]);
            window[x] = above + down * (below - above);
        }
    }
}

/* The reference's window and its derivatives, each without its mean. */
typedef struct target {
    float values[AREA], by_x[AREA], by_y[AREA];
    double length, xx, xy, yy;
} target;

static void prepare_target(const float *patch, target *made) {
    for (int i = 0; i < AREA; i++) {
        const float *at = patch + (ptrdiff_t)(MARGIN + i / WINDOW) * SIDE + MARGIN + i % WINDOW;
        made->values[i] = *at;
        made->by_x[i] = (at[1] - at[-1]) / 2;
        made->by_y[i] = (at[SIDE] - at[-SIDE]) / 2;
    }
    made->length = centre(made->values);
    double xx = pow(centre(made->by_x), 2), yy = pow(centre(made->by_y), 2);
    /* A straight edge says nothing of a shift along it. */
    made->xx = xx + 1e-3 * (xx + yy);
    made->yy = yy + 1e-3 * (xx + yy);
    made->xy = dot(made->by_x, made->by_y);
}

/* Leaves the window in `window`, and in `gain` what gives it the target's length. NaN if either is invalid.
 */
static double correlate(const target *wanted, const float *patch, rp_position shift, float *window,
                        double *gain) {
    cut_window(patch, shift, window);
    *gain = wanted->length / centre(window);
    return *gain * dot(wanted->values, window) / (wanted->length * wanted->length);
}

/* Returns the correlation. */
static double find_shift(const target *wanted, const float *patch, rp_position *shift) {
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
    double own_x = dot(wanted->by_x, wanted->values), own_y = dot(wanted->by_y, wanted->values);
    double determinant = wanted->xx * wanted->yy - wanted->xy * wanted->xy;
    for (int step = 0; step < 16 && fabs(shift->x) < MARGIN - 2 && fabs(shift->y) < MARGIN - 2; step++) {
        double correlation = correlate(wanted, patch, *shift, window, &gain);
        double x = own_x - gain * dot(wanted->by_x, window), y = own_y - gain * dot(wanted->by_y, window);
        rp_position move = {(wanted->yy * x - wanted->xy * y) / determinant,
                            (wanted->xx * y - wanted->xy * x) / determinant};
        *shift = (rp_position){shift->x + move.x, shift->y + move.y};
        if (hypot(move.x, move.y) < 0.005 * (1 + step))
            return correlation;
    }
    return 0;
}

static void take_edges(const float *patch, float *edges) {
    float inner[(SIDE - 2) * (SIDE - 2)];
    rp_sobel_magnitudes(&(rp_grey_plane){SIDE, SIDE, (float *)patch},
                        &(rp_grey_plane){SIDE - 2, SIDE - 2, inner});
    memset(edges, 0, sizeof(float[SIDE][SIDE]));
    for (ptrdiff_t y = 0; y < SIDE - 2; y++)
        memcpy(edges + (y + 1) * SIDE + 1, inner + y * (SIDE - 2), sizeof(float[SIDE - 2]));
}

/* Sets the match's weights from how well the windows agree. False if they do not. */
static bool match_pair(const float *reference, const float *moving, rp_position *shift,
                       rp_point_match *match) {
    const double least_correlation = 0.5, least_error = 0.03, samples_alike = 10;
    target wanted;
    prepare_target(reference, &wanted);
    double correlation = wanted.length > 0 ? find_shift(&wanted, moving, shift) : 0;
    double unexplained = fmax(1 - correlation, 0) * wanted.length * wanted.length;
    /* On a smooth slope two windows correlate well, but their derivatives are only noise. */
    if (!(correlation > least_correlation) || wanted.xx + wanted.yy < 1.3 * unexplained)
        return false;
    double noise = 2 * unexplained / AREA * samples_alike;
    double scale = noise / (wanted.xx * wanted.yy - wanted.xy * wanted.xy);
    double xx = scale * wanted.yy + least_error * least_error,
           yy = scale * wanted.xx + least_error * least_error;
    double xy = -scale * wanted.xy, determinant = xx * yy - xy * xy;
    *match = (rp_point_match){.xx = yy / determinant, .xy = -xy / determinant, .yy = xx / determinant};
    return true;
}

bool rp_refine_on_patches(const rp_patch_pairs *pairs, int least, rp_align_model model,
                          rp_transform *to_reference) {
    rp_point_match matches[RP_ALIGN_PATCHES];
    rp_transform coarse = rp_transform_inverse(*to_reference), refined = *to_reference;
    int count = 0;
    for (ptrdiff_t i = 0; i < RP_ALIGN_PATCHES; i++) {
        const float *reference = pairs->reference + i * SIDE * SIDE,
                    *moving = pairs->moving + i * SIDE * SIDE;
        float edges[2][SIDE * SIDE];
        if (pairs->by_edges) {
            take_edges(reference, edges[0]);
            take_edges(moving, edges[1]);
        }
        rp_position shift = {0, 0};
        if (!match_pair(pairs->by_edges ? edges[0] : reference, pairs->by_edges ? edges[1] : moving, &shift,
                        &matches[count]))
            continue;
        rp_position middle = {pairs->corners[i][0] + (SIDE - 1) / 2.0,
                              pairs->corners[i][1] + (SIDE - 1) / 2.0};
        matches[count].reference = middle;
        matches[count++].moving = rp_transform_apply(&coarse, middle.x + shift.x, middle.y + shift.y);
    }
    if (count < least || !(rp_fit_matches(matches, count, model, &refined) < MOST_MISFIT))
        return false;
    *to_reference = refined;
    return true;
}
