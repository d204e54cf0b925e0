#include "formats/calibration/colour_maps.h"

#include "core/text.h"

#include <math.h>

typedef struct sampled_map {
    const char *names;
    int count;
    uint32_t stops[17]; /* 0xRRGGBB, evenly spaced */
} sampled_map;

/* Sampled from Matplotlib's tables. Magma, inferno, plasma and viridis are by Nathaniel J. Smith and Stefan
 * van der Walt, viridis with Eric Firing (CC0); turbo is by Anton Mikhailov, copyright 2019 Google LLC
 * (Apache-2.0); coolwarm is by Kenneth Moreland; RdYlGn is from ColorBrewer, copyright 2002 Cynthia Brewer,
 * Mark Harrower and The Pennsylvania State University (Apache-2.0). */
static const sampled_map sampled_maps[] = {
    {"viridis",
     17,
     {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26818e, 0x21908c, 0x1f9f88,
      0x28ae80, 0x3ebc74, 0x5dc963, 0x82d34c, 0xabdc32, 0xd5e21a, 0xfde725}},
    {"magma",
     17,
     {0x000004, 0x0a0822, 0x1d1146, 0x36106a, 0x50127c, 0x691c81, 0x822681, 0x9c2e7f, 0xb63779, 0xcf4170,
      0xe65163, 0xf5695c, 0xfb8761, 0xfea571, 0xfec387, 0xfde0a2, 0xfcfdbf}},
    {"inferno",
     17,
     {0x000004, 0x0b0724, 0x210c4a, 0x3c0965, 0x57106d, 0x70196e, 0x89226a, 0xa32b61, 0xbb3755, 0xd14644,
      0xe35932, 0xf1711e, 0xf98d0a, 0xfcab0f, 0xf9ca32, 0xf2e865, 0xfcffa4}},
    {"plasma",
     17,
     {0x0d0887, 0x310596, 0x4c02a1, 0x6600a7, 0x7e03a8, 0x9511a2, 0xa92396, 0xbb3587, 0xcb4778, 0xd9596a,
      0xe66c5c, 0xf07f4f, 0xf89441, 0xfdab33, 0xfdc328, 0xf9dd25, 0xf0f921}},
    {"turbo",
     17,
     {0x30123b, 0x4040a1, 0x466be3, 0x4293ff, 0x29bbec, 0x18dcc3, 0x31f299, 0x6bfd64, 0xa3fd3c, 0xcced34,
      0xedd03a, 0xfdae35, 0xfb8022, 0xec520f, 0xd23105, 0xac1701, 0x7a0403}},
    {"coolwarm",
     17,
     {0x3b4cc0, 0x4d68d7, 0x6282ea, 0x779af7, 0x8db0fe, 0xa3c2fe, 0xb8d0f9, 0xccd9ee, 0xdddddd, 0xecd3c5,
      0xf4c4ad, 0xf7b194, 0xf49a7b, 0xec7f63, 0xde604d, 0xcb3e38, 0xb40426}},
    {"rdylgn|ndvi",
     11,
     {0xa50026, 0xd73027, 0xf46d43, 0xfdae61, 0xfee08b, 0xffffbf, 0xd9ef8b, 0xa6d96a, 0x66bd63, 0x1a9850,
      0x006837}},
};

static double between_stops(const sampled_map *map, double x, int channel) {
    double position = x * (map->count - 1);
    int below = (int)fmin(position, map->count - 2), shift = 16 - 8 * channel;
    double low = map->stops[below] >> shift & 255, high = map->stops[below + 1] >> shift & 255;
    return (low + (high - low) * (position - below)) / 255;
}

/* D. A. Green's helix (2011), with start 0.5, -1.5 turns, hue 1 and gamma 1. */
static double cubehelix(double x, int channel) {
    static const double cosine[] = {-0.14861, -0.29227, 1.97294}, sine[] = {1.78277, -0.90649, 0};
    double angle = 2 * M_PI * (0.5 / 3 - 1.5 * x);
    return x + x * (1 - x) / 2 * (cosine[channel] * cos(angle) + sine[channel] * sin(angle));
}

/* May leave 0..1. */
static double evaluate(const char *name, double x, int channel) {
    enum { JET, HOT, CUBEHELIX };
    for (int i = 0; i < RP_COUNT(sampled_maps); i++)
        if (rp_choice_index(sampled_maps[i].names, name) >= 0)
            return between_stops(&sampled_maps[i], x, channel);
    switch (rp_choice_index("jet|hot|cubehelix", name)) {
    case JET:
        return 1.5 - fabs(4 * x - 3 + channel);
    case HOT:
        return channel == 2 ? 4 * x - 3 : x * 8 / 3 - channel;
    case CUBEHELIX:
        return cubehelix(x, channel);
    default:
        return x;
    }
}

int rp_colour_map(const char *name, float rgb[3 * RP_COLOUR_MAP_SIZE], rp_error *error) {
    if (rp_choice_index(RP_COLOUR_MAP_NAMES, name) < 0) {
        rp_error_set(error, "there is no colour map '%s'; choose from " RP_COLOUR_MAP_NAMES, name);
        rp_spelling spelling = {.word = name};
        rp_spelling_offer_choices(&spelling, RP_COLOUR_MAP_NAMES);
        rp_spelling_suggest(&spelling, error);
        return RP_ERROR_INVALID;
    }
    for (int i = 0; i < RP_COLOUR_MAP_SIZE; i++)
        for (int channel = 0; channel < 3; channel++)
            rgb[3 * i + channel] =
                (float)fmin(fmax(evaluate(name, i / (RP_COLOUR_MAP_SIZE - 1.0), channel), 0), 1);
    return RP_OK;
}
