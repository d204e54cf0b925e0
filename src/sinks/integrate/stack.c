#include "sinks/integrate/stack.h"

#include "core/grow.h"
#include "core/system.h"
#include "sinks/integrate/stack_level.h"
#include "sinks/integrate/stack_spool.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The most that finishing holds of the spool, and again for sorting. A band is large so that a disk seldom
 * seeks.
 */
enum { BAND_BYTES = 128 << 20 };

struct rp_stack {
    rp_stack_settings settings;
    rp_layout layout;
    size_t row_samples, samples;
    int64_t count;
    /* Mean and sum. Only NaN writes to `invalid`, so most stacks never occupy its pages. */
    double *sums;
    uint32_t *invalid;
    rp_image extremes; /* min and max; a sample is NaN until a frame has a valid one */
    /* Median and sigma. */
    rp_spool *spool;
    const rp_image *dark; /* NULL unless the frames are equalised */
    rp_levels *levels;    /* by frame */
    size_t level_capacity;
};

static int prepare_extremes(rp_stack *stack, rp_error *error) {
    rp_layout floats = {stack->layout.width, stack->layout.height, stack->layout.channels, .type = RP_F32};
    RP_TRY(rp_image_allocate(&stack->extremes, &floats, error));
    for (int y = 0; y < floats.height; y++)
        for (size_t i = 0; i < stack->row_samples; i++)
            ((float *)rp_image_row(&stack->extremes, y))[i] = NAN;
    return RP_OK;
}

static int prepare_storage(rp_stack *stack, const char *folder, rp_error *error) {
    if (stack->settings.method == RP_STACK_MEDIAN || stack->settings.method == RP_STACK_SIGMA)
        return rp_spool_open(folder, &stack->spool, error);
    if (stack->settings.method == RP_STACK_MIN || stack->settings.method == RP_STACK_MAX)
        return prepare_extremes(stack, error);
    /* Under a job's limit calloc would succeed, and the kernel would kill the run later. */
    if (stack->samples * sizeof *stack->sums <= rp_usable_memory())
        stack->sums = calloc(stack->samples, sizeof *stack->sums);
    stack->invalid = calloc(stack->samples, sizeof *stack->invalid);
    if (!stack->sums || !stack->invalid)
        return rp_fail(error, RP_ERROR_MEMORY, "out of memory for the sums of %s frames",
                       rp_layout_describe(&stack->layout).text);
    return RP_OK;
}

int rp_stack_open(const rp_stack_settings *settings, const rp_layout *layout, rp_stack **stack,
                  rp_error *error) {
    RP_TRY(rp_check_size(layout->width, layout->height, layout->channels, error));
    rp_stack *opened = malloc(sizeof *opened);
    if (!opened)
        return rp_fail_memory(error);
    size_t row_samples = (size_t)layout->width * layout->channels;
    *opened = (rp_stack){.settings = {.method = settings->method, .kappa = settings->kappa},
                         .layout = *layout,
                         .row_samples = row_samples,
                         .samples = row_samples * layout->height};
    int status = prepare_storage(opened, settings->folder, error);
    if (status != RP_OK) {
        rp_stack_close(opened);
        return status;
    }
    *stack = opened;
    return RP_OK;
}

void rp_stack_close(rp_stack *stack) {
    if (!stack)
        return;
    rp_spool_close(stack->spool);
    free(stack->levels);
    rp_image_free(&stack->extremes);
    free(stack->sums);
    free(stack->invalid);
    free(stack);
}

int64_t rp_stack_count(const rp_stack *stack) {
    return stack->count;
}

static bool has_size_of(const rp_stack *stack, const rp_layout *layout) {
    return layout->width == stack->layout.width && layout->height == stack->layout.height &&
           layout->channels == stack->layout.channels;
}

void rp_stack_equalise(rp_stack *stack, const rp_image *dark) {
    stack->dark = stack->spool && has_size_of(stack, &dark->layout) ? dark : NULL;
}

