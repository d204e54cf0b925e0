#include "modules/raw/dng_colour.h"

#include "geometry/matrix.h"

#include <math.h>
#include <string.h>

typedef struct chromaticity {
    double x, y;
} chromaticity;

static const chromaticity d65 = {0.3127, 0.3290};

/* By EXIF's numbers for light sources. */
static const chromaticity illuminants[] = {
    [1] = {0.3324, 0.3474},  /* daylight, as D55 */
    [2] = {0.3721, 0.3751},  /* fluorescent, as F2 */
    [3] = {0.4476, 0.4074},  /* tungsten, as A */
    [4] = {0.3324, 0.3474},  /* flash */
    [9] = {0.3324, 0.3474},  /* fine weather */
    [10] = {0.3127, 0.3290}, /* cloudy */
    [11] = {0.2990, 0.3149}, /* shade */
    [12] = {0.3131, 0.3371}, /* daylight fluorescent, as F1 */
    [13] = {0.3458, 0.3586}, /* day white, as F8 */
    [14] = {0.3721, 0.3751}, /* cool white */
    [15] = {0.4091, 0.3941}, /* white, as F3 */
    [16] = {0.4402, 0.4031}, /* warm white, as F4 */
    [17] = {0.4476, 0.4074}, /* A */
    [18] = {0.3484, 0.3516}, /* B */
    [19] = {0.3101, 0.3162}, /* C */
    [20] = {0.3324, 0.3474}, /* D55 */
    [21] = {0.3127, 0.3290}, /* D65 */
    [22] = {0.2990, 0.3149}, /* D75 */
    [23] = {0.3457, 0.3585}, /* D50 */
    [24] = {0.4234, 0.3990}, /* studio tungsten */
};

/* How the camera sees colours under one light. */
typedef struct calibration {
    chromaticity light; /* zeroed if the file names none that we know */
    double from_xyz[9], to_xyz[9];
} calibration;

/* False unless the tag has just so many numbers. */
static bool read_numbers(const rp_tiff_directory *tags, uint16_t tag, int count, double *numbers) {
    bool is_whole = rp_dng_count(tags, tag) == (uint64_t)count;
    for (int i = 0; is_whole && i < count; i++)
        is_whole = isfinite(numbers[i] = rp_tiff_real(tags, tag, i));
    return is_whole;
}

static bool read_calibration(const rp_tiff_directory *tags, int index, calibration *found) {
    double own[9], balance[3];
    if (!read_numbers(tags, TIFFTAG_COLORMATRIX1 + index, 9, found->from_xyz))
        return false;
    if (read_numbers(tags, TIFFTAG_CAMERACALIBRATION1 + index, 9, own))
        rp_matrix_multiply(own, found->from_xyz, found->from_xyz);
    if (read_numbers(tags, TIFFTAG_ANALOGBALANCE, 3, balance))
        for (int i = 0; i < 9; i++)
            found->from_xyz[i] *= balance[i / 3];
    uint64_t light = rp_tiff_number(tags, TIFFTAG_CALIBRATIONILLUMINANT1 + index, 0);
    found->light = illuminants[light < RP_COUNT(illuminants) ? light : 0];
    return rp_matrix_invert(found->from_xyz, found->to_xyz);
}

static void respond(const double from_xyz[9], chromaticity light, double response[3]) {
    rp_matrix_apply(from_xyz, (const double[]){light.x / light.y, 1, (1 - light.x - light.y) / light.y},
                    response);
}

/* The reciprocal of the correlated colour temperature, by McCamy's formula, within the range where it holds.
 */
static double warmth(chromaticity light) {
    double n = fmin(fmax((light.x - 0.3320) / fmax(light.y - 0.1858, 1e-3), -1), 1);
    return 1 / (((-449 * n + 3525) * n - 6823.3) * n + 5520.33);
}

/* The second calibration's share under a light. */
static double share_under(const calibration pair[2], chromaticity light) {
    double first = warmth(pair[0].light);
    return fmin(fmax((warmth(light) - first) / (warmth(pair[1].light) - first), 0), 1);
}

