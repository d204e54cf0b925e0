/* Frame kernels that sum a frame up for alignment: as a small overview, and as the brightest peak in each
 * cell of a grid. Both are taken from the frame's smoothed brightness, which follows the survey in the work
 * memory. */
#ifndef RP_KERNELS_PARTS_SURVEY_H
#define RP_KERNELS_PARTS_SURVEY_H

#include "kernels/engine/frame_kernel.h"

enum {
    RP_OVERVIEW_PIXELS = 1 << 17,
    RP_MOST_PEAKS = 4096,
    RP_PEAK_RING = 8, /* the radius at which a peak's background is taken */
    RP_PEAK_MARGIN = RP_PEAK_RING + 2,
    /* With three pixels more on each side, a row of a tile has one for each thread. */
    RP_SMOOTH_PITCH = RP_BLOCK_THREADS,
    RP_SMOOTH_WIDTH = RP_SMOOTH_PITCH - 6,
    RP_SMOOTH_HEIGHT = 16,
};

typedef struct rp_peak {
    float x, y;
    float contrast; /* over the background; 0 if it is no star */
    float scatter;  /* the background's mean deviation from a plane; NaN if that is invalid */
} rp_peak;

typedef struct rp_survey {
    float overview[RP_OVERVIEW_PIXELS];
    rp_peak peaks[RP_MOST_PEAKS];
} rp_survey;

typedef struct rp_survey_values {
    int width, height;
    int reduction;                      /* pixels a side, for each of the overview's */
    int cell, cells_across, cell_count; /* the grid begins at RP_PEAK_MARGIN */
    unsigned brightness;                /* its offset in the work memory */
} rp_survey_values, rp_survey_smooth_values, rp_survey_reduce_values, rp_survey_search_values,
    rp_survey_centre_values;

RP_MATHS float *rp_brightness_at(const rp_survey_values *values, const rp_frame_tile *at, int x, int y) {
    return (float *)(at->work + values->brightness) + ((long long)y * values->width + x);
}

/* Opposite neighbours of a sample's colour predict it four times, on any slope. One that lies far outside
 * their range is a defect, and a lone invalid one is filled. Among a mosaic's sparser samples a star is
 * sharper. */
RP_MATHS float rp_without_speck(const float *at, int spacing) {
    const int steps[4] = {1, RP_SMOOTH_PITCH - 1, RP_SMOOTH_PITCH, RP_SMOOTH_PITCH + 1};
    float v = *at, low = rp_float_of(0x7f800000u), high = -low, second = high;
    RP_UNROLL
    for (int i = 0; i < 4; i++) {
        int step = steps[i] * spacing;
        float predicted = (at[-step] + at[step]) / 2;
        low = predicted < low ? predicted : low;
        float lesser = predicted > high ? high : predicted;
        second = lesser > second ? lesser : second;
        high = predicted > high ? predicted : high;
    }
    float slack = (spacing == 1 ? 3.0f : 10.0f) * (high - low);
    /* Hot pixels also come in pairs, and then one prediction is high too. */
    bool is_paired =
        (v > high) & (second >= low) & (v > second + (spacing == 1 ? 12.0f : 40.0f) * (second - low));
    return is_paired ? second : (v <= high + slack) & (v >= low - slack) ? v : (low + high) / 2;
}

RP_MATHS float rp_one_two_one(const float *at) {
    return at[-1] + at[1] + 2 * at[0];
}