static int note_levels(rp_stack *stack, const rp_image *frame, rp_error *error) {
    rp_levels *grown = rp_grow(stack->levels, stack->count, &stack->level_capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    stack->levels = grown;
    grown[stack->count] = rp_measure_levels(frame, stack->dark);
    return RP_OK;
}

static void sum_row(const rp_stack *stack, const rp_image *frame, int y) {
    double *sums = stack->sums + y * stack->row_samples;
    if (frame->layout.type == RP_U16) {
        const uint16_t *row = rp_image_row(frame, y);
        for (size_t i = 0; i < stack->row_samples; i++)
            sums[i] += row[i];
        return;
    }
    const float *row = rp_image_row(frame, y);
    for (size_t i = 0; i < stack->row_samples; i++) {
        if (isnan(row[i]))
            stack->invalid[y * stack->row_samples + i]++;
        else
            sums[i] += row[i];
    }
}

static void widen_row(const rp_stack *stack, const rp_image *frame, int y) {
    float *extremes = rp_image_row(&stack->extremes, y),
          sign = stack->settings.method == RP_STACK_MAX ? 1 : -1;
    const void *row = rp_image_row(frame, y);
    for (size_t i = 0; i < stack->row_samples; i++) {
        float v = frame->layout.type == RP_U16 ? (float)((const uint16_t *)row)[i] : ((const float *)row)[i];
        extremes[i] = sign * v > sign * extremes[i] || isnan(extremes[i]) ? v : extremes[i];
    }
}

int rp_stack_add(rp_stack *stack, const rp_image *frame, rp_error *error) {
    if (!has_size_of(stack, &frame->layout))
        return rp_fail(error, RP_ERROR_DATA,
                       "a frame of %s cannot be merged with frames of %s; give each size a run of its own",
                       rp_layout_describe(&frame->layout).text, rp_layout_describe(&stack->layout).text);
    if (frame->layout.type != RP_U16 && frame->layout.type != RP_F32)
        return rp_fail(error, RP_ERROR_INVALID, "a stack takes 16-bit or float samples");
    if (stack->dark)
        RP_TRY(note_levels(stack, frame, error));
    if (stack->spool)
        RP_TRY(rp_spool_add(stack->spool, frame, error));
    else
        for (int y = 0; y < frame->layout.height; y++)
            (stack->sums ? sum_row : widen_row)(stack, frame, y);
    stack->count++;
    return RP_OK;
}

typedef struct finishing {
    const rp_stack *stack;
    const rp_image *result;
    /* A band is the same stretch of samples from every frame. */
    char *band;
    size_t band_pitch, first, length;
    atomic_int read_error;
    /* Each sorter has room for every frame's lanes, and takes an equal share of the band. */
    rp_lanes *sorting;
    size_t sorters;
    rp_levels common; /* to which the frames are scaled; 0 for a site that is left as it is */
} finishing;

static void finish_summed_row(void *user, int64_t y, int worker) {
    (void)worker;
    const finishing *work = user;
    const rp_stack *stack = work->stack;
    float *row = rp_image_row(work->result, (int)y);
    for (size_t i = 0, index = y * stack->row_samples; i < stack->row_samples; i++, index++) {
        int64_t valid = stack->count == 0 ? 0 : stack->count - stack->invalid[index];
        double divisor = stack->settings.method == RP_STACK_MEAN ? (double)valid : 1;
        row[i] = valid == 0 ? NAN : (float)(stack->sums[index] / divisor);
    }
}

static void copy_extremes(void *user, int64_t y, int worker) {
    (void)worker;
    const finishing *work = user;
    memcpy(rp_image_row(work->result, (int)y), rp_image_row(&work->stack->extremes, (int)y),
           work->stack->row_samples * sizeof(float));
}

static void read_into_band(void *user, int64_t frame, int worker) {
    (void)worker;
    finishing *work = user;
    char *samples = work->band + frame * work->band_pitch;
    int number = rp_spool_read(work->stack->spool, frame, work->first, work->length, samples);
    if (number != 0)
        atomic_store(&work->read_error, number);
}

static void gather_lanes(const finishing *work, size_t start, rp_lanes *frames) {
    const rp_spool *spool = work->stack->spool;
    for (int64_t i = 0; i < spool->count; i++) {
        const void *samples = work->band + i * work->band_pitch + start * RP_TYPE_SIZE(spool->frames[i].type);
        if (spool->frames[i].type == RP_F32)
            memcpy(&frames[i], samples, sizeof frames[i]);
        else
            for (int lane = 0; lane < RP_STACK_LANES; lane++)
                frames[i].at[lane] = ((const uint16_t *)samples)[lane];
    }
}

/* Levels that agree to a thousandth are those of a steady lamp. */
static rp_levels find_common_levels(const rp_stack *stack) {
    rp_levels common = {{0}};
    for (int site = 0; site < RP_MAX_CHANNELS; site++) {
        double sum = 0, least = INFINITY, most = 0;
        for (int64_t i = 0; i < stack->count; i++) {
            double level = stack->levels[i].at[site];
            sum += level;
            least = fmin(least, level);
            most = fmax(most, level);
        }
        common.at[site] = most > 1.001 * least && sum > 0 ? (float)(sum / (double)stack->count) : 0;
    }
    return common;
}

/* A frame with under a hundredth of the common light is mostly noise, which scaling would only magnify. */
static void equalise_lanes(const finishing *work, size_t index, size_t count, rp_lanes *frames) {
    const rp_stack *stack = work->stack;
    for (size_t lane = 0; lane < count; lane++) {
        size_t x = (index + lane) % stack->row_samples, y = (index + lane) / stack->row_samples;
        int site = rp_level_site(&stack->dark->layout, x, y);
        float dark = rp_row_sample(rp_image_row(stack->dark, (int)y), RP_F32, x),
              common = work->common.at[site];
        for (int64_t i = 0; common > 0 && i < stack->count; i++) {
            float level = stack->levels[i].at[site], *sample = &frames[i].at[lane];
            *sample = level > common / 100 ? dark + (*sample - dark) * (common / level) : NAN;
        }
    }
}

static void store_samples(const finishing *work, size_t index, const float *samples, size_t count) {
    size_t row_samples = work->stack->row_samples;
    for (size_t done = 0, piece; done < count; done += piece) {
        size_t x = (index + done) % row_samples;
        float *row = rp_image_row(work->result, (int)((index + done) / row_samples));
        piece = MIN(count - done, row_samples - x);
        memcpy(row + x, samples + done, piece * sizeof *samples);
    }
}

static size_t lane_groups(size_t samples) {
    return (samples + RP_STACK_LANES - 1) / RP_STACK_LANES;
}

static void select_share(void *user, int64_t sorter, int worker) {
    (void)worker;
    const finishing *work = user;
    const rp_stack *stack = work->stack;
    rp_lanes *frames = work->sorting + sorter * stack->count;
    size_t groups = lane_groups(work->length), end = groups * (sorter + 1) / work->sorters;
    for (size_t group = groups * sorter / work->sorters; group < end; group++) {
        size_t start = group * RP_STACK_LANES;
        size_t count = MIN(RP_STACK_LANES, work->length - start);
        gather_lanes(work, start, frames);
        if (stack->dark)
            equalise_lanes(work, work->first + start, count, frames);
        rp_lanes merged = rp_stack_select(frames, stack->count, &stack->settings);
        store_samples(work, work->first + start, merged.at, count);
    }
}

static int select_bands(finishing *work, size_t band_samples, rp_pool *pool, rp_error *error) {
    const rp_stack *stack = work->stack;
    for (; work->first < stack->samples; work->first += band_samples) {
        work->length = MIN(band_samples, stack->samples - work->first);
        rp_pool_loop(pool, stack->count, read_into_band, work);
        int number = atomic_load(&work->read_error);
        if (number != 0)
            return rp_fail(error, RP_ERROR_IO, "%s: cannot read back the frames kept there: %s",
                           stack->spool->folder, strerror(number));
        rp_pool_loop(pool, (int64_t)work->sorters, select_share, work);
    }
    return RP_OK;
}

static int finish_spooled(finishing *work, rp_pool *pool, rp_error *error) {
    const rp_stack *stack = work->stack;
    size_t group_bytes = (size_t)RP_STACK_LANES * RP_TYPE_SIZE(stack->spool->widest);
    size_t band_bytes = MIN((size_t)BAND_BYTES, rp_usable_memory() / 4);
    /* An odd count keeps the frames' rows from sharing cache sets. */
    size_t groups = MIN(band_bytes / (group_bytes * stack->count), lane_groups(stack->samples)) | 1;
    if (stack->dark)
        work->common = find_common_levels(stack);
    work->band_pitch = groups * group_bytes;
    work->band = calloc(stack->count, work->band_pitch);
    work->sorters = MIN(rp_pool_threads(pool), 1 + band_bytes / (sizeof(rp_lanes) * stack->count));
    work->sorting = malloc(work->sorters * stack->count * sizeof(rp_lanes));
    int status = work->band && work->sorting ? select_bands(work, groups * RP_STACK_LANES, pool, error)
                                             : rp_fail_memory(error);
    free(work->band);
    free(work->sorting);
    return status;
}

int rp_stack_finish(const rp_stack *stack, rp_pool *pool, const rp_image *result, rp_error *error) {
    if (!has_size_of(stack, &result->layout) || result->layout.type != RP_F32)
        return rp_fail(error, RP_ERROR_INVALID, "the result of this stack must be a float image of %s",
                       rp_layout_describe(&stack->layout).text);
    finishing work = {.stack = stack, .result = result};
    if (stack->spool && stack->count > 0)
        return finish_spooled(&work, pool, error);
    rp_pool_loop(pool, stack->layout.height, stack->extremes.data ? copy_extremes : finish_summed_row, &work);
    return RP_OK;
}
