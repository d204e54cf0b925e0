#include "modules/raw/dng_shading.h"

#include "formats/image/number_types.h"
#include "modules/raw/sensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VIGNETTE = 3,
    MAP_TABLE = 7,
    MAP_POLYNOMIAL = 8,
    GAIN_MAP = 9,
    SCALE_PER_COLUMN = 13,
    MOST_OPCODES = 16
};
/* Where things lie among an opcode's bytes. Pairs have the vertical value first. */
enum { HEAD_BYTES = 16, FLAGS = 8, IS_OPTIONAL = 1, VIGNETTE_CENTRE = 40, VIGNETTE_BYTES = 56 };
enum { START = 0, END = 8, PLANE = 16, PLANES = 20, PITCH = 24, POINTS = 32, SPACING = 40, ORIGIN = 56 };
enum { MAP_PLANES = 72, GAINS = 76 };

typedef struct opcode {
    uint32_t kind;
    const uint8_t *bytes;
    bool is_on_mosaic;
} opcode;

typedef struct opcodes {
    opcode all[MOST_OPCODES];
    int count;
} opcodes;

/* Opcodes are big-endian in every file. */
static uint32_t whole_at(const uint8_t *bytes) {
    return rp_unsigned_at(bytes, 4, true);
}

static double real_at(const uint8_t *bytes, size_t size) {
    return rp_number_value((rp_number_type){'f', size, true}, bytes);
}

/* Of a gain map; axis 0 runs across. */
static uint32_t whole_along(const opcode *map, int field, int axis) {
    return whole_at(map->bytes + field + (axis ? 0 : 4));
}

static double real_along(const opcode *map, int field, int axis) {
    return real_at(map->bytes + field + (axis ? 0 : 8), 8);
}

static bool is_whole_map(const opcode *map, uint32_t size) {
    if (size < GAINS)
        return false;
    double gains = whole_at(map->bytes + MAP_PLANES);
    for (int axis = 0; axis < 2; axis++) {
        uint32_t points = whole_along(map, POINTS, axis), pitch = whole_along(map, PITCH, axis);
        double spacing = real_along(map, SPACING, axis);
        if (!pitch || pitch > (map->is_on_mosaic ? 2 : 1) || !(fabs(real_along(map, ORIGIN, axis)) < 1e3) ||
            (points > 1 && !(spacing > 1e-6 && spacing < 1e3)))
            return false;
        gains *= points;
    }
    return gains > 0 && gains * sizeof(float) <= size - GAINS;
}

static int list_opcodes(const rp_tiff_directory *raw, uint16_t tag, bool is_on_mosaic, opcodes *found,
                        rp_error *error) {
    const rp_tiff_entry *list = rp_tiff_find_entry(raw, tag);
    if (!list || rp_tiff_entry_bytes(list) < 4)
        return RP_OK;
    const uint8_t *at = list->values + 4, *end = list->values + rp_tiff_entry_bytes(list);
    for (uint32_t left = whole_at(list->values); left > 0; left--) {
        if (end - at < HEAD_BYTES || whole_at(at + HEAD_BYTES - 4) > end - at - HEAD_BYTES)
            return rp_fail_dng("its list of opcodes breaks off", error);
        const opcode own = {whole_at(at), at + HEAD_BYTES, is_on_mosaic};
        const uint32_t size = whole_at(own.bytes - 4);
        const bool is_optional = whole_at(at + FLAGS) & IS_OPTIONAL,
                   is_shading = own.kind == GAIN_MAP || own.kind == VIGNETTE;
        at = own.bytes + size;
        if (!is_optional &&
            (is_shading ? tag == RP_DNG_OPCODES_1 : own.kind > GAIN_MAP && own.kind <= SCALE_PER_COLUMN))
            return rp_fail(error, RP_ERROR_UNSUPPORTED,
                           "a DNG that needs an opcode for each row or column, or shading in OpcodeList1, "
                           "cannot be read; convert it to a TIFF");
        /* LibRaw applies those of a lossy file. */
        if ((own.kind == MAP_TABLE || own.kind == MAP_POLYNOMIAL) &&
            rp_tiff_number(raw, TIFFTAG_COMPRESSION, 0) != RP_DNG_LOSSY_JPEG)
            return rp_fail(error, RP_ERROR_UNSUPPORTED,
                           "a DNG whose samples need the opcode MapTable or MapPolynomial cannot be read; "
                           "convert it to a TIFF");
        if (!is_shading || tag == RP_DNG_OPCODES_1)
            continue;
        if (found->count == MOST_OPCODES ||
            (own.kind == VIGNETTE ? size < VIGNETTE_BYTES : !is_whole_map(&own, size)))
            return rp_fail_dng("its GainMap or FixVignetteRadial cannot be used", error);
        found->all[found->count++] = own;
    }
    return RP_OK;
}

/* Whether the map is for this one of R, Gr, Gb and B; and if so, by which of its planes. */
static bool covers(const opcode *map, const rp_layout *layout, int colour, uint32_t *plane) {
    bool has_channels = !map->is_on_mosaic && (layout->bayer || layout->channels == 3);
    *plane = (has_channels ? (colour + 1) / 2 : 0) - whole_at(map->bytes + PLANE);
    bool is_covered = *plane < whole_at(map->bytes + PLANES);
    *plane = (uint32_t)fmin(*plane, whole_at(map->bytes + MAP_PLANES) - 1);
    int site = rp_colour_at(layout->bayer, colour % 2, colour / 2); /* it is its own inverse */
    for (int axis = 0; map->is_on_mosaic && axis < 2; axis++)
        is_covered &=
            (whole_along(map, START, axis) + (site >> axis & 1)) % whole_along(map, PITCH, axis) == 0;
    return is_covered;
}