/* Weights of 1, 2, 1 each way also give every pixel of a mosaic the same mix of colours. */
RP_MATHS void rp_survey_smooth(const rp_survey_smooth_values *values, const rp_frame_tile *at) {
    RP_SHARED float sums[RP_SMOOTH_HEIGHT + 6][RP_SMOOTH_PITCH], clean[RP_SMOOTH_HEIGHT + 2][RP_SMOOTH_PITCH];
    const int width = values->width, height = values->height, channels = at->info.channels,
              type = at->info.type;
    const int spacing = at->info.bayer ? 2 : 1;
    unsigned across = (width + RP_SMOOTH_WIDTH - 1) / RP_SMOOTH_WIDTH;
    int left = (int)(at->tile % across) * RP_SMOOTH_WIDTH, top = (int)(at->tile / across) * RP_SMOOTH_HEIGHT;
    unsigned columns = rp_least(RP_SMOOTH_WIDTH, width - left);
    for (int y = 0; y < RP_SMOOTH_HEIGHT + 6; y++) {
        const char *row = at->frame + (rp_u64)rp_mirror(top + y - 3, height) * at->info.pitch;
        RP_BLOCK_FOR(x, columns + 6) {
            unsigned first = rp_mirror(left + (int)x - 3, width) * channels;
            float sum = rp_sample_at(row, type, first);
            for (int channel = 1; channel < channels; channel++)
                sum += rp_sample_at(row, type, first + channel);
            sums[y][x] = sum + (sum - sum); /* infinity becomes invalid */
        }
    }
    rp_block_sync();
    for (int y = 0; y < RP_SMOOTH_HEIGHT + 2; y++) {
        RP_BLOCK_FOR(x, columns + 2) {
            clean[y][x] = rp_without_speck(&sums[0][0] + (size_t)(y + 2) * RP_SMOOTH_PITCH + x + 2, spacing);
        }
    }
    rp_block_sync();
    for (int y = 0; y < RP_SMOOTH_HEIGHT && top + y < height; y++) {
        float *to = rp_brightness_at(values, at, left, top + y);
        RP_BLOCK_FOR(x, columns) {
            size_t middle = (size_t)x + 1;
            to[x] = (rp_one_two_one(&clean[y][middle]) + rp_one_two_one(&clean[y + 2][middle]) +
                     2 * rp_one_two_one(&clean[y + 1][middle])) /
                    16;
        }
    }
}

/* A tile is a row of the overview. */
RP_MATHS void rp_survey_reduce(const rp_survey_reduce_values *values, const rp_frame_tile *at) {
    const int side = values->reduction, width = values->width / side;
    if ((int)at->tile >= values->height / side)
        return;
    RP_BLOCK_FOR(x, width) {
        float sum = 0;
        for (int y = 0; y < side; y++) {
            const float *row = rp_brightness_at(values, at, (int)x * side, (int)at->tile * side + y);
            float of_row = 0;
            for (int i = 0; i < side; i++)
                of_row += row[i];
            sum += of_row;
        }
        ((rp_survey *)at->work)->overview[at->tile * width + x] = sum / ((float)side * (float)side);
    }
}

typedef struct rp_cell {
    int left, top, width, height;
} rp_cell;

RP_MATHS rp_cell rp_cell_of(const rp_survey_values *values, unsigned index) {
    int left = RP_PEAK_MARGIN + (int)index % values->cells_across * values->cell,
        top = RP_PEAK_MARGIN + (int)index / values->cells_across * values->cell;
    rp_cell cell = {left, top, (int)rp_least(values->cell, values->width - RP_PEAK_MARGIN - left),
                    (int)rp_least(values->cell, values->height - RP_PEAK_MARGIN - top)};
    return cell;
}

/* A tile is a cell. Finds its pixel that stands highest above four around it; of equals, the first. */
RP_MATHS void rp_survey_search(const rp_survey_search_values *values, const rp_frame_tile *at) {
    if ((int)at->tile >= values->cell_count)
        return;
    const rp_cell cell = rp_cell_of(values, at->tile);
    const long long down = (long long)RP_PEAK_RING * values->width;
    const int in_row = RP_THREADS < 32 ? 1 : 32, rows = (int)RP_THREADS / in_row;
    float highest = 0;
    unsigned place = 0;
    for (int y = (int)RP_THREAD / in_row; y < cell.height; y += rows) {
        const float *row = rp_brightness_at(values, at, cell.left, cell.top + y);
        for (int x = (int)RP_THREAD % in_row; x < cell.width; x += in_row) {
            float height = 4 * row[x] - (row[x - RP_PEAK_RING] + row[x + RP_PEAK_RING]) -
                           (row[x - down] + row[x + down]);
            if (height > highest)
                highest = height, place = y * cell.width + x;
        }
    }
    unsigned key = rp_key_of(highest), best = rp_block_max(key);
    place = ~rp_block_max(key == best ? ~place : 0u);
    if (RP_THREAD == 0) {
        int x = cell.left + (int)place % cell.width, y = cell.top + (int)place / cell.width;
        rp_peak found = {(float)x, (float)y, 0, 0};
        ((rp_survey *)at->work)->peaks[at->tile] = found;
    }
}

/* A plane, from a peak's pixel on. */
typedef struct rp_backdrop {
    float level, by_x, by_y;
} rp_backdrop;

RP_MATHS float rp_light_over(rp_backdrop plane, const float *centre, long long width, int x, int y) {
    return centre[y * width + x] - (plane.level + plane.by_x * (float)x + plane.by_y * (float)y);
}

