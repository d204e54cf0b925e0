#include "geometry/align/edges.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_RADIUS = 8, SURROUNDINGS = 3, AT_ONCE = 32 };

static rp_grey_plane new_plane(int width, int height) {
    size_t count = (size_t)width * height;
    return (rp_grey_plane){width, height, reallocarray(NULL, count > 0 ? count : 1, sizeof(float))};
}

/* The mean of the valid samples in a square, or NaN with fewer than `needed`. */
static float mean_of_valid(const rp_image *image, int left, int top, int side, int needed) {
    float sum = 0;
    int count = 0;
    for (int y = top < 0 ? 0 : top; y < top + side && y < image->layout.height; y++) {
        const float *row = rp_image_row(image, y);
        for (int x = left < 0 ? 0 : left; x < left + side && x < image->layout.width; x++) {
            if (isfinite(row[x])) {
                sum += row[x];
                count++;
            }
        }
    }
    return count < needed ? NAN : sum / (float)count;
}

/* Fills single invalid pixels, which the blur would otherwise spread. */
static void copy_filling_pinholes(const rp_image *image, const rp_grey_plane *copy) {
    for (int y = 0; y < copy->height; y++) {
        const float *row = rp_image_row(image, y);
        float *to = rp_grey_plane_row(copy, y);
        int invalid = 0;
        for (int x = 0; x < copy->width; x++)
            invalid += !isfinite(to[x] = row[x]);
        for (int x = 0; invalid && x < copy->width; x++)
            to[x] = isfinite(row[x]) ? row[x] : mean_of_valid(image, x - 1, y - 1, 3, 4);
    }
}

static rp_image as_image(const rp_grey_plane *plane) {
    return (rp_image){
        {.width = plane->width, .height = plane->height}, plane->width * sizeof(float), plane->data};
}

RP_WIDER_VECTORS static void halve(const rp_grey_plane *fine, const rp_grey_plane *coarse) {
    rp_image image = as_image(fine);
    for (int y = 0; y < coarse->height; y++) {
        const float *upper = rp_grey_plane_row(fine, 2 * y), *lower = upper + fine->width;
        float *restrict row = rp_grey_plane_row(coarse, y);
        int invalid = 0;
        for (int x = 0; x < coarse->width; x++, upper += 2, lower += 2)
            invalid += !isfinite(row[x] = (upper[0] + upper[1] + lower[0] + lower[1]) / 4);
        for (int x = 0; invalid && x < coarse->width; x++)
            row[x] = isfinite(row[x]) ? row[x] : mean_of_valid(&image, 2 * x, 2 * y, 2, 1);
    }
}

RP_WIDER_VECTORS static bool is_all_valid(const rp_grey_plane *plane) {
    int invalid = 0;
    for (size_t i = 0; i < (size_t)plane->width * plane->height; i++)
        invalid |= !isfinite(plane->data[i]);
    return !invalid;
}

bool rp_pyramid_build(rp_pyramid *pyramid, const rp_image *image) {
    /* A copy would cost a quick fit more in page faults than in work. */
    pyramid->levels[0] = (rp_grey_plane){image->layout.width, image->layout.height, image->data};
    pyramid->borrows_image =
        image->pitch == image->layout.width * sizeof(float) && is_all_valid(pyramid->levels);
    for (int level = pyramid->borrows_image; level < RP_PYRAMID_LEVELS; level++) {
        rp_grey_plane *plane = &pyramid->levels[level];
        *plane = new_plane(image->layout.width >> level, image->layout.height >> level);
        if (!plane->data)
            return false;
        if (level == 0)
            copy_filling_pinholes(image, plane);
        else
            halve(plane - 1, plane);
    }
    return true;
}

void rp_pyramid_free(rp_pyramid *pyramid) {
    for (int level = pyramid->borrows_image; level < RP_PYRAMID_LEVELS; level++)
        free(pyramid->levels[level].data);
}

