#include "tools/board/saddles.h"

#include "core/grow.h"

/* Lengths are in pixels of the scale. */
enum { TILE = 32, BORDER = 3, LONGEST_EDGE = 128, NOISE_SAMPLES = 1024, MAX_NEIGHBOURS = 256 };
static const double RING_RADIUS = 2.2, SHORTEST_EDGE = 3.5;

/* Second differences over two pixels. */
typedef struct hessian {
    float xx, yy, xy;
} hessian;

static inline hessian hessian_at(const float *p, ptrdiff_t row) {
    return (hessian){p[-2] + p[2] - 2 * p[0], p[-2 * row] + p[2 * row] - 2 * p[0],
                     p[row + 1] + p[-row - 1] - p[row - 1] - p[-row + 1]};
}

/* Positive at a saddle. */
static inline float response_at(const float *p, ptrdiff_t row) {
    hessian h = hessian_at(p, row);
    return h.xy * h.xy - h.xx * h.yy;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A response that noise seldom reaches, judged by the calmest quarter of the image. */
static float noise_response(const rp_scale *scale) {
    float samples[NOISE_SAMPLES];
    int width = scale->width - 2 * BORDER, height = scale->height - 2 * BORDER;
    for (int i = 0; i < NOISE_SAMPLES; i++) {
        const float *row = rp_scale_row(scale, BORDER + i * height / NOISE_SAMPLES);
        samples[i] =
            fabsf(response_at(row + BORDER + i * 633 % NOISE_SAMPLES * width / NOISE_SAMPLES, scale->width));
    }
    qsort(samples, NOISE_SAMPLES, sizeof *samples, compare_floats);
    return 25 * samples[NOISE_SAMPLES / 4];
}

/* Around a board's corner, opposite points are alike and the brightness swings twice. */
static bool measure_ring(const rp_scale *scale, rp_saddle *saddle) {
    enum { PAIRS = 6 };
    const rp_vector turn = CMPLX(sqrt(3) / 2, 0.5);
    rp_vector direction = 1, swing = 0;
    double unlike = 0;
    for (int i = 0; i < PAIRS; i++, direction *= turn) {
        rp_vector reach = RING_RADIUS * scale->pixel * direction;
        float one = rp_scale_sample(scale, saddle->at + reach),
              other = rp_scale_sample(scale, saddle->at - reach);
        swing += (one + other) * direction * direction;
        unlike += fabsf(one - other);
    }
    double strength = rp_length(swing);
    if (!(unlike < 0.6 * strength))
        return false;
    saddle->light = swing / strength;
    saddle->contrast = (float)(2 * strength / PAIRS);
    return true;
}

/* Steps from a pixel to where the gradient vanishes. False if that is far, as at a single square's corner. */
static bool locate(const rp_scale *scale, int x, int y, rp_saddle *saddle) {
    const float *p = rp_scale_row(scale, y) + x;
    hessian h = hessian_at(p, scale->width);
    double gx = p[1] - p[-1], gy = p[scale->width] - p[-scale->width];
    double factor = 2 / response_at(p, scale->width);
    double dx = factor * (h.yy * gx - h.xy * gy), dy = factor * (h.xx * gy - h.xy * gx);
    saddle->at = rp_scale_position(scale, x + dx, y + dy);
    return dx * dx + dy * dy < 2;
}

static bool add(rp_saddles *saddles, int x, int y, rp_saddle saddle) {
    rp_saddle *items = rp_grow(saddles->items, saddles->count, &saddles->capacity, sizeof *items);
    if (!items)
        return false;
    int *tile = &saddles->tiles[y / TILE * saddles->tile_columns + x / TILE];
    saddle.next = *tile;
    *tile = (int)saddles->count;
    saddles->items = items;
    items[saddles->count++] = saddle;
    return true;
}

static bool is_peak(const float *above, const float *row, const float *below) {
    return *row > row[-1] && *row >= row[1] && *row > above[-1] && *row > above[0] && *row > above[1] &&
           *row >= below[-1] && *row >= below[0] && *row >= below[1];
}

/* `responses` holds three rows. */
static bool scan(rp_saddles *saddles, float *responses) {
    const rp_scale *scale = saddles->scale;
    int width = scale->width;
    float least = noise_response(scale);
    float *above = responses, *row = above + width, *below = row + width;
    for (int y = BORDER - 2; y < scale->height - BORDER; y++) {
        float *oldest = above;
        above = row, row = below, below = oldest;
        const float *pixels = rp_scale_row(scale, y + 1);
        for (int x = BORDER - 1; x <= width - BORDER; x++)
            below[x] = response_at(pixels + x, width);
        for (int x = BORDER; y >= BORDER && x < width - BORDER; x++) {
            if (!(row[x] > least) || !is_peak(above + x, row + x, below + x))
                continue;
            rp_saddle saddle = {0};
            if (locate(scale, x, y, &saddle) && measure_ring(scale, &saddle) && !add(saddles, x, y, saddle))
                return false;
        }
    }
    return true;
}

bool rp_saddles_find(rp_saddles *saddles, const rp_scale *scale) {
    *saddles = (rp_saddles){
        .scale = scale, .tile_columns = scale->width / TILE + 1, .tile_rows = scale->height / TILE + 1};
    int tile_count = saddles->tile_columns * saddles->tile_rows;
    saddles->tiles = malloc(tile_count * sizeof(int));
    float *responses = calloc(scale->width, 3 * sizeof(float));
    for (int i = 0; saddles->tiles && i < tile_count; i++)
        saddles->tiles[i] = -1;
    bool ok = saddles->tiles && responses && scan(saddles, responses);
    free(responses);
    return ok;
}

void rp_saddles_free(rp_saddles *saddles) {
    free(saddles->items);
    free(saddles->tiles);
}

static int tile_of(const rp_saddles *saddles, double position, int count) {
    return (int)fmin(fmax(position / (TILE * saddles->scale->pixel), 0), count - 1);
}

int rp_saddles_near(const rp_saddles *saddles, rp_vector at, double radius, rp_saddle **found, int room) {
    double reach = radius + 2 * saddles->scale->pixel; /* a saddle may lie just outside its tile */
    int left = tile_of(saddles, creal(at) - reach, saddles->tile_columns);
    int right = tile_of(saddles, creal(at) + reach, saddles->tile_columns);
    int bottom = tile_of(saddles, cimag(at) + reach, saddles->tile_rows), count = 0;
    for (int y = tile_of(saddles, cimag(at) - reach, saddles->tile_rows); y <= bottom; y++) {
        for (int x = left; x <= right; x++) {
            for (int i = saddles->tiles[y * saddles->tile_columns + x]; i >= 0; i = saddles->items[i].next) {
                rp_vector apart = saddles->items[i].at - at;
                if (count < room && rp_dot(apart, apart) <= radius * radius)
                    found[count++] = &saddles->items[i];
            }
        }
    }
    return count;
}

static bool are_joined(const rp_scale *scale, const rp_saddle *from, const rp_saddle *to, int side) {
    rp_vector edge = to->at - from->at, doubled = edge * edge;
    double length = rp_length(edge), margin = 0.3 * length * length;
    if (length < SHORTEST_EDGE * scale->pixel || side * rp_cross(doubled, from->light) < margin ||
        side * rp_cross(doubled, to->light) > -margin || to->contrast > 3 * from->contrast ||
        from->contrast > 3 * to->contrast)
        return false;
    rp_vector aside = side * 1.2 * scale->pixel / length * CMPLX(-cimag(edge), creal(edge));
    for (int eighth = 1; eighth < 8; eighth++) {
        rp_vector at = from->at + eighth / 8.0 * edge;
        float step = rp_scale_sample(scale, at + aside) - rp_scale_sample(scale, at - aside);
        if (!(step > 0.1 * (from->contrast + to->contrast)))
            return false;
    }
    return true;
}

const rp_saddle *rp_saddles_neighbour(const rp_saddles *saddles, const rp_saddle *from, int side) {
    const rp_saddle *nearest = NULL;
    rp_saddle *near[MAX_NEIGHBOURS];
    int count = 0;
    /* Where saddles are dense, long edges are left to a coarser scale. */
    for (int radius = TILE / 2; !nearest && radius <= LONGEST_EDGE && count < MAX_NEIGHBOURS / 4;
         radius *= 2) {
        double least = INFINITY;
        count = rp_saddles_near(saddles, from->at, radius * saddles->scale->pixel, near, MAX_NEIGHBOURS);
        for (int i = 0; i < count; i++) {
            double distance = rp_length(near[i]->at - from->at);
            if (distance < least && are_joined(saddles->scale, from, near[i], side)) {
                least = distance;
                nearest = near[i];
            }
        }
    }
    return nearest;
}