/* Sets the contrast and the scatter from 16 pixels on a ring, and returns the plane that fits those. */
RP_MATHS rp_backdrop rp_measure_ring(const float *centre, long long width, rp_peak *peak) {
    const int steps[4][2] = {{RP_PEAK_RING, 0}, {7, 3}, {6, 6}, {3, 7}};
    int xs[16], ys[16], squares = 0;
    rp_backdrop plane = {0, 0, 0};
    RP_UNROLL
    for (int i = 0; i < 16; i++) {
        const int sign = i & 8 ? -1 : 1, *step = steps[i % 4];
        xs[i] = sign * (i & 4 ? -step[1] : step[0]), ys[i] = sign * (i & 4 ? step[0] : step[1]);
        const float v = centre[ys[i] * width + xs[i]];
        plane.level += v / 16, plane.by_x += v * (float)xs[i], plane.by_y += v * (float)ys[i];
        squares += xs[i] * xs[i];
    }
    plane.by_x /= (float)squares, plane.by_y /= (float)squares;
    peak->contrast = *centre - plane.level;
    peak->scatter = 0;
    RP_UNROLL
    for (int i = 0; i < 16; i++) {
        const float rest = rp_light_over(plane, centre, width, xs[i], ys[i]);
        peak->scatter += (rest > 0 ? rest : -rest) / 16;
    }
    /* Noise, or another star on the ring, tilts it by about the scatter. */
    if ((plane.by_x * plane.by_x + plane.by_y * plane.by_y) * (RP_PEAK_RING * RP_PEAK_RING) <
        3 * peak->scatter * peak->scatter)
        plane.by_x = plane.by_y = 0;
    return plane;
}

/* The square of a radius that holds the star: three times that of its part above half the peak. */
RP_MATHS float rp_window_square(const float *centre, long long width, rp_backdrop plane, float half_peak) {
    int area = 0;
    for (int y = -RP_PEAK_RING; y <= RP_PEAK_RING; y++)
        for (int x = -RP_PEAK_RING; x <= RP_PEAK_RING; x++)
            area += rp_light_over(plane, centre, width, x, y) > half_peak;
    return (float)rp_least(rp_most(3 * area, 12), RP_PEAK_MARGIN * RP_PEAK_MARGIN);
}

/* Moves the peak to the centroid of a soft window around it, which needs the background's slope but no exact
 * level. */
RP_MATHS void rp_move_to_centroid(const float *centre, long long width, rp_backdrop plane, float square,
                                  rp_peak *peak) {
    float own_x = peak->x - (float)(int)(peak->x + 0.5f), own_y = peak->y - (float)(int)(peak->y + 0.5f);
    float sum = 0, by_x = 0, by_y = 0;
    int reach = 4;
    while (reach < RP_PEAK_MARGIN && (float)(reach * reach) < square)
        reach++;
    for (int y = -reach; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++) {
            float dx = (float)x - own_x, dy = (float)y - own_y, weight = square - (dx * dx + dy * dy);
            float light = weight > 0 ? weight * weight * rp_light_over(plane, centre, width, x, y) : 0;
            sum += light, by_x += light * dx, by_y += light * dy;
        }
    }
    /* The window holds back about a third of each step. */
    peak->x += 1.4f * by_x / sum;
    peak->y += 1.4f * by_y / sum;
}

/* A peak that leaves its cell is the next cell's, or is no star. */
RP_MATHS bool rp_centre_peak(const rp_survey_values *values, const rp_frame_tile *at, rp_cell cell,
                             rp_peak *peak) {
    const float *centre = rp_brightness_at(values, at, (int)peak->x, (int)peak->y);
    const long long width = values->width;
    rp_backdrop plane = rp_measure_ring(centre, width, peak);
    if (!(peak->contrast > 4 * peak->scatter))
        return false;
    float square = rp_window_square(centre, width, plane, peak->contrast / 2);
    for (int step = 0; step < 6; step++) {
        rp_move_to_centroid(centre, width, plane, square, peak);
        float x = peak->x + 0.5f, y = peak->y + 0.5f;
        if (!(x >= (float)cell.left && x < (float)(cell.left + cell.width) && y >= (float)cell.top &&
              y < (float)(cell.top + cell.height)))
            return false;
        centre = rp_brightness_at(values, at, (int)x, (int)y);
    }
    plane = rp_measure_ring(centre, width, peak);
    /* Smoothing leaves half of a lone pixel's height in its neighbours; a star has more there. */
    return (centre[-1] + centre[1] + centre[-width] + centre[width]) / 4 - plane.level >
           0.53f * peak->contrast;
}