rp_transform rp_level_to_full(int level) {
    double size = 1 << level;
    return rp_transform_scale_shift(size, (size - 1) / 2, (size - 1) / 2);
}

rp_rect rp_covered_part(const rp_grey_plane *plane, const rp_grey_plane *other,
                        const rp_transform *to_plane) {
    rp_position low = {plane->width, plane->height}, high = {0, 0};
    for (int corner = 0; corner < 4; corner++) {
        rp_position at =
            rp_transform_apply(to_plane, corner & 1 ? other->width : 0, corner & 2 ? other->height : 0);
        low = (rp_position){fmax(fmin(low.x, at.x), 0), fmax(fmin(low.y, at.y), 0)};
        high = (rp_position){fmin(fmax(high.x, at.x), plane->width), fmin(fmax(high.y, at.y), plane->height)};
    }
    return (rp_rect){(int)low.x, (int)low.y, (int)fmax(high.x - low.x, 0), (int)fmax(high.y - low.y, 0)};
}

static void copy_row(const rp_grey_plane *plane, int x, int y, int count, float *row) {
    const int first = MAX(x, 0), end = MIN(x + count, plane->width);
    for (int i = 0; i < count; i++)
        row[i] = NAN;
    if (y >= 0 && y < plane->height && first < end)
        memcpy(row + (first - x), rp_grey_plane_row(plane, y) + first, (end - first) * sizeof *row);
}

/* NaN gives 0. */
static inline double held_to(double position, double last) {
    position = position > 0 ? position : 0;
    return position < last ? position : last;
}

/* Up to AT_ONCE pixels from x, y on, as for a map that is nearly a shift. False unless they lie in a row of
 * the plane, each in the next column. */
RP_WIDER_VECTORS static bool sample_along_row(const rp_grey_plane *plane, const rp_transform *to_plane, int x,
                                              int y, int count, float *restrict row) {
    const double *m = to_plane->at, w = m[6] * x + m[7] * y + m[8];
    const rp_position first = rp_transform_apply(to_plane, x, y);
    if (!(first.x >= 0 && first.y >= 0 && first.x + count < plane->width && first.y + 1 < plane->height))
        return false;
    /* Offsets from the first pixel are small, so floats hold them well. */
    const float right = (float)(first.x - (int)first.x), low = (float)(first.y - (int)first.y),
                tilt = (float)(m[6] / w), per_x = (float)((m[0] - m[6] * first.x) / w),
                per_y = (float)((m[3] - m[6] * first.y) / w);
    const float *upper = rp_grey_plane_row(plane, (int)first.y) + (int)first.x, *lower = upper + plane->width;
    int strays = 0;
    for (int i = 0; i < count; i++) {
        const float steps = (float)i / (1 + tilt * (float)i), across = right + (per_x * steps - (float)i),
                    down = low + per_y * steps;
        strays |= !(fabsf(across - 0.5f) <= 0.5f) | !(fabsf(down - 0.5f) <= 0.5f);
        const float above = upper[i] + across * (upper[i + 1] - upper[i]);
        const float below = lower[i] + across * (lower[i + 1] - lower[i]);
        row[i] = above + down * (below - above);
    }
    return !strays;
}

/* The same for any map. Each loop but the second is vectorised. */
RP_WIDER_VECTORS static void sample_bilinear(const rp_grey_plane *plane, const rp_transform *to_plane, int x,
                                             int y, int count, float *restrict row) {
    const rp_transform map = *to_plane;
    const double right = plane->width - 2, bottom = plane->height - 2;
    int columns[AT_ONCE], rows[AT_ONCE];
    float across[AT_ONCE], down[AT_ONCE], upper[AT_ONCE][2], lower[AT_ONCE][2];
    for (int i = 0; i < count; i++) {
        rp_position at = rp_transform_apply(&map, x + i, y);
        columns[i] = (int)held_to(at.x, right), rows[i] = (int)held_to(at.y, bottom);
        across[i] = (float)(at.x - columns[i]), down[i] = (float)(at.y - rows[i]);
    }
    for (int i = 0; i < count; i++) {
        const float *first = rp_grey_plane_row(plane, rows[i]) + columns[i];
        memcpy(upper[i], first, sizeof upper[i]);
        memcpy(lower[i], first + plane->width, sizeof lower[i]);
    }
    for (int i = 0; i < count; i++) {
        const float above = upper[i][0] + across[i] * (upper[i][1] - upper[i][0]);
        const float below = lower[i][0] + across[i] * (lower[i][1] - lower[i][0]);
        const float outside = MAX(fabsf(across[i] - 0.5f), fabsf(down[i] - 0.5f)) > 0.5f ? NAN : 0;
        row[i] = above + down[i] * (below - above) + outside;
    }
}