/* False if its matrix is singular. */
static bool mix(const calibration pair[2], double share, calibration *mixed) {
    for (int i = 0; i < 9; i++)
        mixed->from_xyz[i] = pair[0].from_xyz[i] + share * (pair[1].from_xyz[i] - pair[0].from_xyz[i]);
    mixed->light.x = pair[0].light.x + share * (pair[1].light.x - pair[0].light.x);
    mixed->light.y = pair[0].light.y + share * (pair[1].light.y - pair[0].light.y);
    return rp_matrix_invert(mixed->from_xyz, mixed->to_xyz);
}

/* The light follows from the matrix, and the matrix from the light; a few rounds settle both. */
static double share_for_neutral(const calibration pair[2], const double neutral[3]) {
    double share = 0.5, xyz[3];
    calibration mixed;
    for (int round = 0; round < 12 && mix(pair, share, &mixed); round++) {
        rp_matrix_apply(mixed.to_xyz, neutral, xyz);
        double sum = xyz[0] + xyz[1] + xyz[2];
        share = (share + share_under(pair, (chromaticity){xyz[0] / sum, xyz[1] / sum})) / 2;
    }
    return share;
}

/* From colours that were balanced for the calibration's light, which Bradford's transform then adapts to D65.
 */
static void find_matrix(const calibration *own, double matrix[9]) {
    static const double to_cones[9] = {0.8951, 0.2664, -0.1614, -0.7502, 1.7135,
                                       0.0367, 0.0389, -0.0685, 1.0296};
    static const double to_srgb[9] = {3.2409699, -1.5373832, -0.4986108, -0.9692436, 1.8759675,
                                      0.0415551, 0.0556301,  -0.2039770, 1.0569715};
    double neutral[3], before[3], after[3], from_cones[9];
    respond(own->from_xyz, own->light, neutral);
    respond(to_cones, own->light, before);
    respond(to_cones, d65, after);
    rp_matrix_multiply(to_cones, own->to_xyz, matrix);
    for (int i = 0; i < 9; i++)
        matrix[i] *= neutral[i % 3] * after[i / 3] / before[i / 3];
    rp_matrix_invert(to_cones, from_cones);
    rp_matrix_multiply(from_cones, matrix, matrix);
    rp_matrix_multiply(to_srgb, matrix, matrix);
}

static bool are_positive(const double numbers[3]) {
    return numbers[0] > 0 && numbers[1] > 0 && numbers[2] > 0;
}

void rp_dng_find_colour(const rp_tiff_directory *tags, rp_colour_tags *colour) {
    double neutral[3], white[2];
    bool has_neutral = read_numbers(tags, TIFFTAG_ASSHOTNEUTRAL, 3, neutral) && are_positive(neutral);
    bool has_light = read_numbers(tags, TIFFTAG_ASSHOTWHITEXY, 2, white) && white[1] > 0;
    const chromaticity light = has_light ? (chromaticity){white[0], white[1]} : d65;

    calibration pair[2], own;
    int count = read_calibration(tags, 0, pair);
    count += read_calibration(tags, 1, pair + count);
    bool has_matrix = count > 0;
    if (count == 2 && pair[0].light.y && pair[1].light.y && warmth(pair[0].light) != warmth(pair[1].light)) {
        has_matrix =
            mix(pair, has_neutral ? share_for_neutral(pair, neutral) : share_under(pair, light), &own);
    } else if (count) { /* writers of a single matrix name any light, and readers take it for daylight */
        own = pair[count - 1];
        own.light = d65;
    }
    if (has_matrix)
        find_matrix(&own, colour->matrix);
    if (has_matrix && has_light && !has_neutral) {
        respond(own.from_xyz, light, neutral);
        has_neutral = are_positive(neutral);
    }
    for (int i = 0; has_neutral && i < 3; i++)
        colour->gains[i] = 1 / neutral[i];
    colour->stated |= (has_neutral ? RP_GAINS : 0) | (has_matrix ? RP_MATRIX : 0);
}
