#include "tools/board/corner.h"

#include "tools/board/least_squares.h"

/* In squares: how far along its edges a corner is looked at. Some boards' outer squares are cut short. */
static const double ROUGH_LENGTH = 0.45, EXACT_LENGTH = 0.6;
/* In pixels: the narrowest square that can be seen, and the least band that a scale must leave beside an
 * edge. */
static const double MIN_WIDTH = 3.5, MIN_BAND = 2.2;

/* Samples along an edge and to each side of it. */
enum { ROUGH_ALONG = 5, MAX_ALONG = 20, MAX_ASIDE = 4, MAX_PAIRS = 2 * MAX_ALONG * (2 * MAX_ASIDE + 1) };

/* Pairs of points, at `middle` plus and minus `reach` from the corner, that are opposite on the board. They
 * lie along the corner's edges, as only edges tell where it is. */
typedef struct window {
    const rp_scale *scale;
    int count;
    struct {
        rp_vector middle, reach;
        double weight;
    } pairs[MAX_PAIRS];
} window;

/* Along the edge u, for `length` squares, in no more than `most` steps. */
static void add_edge(window *w, const rp_patch *patch, double clear, double length, int most) {
    double pixel = w->scale->pixel, height = rp_patch_height(patch);
    int along = (int)fmin(fmax(length * rp_length(patch->u) / pixel, 2), most);
    int aside = (int)fmin(fmax(clear * height / pixel + 0.5, 1), MAX_ASIDE);
    for (int i = 0; i < along; i++) {
        double part = (i + 0.5) / along, s = part * length;
        for (int j = -aside; j <= aside; j++) {
            double t = j * pixel / height, side = j / (aside + 1.0);
            w->pairs[w->count].middle = rp_patch_bend(patch, s, t);
            w->pairs[w->count].reach = s * patch->u + t * patch->v;
            w->pairs[w->count++].weight = (1 - part * part) * (1 - side * side);
        }
    }
}

static void open_window(window *w, const rp_scale *scale, const rp_corner *corner, double length, int most) {
    rp_patch transposed = rp_patch_transpose(&corner->patch);
    w->scale = scale;
    w->count = 0;
    add_edge(w, &corner->patch, corner->clear, length, most);
    add_edge(w, &transposed, corner->clear, length, most);
}

typedef struct step {
    rp_vector move;  /* NaN if the window has no corner */
    double mismatch; /* the RMS difference of opposite samples, before the move */
} step;

/* One Gauss-Newton step. Given the corner's contrast, it also allows for a slope in the lighting, and gives
 * less weight to pairs that a glint, a finger or a hot pixel has spoilt. */
static step take_step(const window *w, rp_vector at, double contrast) {
    rp_least_squares problem = {0};
    double squares = 0, weights = 0, tolerance = 0.15 * contrast;
    for (int i = 0; i < w->count; i++) {
        rp_vector middle = at + w->pairs[i].middle, reach = w->pairs[i].reach, one, other;
        double difference = rp_scale_sample_smooth(w->scale, middle + reach, &one) -
                            rp_scale_sample_smooth(w->scale, middle - reach, &other);
        if (isnan(difference))
            continue;
        double weight = w->pairs[i].weight;
        squares += weight * difference * difference;
        weights += weight;
        if (contrast > 0)
            weight /= 1 + difference * difference / (tolerance * tolerance);
        double terms[] = {creal(other - one), cimag(other - one), creal(reach), cimag(reach)};
        rp_least_squares_add(&problem, RP_COUNT(terms), terms, difference, weight);
    }
    /* Under much blur, a slope looks like a move, so it is damped. */
    problem.normal[2][2] *= 1.02;
    problem.normal[3][3] *= 1.02;
    if (!rp_least_squares_solve(&problem, contrast > 0 ? 4 : 2))
        return (step){NAN, NAN};
    return (step){CMPLX(creal(problem.unknowns[0]), creal(problem.unknowns[1])), sqrt(squares / weights)};
}