void rp_sample_plane(const rp_grey_plane *plane, const rp_transform *to_plane, int left, int top,
                     const rp_grey_plane *into) {
    const rp_transform identity = {RP_MATRIX_IDENTITY};
    bool is_unmoved = true;
    for (int i = 0; i < 9; i++)
        is_unmoved &= to_plane->at[i] == identity.at[i];
    const bool interpolates = !is_unmoved && plane->width > 1 && plane->height > 1;
    const bool follows_rows = fabs(to_plane->at[0] - 1) + fabs(to_plane->at[3]) < 0.5 / AT_ONCE;
    for (int y = 0; y < into->height; y++) {
        float *row = rp_grey_plane_row(into, y);
        if (!interpolates)
            copy_row(plane, left, is_unmoved ? top + y : -1, into->width, row);
        for (int x = 0; interpolates && x < into->width; x += AT_ONCE) {
            int count = MIN(into->width - x, AT_ONCE);
            if (!follows_rows || !sample_along_row(plane, to_plane, left + x, top + y, count, row + x))
                sample_bilinear(plane, to_plane, left + x, top + y, count, row + x);
        }
    }
}

/* The level whose pixels are nearest in size to the view's, so that a finer camera does not alias. */
static int source_level(const rp_edge_view *view) {
    const rp_transform *m = &view->to_image;
    double area = fabs(m->at[0] * m->at[4] - m->at[1] * m->at[3]) / (m->at[8] * m->at[8]);
    return (int)fmin(fmax(view->level + round(log2(area) / 2), 0), RP_PYRAMID_LEVELS - 1);
}

static void warp(const rp_edge_view *view, int left, int top, const rp_grey_plane *into) {
    int level = source_level(view);
    rp_transform to_source =
        rp_transform_chain(rp_transform_chain(rp_level_to_full(view->level), view->to_image),
                           rp_transform_inverse(rp_level_to_full(level)));
    rp_sample_plane(&view->pyramid->levels[level], &to_source, left, top, into);
}

/* Short for sigma 1, since coarse levels have few pixels to lose at the border. */
static int blur_radius(int sigma) {
    return sigma == 1 ? 2 : MAX_RADIUS;
}

/* Along the axis whose samples lie `stride` apart. `to` starts `radius` samples further in than `from`. */
RP_WIDER_VECTORS static void blur_along(const rp_grey_plane *from, const rp_grey_plane *to, size_t stride,
                                        int sigma) {
    int radius = blur_radius(sigma);
    float weights[MAX_RADIUS + 1] = {0};
    for (int i = 0; i <= radius; i++)
        weights[i] = expf((float)(-i * i) / (float)(2 * sigma * sigma)) / (2.5066283f * (float)sigma);
    for (int y = 0; y < to->height; y++) {
        const float *centre = rp_grey_plane_row(from, y) + radius * stride;
        float *restrict row = rp_grey_plane_row(to, y);
        for (int x = 0; x < to->width; x++)
            row[x] = weights[0] * centre[x];
        for (int i = 1; i <= radius; i++) {
            const float *before = centre - i * stride, *after = centre + i * stride;
            for (int x = 0; x < to->width; x++)
                row[x] += weights[i] * (before[x] + after[x]);
        }
    }
}

