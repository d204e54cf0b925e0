#include "tools/defect_search.h"

#include <math.h>
#include <stdlib.h>

/* Noise is measured tile by tile, since it follows the light and the amplifier's glow. Tiles share out the
 * remainder, so they measure up to twice this. */
enum { TILE = 64, MAX_TILE_SAMPLES = 4 * TILE * TILE, NOISE_SAMPLES = 512, NEAR = 1, FAR = 2 };

/* A defect differs from its neighbours' median by more than each of these. */
static const float NOISE_SIGMAS = 8;
static const float QUARTILE_RANGES = 3;    /* of the wider neighbourhood: edges and slopes are no defects */
static const float SHARE_OF_LIGHT = 0.25f; /* in the flat, which itself corrects lesser differences */
static const double SHARE_OF_WHITE = 0.001, COUNTS = 4;

typedef struct search {
    const rp_image *image;
    int step; /* to the next pixel of the same colour */
    float least_difference, least_share;
    int tiles_across, tiles_down;
    uint8_t *marks; /* for each pixel 0, 1 if it is hot, or 2 if it is dead */
} search;

/* One colour's samples within a tile. */
typedef struct site {
    int left, top, right, bottom, channel;
} site;

static float sample_at(const rp_image *image, int x, int y, int channel) {
    return ((const float *)rp_image_row(image, y))[(size_t)x * image->layout.channels + channel];
}

/* Keeps `sorted` in rising order. */
static void insert(float *sorted, int count, float value) {
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

static int sorted_neighbours(const search *work, int x, int y, int channel, int radius, float *sorted) {
    const rp_layout *layout = &work->image->layout;
    int reach = radius * work->step, count = 0;
    for (int row = y - reach; row <= y + reach; row += work->step) {
        for (int column = x - reach; column <= x + reach; column += work->step) {
            if (row < 0 || row >= layout->height || column < 0 || column >= layout->width ||
                (row == y && column == x))
                continue;
            float value = sample_at(work->image, column, row, channel);
            if (isfinite(value))
                insert(sorted, count++, value);
        }
    }
    return count;
}

/* NaN where too few neighbours are valid to outvote a defect among them. */
static float expected_at(const search *work, int x, int y, int channel) {
    float sorted[8];
    int count = sorted_neighbours(work, x, y, channel, NEAR, sorted);
    return count < 3 ? NAN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static bool stands_alone(const search *work, int x, int y, int channel, float difference) {
    float sorted[24];
    int count = sorted_neighbours(work, x, y, channel, FAR, sorted);
    return count > 0 && difference > QUARTILE_RANGES * (sorted[count - 1 - count / 4] - sorted[count / 4]);
}

/* From the ninth decile and not the median, which is 0 in a dark that is mostly clipped. */
static float noise_of(const float *differences, int count) {
    const float ninth_decile_in_sigmas = 1.645f;
    float sorted[NOISE_SAMPLES];
    int used = 0, stride = (count / NOISE_SAMPLES + 1) | 1; /* odd, so that it visits every column */
    for (int i = 0; i < count; i += stride)
        if (isfinite(differences[i]))
            insert(sorted, used++, fabsf(differences[i]));
    return used == 0 ? 0 : sorted[(used - 1) * 9 / 10] / ninth_decile_in_sigmas;
}

static void search_site(const search *work, const site *part) {
    float differences[MAX_TILE_SAMPLES];
    int across = (part->right - part->left + work->step - 1) / work->step, count = 0;
    for (int y = part->top; y < part->bottom; y += work->step)
        for (int x = part->left; x < part->right; x += work->step)
            differences[count++] =
                sample_at(work->image, x, y, part->channel) - expected_at(work, x, y, part->channel);
    float limit = fmaxf(NOISE_SIGMAS * noise_of(differences, count), work->least_difference);
    for (int i = 0; i < count; i++) {
        float size = fabsf(differences[i]);
        if (!(size > limit))
            continue;
        int x = part->left + i % across * work->step, y = part->top + i / across * work->step;
        uint8_t *mark = &work->marks[(size_t)y * work->image->layout.width + x];
        if (!*mark && size > work->least_share * expected_at(work, x, y, part->channel) &&
            stands_alone(work, x, y, part->channel, size))
            *mark = differences[i] > 0 ? 1 : 2;
    }
}

static void search_tile(void *user, int64_t index, int worker) {
    (void)worker;
    const search *work = user;
    const rp_layout *layout = &work->image->layout;
    int64_t column = index % work->tiles_across, row = index / work->tiles_across;
    for (int channel = 0; channel < layout->channels; channel++) {
        for (int colour = 0; colour < work->step * work->step; colour++) {
            site part = {.left = (int)(column * layout->width / work->tiles_across) + colour % 2,
                         .top = (int)(row * layout->height / work->tiles_down) + colour / 2,
                         .right = (int)((column + 1) * layout->width / work->tiles_across),
                         .bottom = (int)((row + 1) * layout->height / work->tiles_down),
                         .channel = channel};
            search_site(work, &part);
        }
    }
}

static int list_marks(const uint8_t *marks, const rp_layout *layout, rp_defect_list *found, rp_error *error) {
    size_t pixels = (size_t)layout->width * layout->height, count = 0;
    for (size_t i = 0; i < pixels; i++)
        count += marks[i] != 0;
    if (count == 0)
        return RP_OK;
    found->pixels = malloc(count * sizeof *found->pixels);
    if (!found->pixels)
        return rp_fail_memory(error);
    for (size_t i = 0; i < pixels; i++)
        if (marks[i])
            found->pixels[found->count++] =
                (rp_defect){(int)(i % layout->width), (int)(i / layout->width), .dead = marks[i] == 2};
    return RP_OK;
}

static int check_masters(const rp_layout *dark, const rp_layout *flat, rp_error *error) {
    if (dark->type != RP_F32 || flat->type != RP_F32)
        return rp_fail(error, RP_ERROR_INVALID, "the search for defects takes float images");
    if (flat->width != dark->width || flat->height != dark->height || flat->channels != dark->channels)
        return rp_fail(error, RP_ERROR_INVALID, "the flat is %s but the dark is %s; take both at one size",
                       rp_layout_describe(flat).text, rp_layout_describe(dark).text);
    return RP_OK;
}

/* Rounding alone moves whole numbers by a count or two. A white below 255 is not in counts. */
static float least_difference(double white) {
    return (float)fmax(SHARE_OF_WHITE * white, COUNTS * fmin(1, white / 255));
}

int rp_find_defects(const rp_image *dark, const rp_image *flat, rp_pool *pool, rp_defect_list *found,
                    rp_error *error) {
    const rp_layout *layout = &dark->layout;
    *found = (rp_defect_list){0};
    RP_TRY(check_masters(layout, flat ? &flat->layout : layout, error));
    search work = {.image = dark,
                   .step = layout->bayer == RP_BAYER_NONE ? 1 : 2,
                   .least_difference = least_difference(layout->white),
                   .tiles_across = layout->width < TILE ? 1 : layout->width / TILE,
                   .tiles_down = layout->height < TILE ? 1 : layout->height / TILE,
                   .marks = calloc(layout->width, layout->height)};
    if (!work.marks)
        return rp_fail_memory(error);
    int64_t tiles = (int64_t)work.tiles_across * work.tiles_down;
    rp_pool_loop(pool, tiles, search_tile, &work);
    if (flat) {
        work.image = flat;
        work.least_share = SHARE_OF_LIGHT;
        rp_pool_loop(pool, tiles, search_tile, &work);
    }
    int status = list_marks(work.marks, layout, found, error);
    free(work.marks);
    return status;
}