/* A tile is as many cells as a GPU's block has threads. */
RP_MATHS void rp_survey_centre(const rp_survey_centre_values *values, const rp_frame_tile *at) {
    unsigned first = at->tile * RP_BLOCK_THREADS;
    RP_BLOCK_FOR(i, rp_least(RP_BLOCK_THREADS, values->cell_count - first)) {
        rp_peak *stored = &((rp_survey *)at->work)->peaks[first + i], peak = *stored;
        if (!rp_centre_peak(values, at, rp_cell_of(values, first + i), &peak))
            peak.contrast = 0;
        *stored = peak;
    }
}

#ifdef RP_HOST_HALF
#include "geometry/align/frames.h"

enum { RP_SURVEY_SMOOTH, RP_SURVEY_REDUCE, RP_SURVEY_SEARCH, RP_SURVEY_CENTRE, RP_SURVEY_KERNELS };

/* `brightness` is as in the values. */
static inline rp_survey_values rp_plan_survey(const rp_layout *frame, size_t brightness) {
    rp_survey_values plan = {frame->width, frame->height, .reduction = 1, .cell = 12,
                             .brightness = (unsigned)brightness};
    while ((int64_t)(plan.width / plan.reduction) * (plan.height / plan.reduction) > RP_OVERVIEW_PIXELS)
        plan.reduction++;
    int width = plan.width - 2 * RP_PEAK_MARGIN, height = plan.height - 2 * RP_PEAK_MARGIN;
    if (width <= 0 || height <= 0)
        return plan;
    while (rp_divide_up(width, plan.cell) * rp_divide_up(height, plan.cell) > RP_MOST_PEAKS)
        plan.cell++;
    plan.cells_across = (int)rp_divide_up(width, plan.cell);
    plan.cell_count = plan.cells_across * (int)rp_divide_up(height, plan.cell);
    return plan;
}

static inline size_t rp_survey_work_bytes(const rp_survey_values *plan) {
    return plan->brightness + (size_t)plan->width * plan->height * sizeof(float);
}

static inline int rp_count_survey_tiles(const rp_survey_values *plan, int kernel) {
    const int64_t tiles[RP_SURVEY_KERNELS] = {
        rp_divide_up(plan->width, RP_SMOOTH_WIDTH) * rp_divide_up(plan->height, RP_SMOOTH_HEIGHT),
        plan->height / plan->reduction, plan->cell_count, rp_divide_up(plan->cell_count, RP_BLOCK_THREADS)};
    return tiles[kernel] ? (int)tiles[kernel] : 1;
}

static inline int rp_compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static inline int rp_compare_stars(const void *first, const void *second) {
    const rp_star *a = first, *b = second;
    int order = rp_compare_floats(&b->strength, &a->strength);
    return order ? order : a->y != b->y ? rp_compare_floats(&a->y, &b->y) : rp_compare_floats(&a->x, &b->x);
}

/* A star is a peak that stands out from the usual background's noise, and from its own. */
static inline void rp_pick_stars(const rp_survey_values *plan, const rp_survey *survey,
                                 rp_star_field *field) {
    const rp_peak *peaks = survey->peaks, *end = peaks + plan->cell_count;
    float scatters[RP_MOST_PEAKS], highest = 0;
    int valid = 0;
    for (const rp_peak *peak = peaks; peak < end; peak++) {
        if (isfinite(peak->scatter))
            scatters[valid++] = peak->scatter;
        highest = fmaxf(highest, peak->contrast);
    }
    qsort(scatters, valid, sizeof *scatters, rp_compare_floats);
    /* Made-up frames have no noise at all. */
    float noise = fmaxf(valid ? 1.25f * scatters[valid / 2] : 0, 1e-5f * highest);
    rp_star stars[RP_MOST_PEAKS];
    int found = 0;
    for (const rp_peak *peak = peaks; peak < end; peak++)
        if (peak->contrast > 7 * noise && peak->contrast > 7 * peak->scatter)
            stars[found++] = (rp_star){peak->x, peak->y, peak->contrast / noise};
    qsort(stars, found, sizeof *stars, rp_compare_stars);
    field->width = plan->width;
    field->height = plan->height;
    field->count = found < RP_MOST_STARS ? found : RP_MOST_STARS;
    memcpy(field->stars, stars, field->count * sizeof *stars);
}

/* The frame borrows the survey's overview. */
static inline void rp_read_survey(const rp_survey_values *plan, const rp_survey *survey,
                                  rp_surveyed_frame *frame) {
    rp_layout overview = {plan->width / plan->reduction, plan->height / plan->reduction, 1, .type = RP_F32};
    frame->overview = (rp_image){overview, overview.width * sizeof(float), (float *)survey->overview};
    frame->reduction = plan->reduction;
    rp_pick_stars(plan, survey, &frame->stars);
}
#endif

#endif