/* In place; the plane loses the radius on each side. */
static bool blur(rp_grey_plane *plane, int sigma) {
    rp_grey_plane rows = new_plane(plane->width - 2 * blur_radius(sigma), plane->height);
    if (!rows.data)
        return false;
    blur_along(plane, &rows, 1, sigma);
    *plane = (rp_grey_plane){rows.width, rows.height - 2 * blur_radius(sigma), plane->data};
    blur_along(&rows, plane, rows.width, sigma);
    free(rows.data);
    return true;
}

RP_WIDER_VECTORS static void sobel(const rp_grey_plane *from, const rp_grey_plane *to) {
    for (int y = 0; y < to->height; y++) {
        const float *a = rp_grey_plane_row(from, y), *b = a + from->width, *c = b + from->width;
        for (int x = 0; x < to->width; x++) {
            float across = (a[x + 2] - a[x]) + 2 * (b[x + 2] - b[x]) + (c[x + 2] - c[x]);
            float down = (c[x] - a[x]) + 2 * (c[x + 1] - a[x + 1]) + (c[x + 2] - a[x + 2]);
            rp_grey_plane_row(to, y)[x] = sqrtf(across * across + down * down);
        }
    }
}

void rp_sobel_magnitudes(const rp_grey_plane *from, const rp_grey_plane *to) {
    sobel(from, to);
}

static rp_grey_plane edge_strength(const rp_edge_view *view, rp_rect window) {
    int sigma = view->kind == RP_EDGES_SMOOTH ? 2 : 1;
    window = rp_rect_widen(window, blur_radius(sigma) + 1);
    rp_grey_plane warped = new_plane(window.width, window.height), edges = {0};
    if (warped.data)
        warp(view, window.x, window.y, &warped);
    if (warped.data && blur(&warped, sigma))
        edges = new_plane(warped.width - 2, warped.height - 2);
    if (edges.data)
        rp_sobel_magnitudes(&warped, &edges);
    free(warped.data);
    return edges;
}

/* Takes the mean of the valid samples around each one off it; first down the columns, then along the row. */
RP_WIDER_VECTORS static bool subtract_surroundings(const rp_grey_plane *from, const rp_grey_plane *to) {
    rp_grey_plane columns = new_plane(from->width, 2);
    for (int y = 0; columns.data && y < to->height; y++) {
        float *restrict sums = columns.data, *restrict counts = sums + from->width;
        memset(sums, 0, sizeof(float[2]) * from->width);
        for (int i = 0; i <= 2 * SURROUNDINGS; i++) {
            const float *row = rp_grey_plane_row(from, y + i);
            for (int x = 0; x < from->width; x++) {
                sums[x] += isnan(row[x]) ? 0 : row[x];
                counts[x] += isnan(row[x]) ? 0.0f : 1.0f;
            }
        }
        for (int x = 0; x < to->width; x++) {
            float sum = 0, count = 0;
            for (int i = 0; i <= 2 * SURROUNDINGS; i++)
                sum += sums[x + i], count += counts[x + i];
            rp_grey_plane_row(to, y)[x] =
                rp_grey_plane_row(from, y + SURROUNDINGS)[x + SURROUNDINGS] - sum / count;
        }
    }
    bool has_memory = columns.data;
    free(columns.data);
    return has_memory;
}

static rp_grey_plane edge_density(const rp_edge_view *view, rp_rect window) {
    rp_rect wide = rp_rect_widen(window, blur_radius(1) + SURROUNDINGS);
    rp_edge_view finer = {view->pyramid, view->to_image, view->level - 1, RP_EDGES_SHARP};
    rp_grey_plane edges =
        edge_strength(&finer, (rp_rect){2 * wide.x, 2 * wide.y, 2 * wide.width, 2 * wide.height});
    rp_grey_plane halved = new_plane(wide.width, wide.height), density = {0};
    if (edges.data && halved.data) {
        /* Square roots, so that a few glints do not outweigh the scene. */
        for (size_t i = 0; i < (size_t)edges.width * edges.height; i++)
            edges.data[i] = sqrtf(edges.data[i]);
        halve(&edges, &halved);
        if (blur(&halved, 1))
            density = new_plane(window.width, window.height);
    }
    if (density.data && !subtract_surroundings(&halved, &density)) {
        free(density.data);
        density.data = NULL;
    }
    free(edges.data);
    free(halved.data);
    return density;
}