/* `place` is in units of the image's sides, from its corner. */
static double gain_of_map(const opcode *map, uint32_t plane, const double place[2]) {
    size_t index[2][2];
    double share[2], gain = 0;
    for (int axis = 0; axis < 2; axis++) {
        double last = whole_along(map, POINTS, axis) - 1;
        double at = last ? (place[axis] - real_along(map, ORIGIN, axis)) / real_along(map, SPACING, axis) : 0;
        at = fmin(fmax(at, 0), last);
        index[axis][0] = (size_t)at;
        index[axis][1] = (size_t)ceil(at);
        share[axis] = at - floor(at);
    }
    for (int corner = 0; corner < 4; corner++) {
        size_t point = index[1][corner / 2] * whole_along(map, POINTS, 0) + index[0][corner % 2];
        gain += (corner % 2 ? share[0] : 1 - share[0]) * (corner / 2 ? share[1] : 1 - share[1]) *
                real_at(map->bytes + GAINS + (point * whole_at(map->bytes + MAP_PLANES) + plane) * 4, 4);
    }
    return gain;
}

/* 1 + k0 r^2 + ... + k4 r^10, where r is 1 at the corner that is farthest from the centre. */
static double gain_of_vignette(const opcode *own, const int size[2], const double place[2]) {
    double distance = 0, farthest = 0, sum = 0;
    for (size_t axis = 0; axis < 2; axis++) {
        double centre = real_at(own->bytes + VIGNETTE_CENTRE + 8 * axis, 8);
        distance += pow((place[axis] - centre) * size[axis], 2);
        farthest += pow(fmax(centre, 1 - centre) * size[axis], 2);
    }
    for (size_t term = 5; term-- > 0;)
        sum = (sum + real_at(own->bytes + 8 * term, 8)) * distance / farthest;
    return 1 + sum;
}

/* Nearly always all maps have one grid, and span the image. That grid then serves as it is. */
static int choose_grid(const opcodes *found, const int size[2], rp_shading_map *grid, rp_error *error) {
    const opcode *first = found->all;
    bool is_shared = true;
    for (const opcode *own = first; own < first + found->count; own++) {
        is_shared = is_shared && own->kind == GAIN_MAP &&
                    memcmp(own->bytes + POINTS, first->bytes + POINTS, MAP_PLANES - POINTS) == 0;
        for (int axis = 0; own->kind == GAIN_MAP && axis < 2; axis++)
            if (whole_along(own, START, axis) > size[axis] / 16.0 + 1 ||
                whole_along(own, END, axis) < size[axis] * 15 / 16.0 - 1)
                return rp_fail(error, RP_ERROR_UNSUPPORTED,
                               "a DNG with a GainMap for only a part of its image cannot be read; convert it "
                               "to a TIFF");
    }
    for (int axis = 0; axis < 2; axis++) {
        uint32_t points = is_shared ? whole_along(first, POINTS, axis) : 0;
        bool fits = points >= 2 && points <= RP_SHADING_SIDE;
        grid->points[axis] = fits ? (int)points : RP_SHADING_SIDE;
        grid->origin[axis] = (fits ? real_along(first, ORIGIN, axis) * size[axis] : 0) - 0.5;
        grid->step[axis] =
            size[axis] * (fits ? real_along(first, SPACING, axis) : 1.0 / (RP_SHADING_SIDE - 1));
    }
    return RP_OK;
}

static int fill_grid(const opcodes *found, const rp_layout *layout, rp_shading_map *grid, rp_error *error) {
    const int size[] = {layout->width, layout->height};
    RP_TRY(choose_grid(found, size, grid, error));
    for (int point = 0; point < grid->points[0] * grid->points[1]; point++) {
        const int index[] = {point % grid->points[0], point / grid->points[0]};
        double place[2];
        for (int axis = 0; axis < 2; axis++)
            place[axis] = (grid->origin[axis] + index[axis] * grid->step[axis] + 0.5) / size[axis];
        for (int colour = 0; colour < 4; colour++) {
            double gain = 1;
            uint32_t plane;
            for (const opcode *own = found->all; own < found->all + found->count; own++)
                gain *= own->kind == VIGNETTE                 ? gain_of_vignette(own, size, place)
                        : covers(own, layout, colour, &plane) ? gain_of_map(own, plane, place)
                                                              : 1;
            if (!(gain >= 0 && gain < 1e3))
                return rp_fail_dng("its shading gains do not lie between 0 and 1000", error);
            grid->gains[point][colour] = (float)gain;
        }
    }
    return RP_OK;
}

int rp_dng_find_shading(const rp_tiff_directory *raw, const rp_layout *layout, rp_shading_map **shading,
                        rp_error *error) {
    opcodes found = {0};
    RP_TRY(list_opcodes(raw, RP_DNG_OPCODES_1, false, &found, error));
    RP_TRY(list_opcodes(raw, RP_DNG_OPCODES_2, layout->bayer, &found, error));
    RP_TRY(list_opcodes(raw, RP_DNG_OPCODES_3, false, &found, error));
    if (!found.count)
        return RP_OK;
    *shading = malloc(sizeof **shading);
    return *shading ? fill_grid(&found, layout, *shading, error) : rp_fail_memory(error);
}