/* Steps to within `precision`, and gives the mismatch; NaN if the corner strays beyond `range`. */
static double settle(const window *w, rp_vector *at, double contrast, double precision, double range) {
    rp_vector start = *at;
    step last;
    int steps = 0;
    do {
        last = take_step(w, *at, contrast);
        *at += last.move;
        if (!(rp_length(*at - start) < range))
            return NAN;
    } while (rp_length(last.move) > precision && ++steps < 10);
    return last.mismatch;
}

/* The rise in brightness across the edge that leaves along `way` times u, between points `aside` pixels to
 * either side. It is positive if the square between u and v is light. */
static double edge_step(const rp_scale *scale, const rp_patch *patch, int way, double aside) {
    double t = aside / rp_patch_height(patch), sum = 0;
    int count = 0;
    for (int i = 0; i < 4; i++) {
        double s = way * (0.15 + 0.08 * i);
        float rise = rp_scale_sample(scale, rp_patch_apply(patch, s, t)) -
                     rp_scale_sample(scale, rp_patch_apply(patch, s, -t));
        if (!isnan(rise)) {
            sum += way * rise;
            count++;
        }
    }
    return count ? sum / count : 0;
}

/* The mean step of the four edges; 0 unless all of them are there. */
static double contrast_of(const rp_scale *scale, const rp_corner *corner, double aside) {
    const rp_patch patches[] = {corner->patch, rp_patch_transpose(&corner->patch)};
    double least = INFINITY, sum = 0;
    for (int edge = 0; edge < 4; edge++) {
        double rise = corner->polarity * edge_step(scale, &patches[edge / 2], edge % 2 ? -1 : 1, aside);
        least = fmin(least, rise);
        sum += rise;
    }
    return least > 0.4 * sum / 4 ? sum / 4 : 0;
}

/* Stripes along the squares' diagonals pass the other tests, but their slopes along u and v go together. */
static bool is_striped(const window *w, const rp_patch *patch) {
    double uu = 0, uv = 0, vv = 0;
    for (int i = 0; i < w->count; i++) {
        rp_vector gradient;
        rp_scale_sample_smooth(w->scale, patch->at + w->pairs[i].reach, &gradient);
        double u = rp_dot(gradient, patch->u), v = rp_dot(gradient, patch->v);
        uu += u * u;
        uv += u * v;
        vv += v * v;
    }
    return uv * uv > 0.6 * uu * vv;
}

/* The coarsest at which the plain band beside each edge is still a few pixels wide. */
static const rp_scale *rough_scale(const rp_scales *scales, const rp_corner *corner) {
    return rp_scales_pick(scales, corner->clear * rp_patch_width(&corner->patch) / MIN_BAND);
}

bool rp_corner_find(const rp_scales *scales, rp_corner *corner) {
    double width = rp_patch_width(&corner->patch);
    if (!(width > MIN_WIDTH))
        return false;
    const rp_scale *scale = rough_scale(scales, corner);
    window w;
    open_window(&w, scale, corner, ROUGH_LENGTH, ROUGH_ALONG);
    double mismatch = settle(&w, &corner->patch.at, 0, 0.05 * scale->pixel, 0.5 * width);
    if (isnan(mismatch))
        return false;
    corner->contrast = contrast_of(scale, corner, fmax(corner->clear * width / 2, 1));
    corner->mismatch = mismatch / corner->contrast;
    return corner->contrast > 0 && !is_striped(&w, &corner->patch);
}

/* The finest at which the edges are still sharp. A finer one would add noise and no detail. */
static const rp_scale *sharp_scale(const rp_scales *scales, const rp_corner *corner) {
    const rp_scale *scale = rough_scale(scales, corner);
    while (scale > scales->at && contrast_of(scale - 1, corner, scale[-1].pixel) > 0.5 * corner->contrast)
        scale--;
    return scale;
}

bool rp_corner_refine(const rp_scales *scales, rp_corner *corner) {
    const rp_scale *scale = sharp_scale(scales, corner);
    double width = rp_patch_width(&corner->patch);
    window w;
    open_window(&w, scale, corner, fmin(EXACT_LENGTH, MAX_ALONG * scale->pixel / width), MAX_ALONG);
    double mismatch = settle(&w, &corner->patch.at, corner->contrast, 0.003 * scale->pixel, 1 + 0.1 * width);
    return mismatch < 0.6 * corner->contrast;
}