rp_grey_plane rp_edges_in(const rp_edge_view *view, rp_rect window) {
    return view->kind == RP_EDGES_DENSITY ? edge_density(view, window) : edge_strength(view, window);
}

enum { LANES = 4 };
typedef float lanes __attribute__((vector_size(sizeof(float[LANES]))));
typedef int lane_mask __attribute__((vector_size(sizeof(lanes))));

/* Those beyond `count` are invalid. */
static lanes load_lanes(const float *from, int count) {
    lanes loaded;
    if (count < LANES)
        return (lanes){from[0], count > 1 ? from[1] : NAN, count > 2 ? from[2] : NAN, NAN};
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

static double sum_of(lanes all) {
    return (all[0] + all[1]) + (all[2] + all[3]);
}

/* In floats, which are exact enough for a row or a few short ones. */
static rp_moments moments_of_rows(const rp_grey_plane *a, const rp_grey_plane *b, rp_rect part, int shift_x,
                                  int shift_y, int row_step) {
    lanes sum_a = {0}, sum_b = {0}, aa = {0}, bb = {0}, ab = {0};
    lane_mask count = {0};
    for (int y = part.y; y < part.y + part.height; y += row_step) {
        const float *ours = rp_grey_plane_row(a, y) + part.x,
                    *theirs = rp_grey_plane_row(b, y + shift_y) + part.x + shift_x;
        for (int x = 0; x < part.width; x += LANES) {
            lanes u = load_lanes(ours + x, part.width - x), v = load_lanes(theirs + x, part.width - x);
            const lane_mask are_valid = u + v <= INFINITY;
            u = (lanes)((lane_mask)u & are_valid), v = (lanes)((lane_mask)v & are_valid);
            count -= are_valid;
            sum_a += u, sum_b += v, aa += u * u, bb += v * v, ab += u * v;
        }
    }
    return (rp_moments){sum_of(__builtin_convertvector(count, lanes)),
                        sum_of(sum_a),
                        sum_of(sum_b),
                        sum_of(aa),
                        sum_of(bb),
                        sum_of(ab)};
}

rp_moments rp_moments_of(const rp_grey_plane *a, const rp_grey_plane *b, int shift_x, int shift_y,
                         int row_step) {
    const int left = MAX(-shift_x, 0), width = MIN(a->width, b->width - shift_x) - left,
              bottom = MIN(a->height, b->height - shift_y), rows = row_step * (1 + 512 / MAX(width, 1));
    rp_moments sums = {0};
    for (int y = MAX(-shift_y, 0); width > 0 && y < bottom; y += rows) {
        const rp_moments part = moments_of_rows(a, b, (rp_rect){left, y, width, MIN(rows, bottom - y)},
                                                shift_x, shift_y, row_step);
        rp_moments_add(&sums, &part);
    }
    return sums;
}

/* Variation below a hundredth of the mean is rounding, as on an even slope. */
static double deviation(double count, double sum, double squares) {
    double variance = squares / count - (sum / count) * (sum / count);
    return variance > 1e-4 * squares / count ? sqrt(variance) : 0;
}

double rp_moments_spread(const rp_moments *sums) {
    if (sums->count < 2)
        return 0;
    return deviation(sums->count, sums->a, sums->aa) * deviation(sums->count, sums->b, sums->bb);
}

double rp_moments_correlation(const rp_moments *sums) {
    double spread = rp_moments_spread(sums);
    if (!(spread > 0))
        return 0;
    return fmin((sums->ab - sums->a * sums->b / sums->count) / sums->count / spread, 1);
}
