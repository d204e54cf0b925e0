/* How a map's units relate to the frames'. For host halves whose "value" names the map. */
#ifndef RP_KERNELS_PARTS_MAP_UNITS_H
#define RP_KERNELS_PARTS_MAP_UNITS_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static inline bool rp_states_white(const rp_layout *layout) {
    return layout->white_source != RP_WHITE_OF_CONTAINER;
}

/* N if the value is 2^N - 1, the top of a depth of 8 to 16 bits; else 0. */
static inline int rp_depth_ending_at(double value) {
    for (int bits = 8; bits <= 16; bits++)
        if (value == (1 << bits) - 1)
            return bits;
    return 0;
}

/* Much software marks every 8-bit file as sRGB, so the mark says nothing between two of those. */
static inline int rp_refuse_picture_map(const rp_setup *setup, const rp_layout *frame, rp_error *error) {
    const rp_layout *map = &setup->map->layout;
    if (!map->is_picture || frame->is_picture || (map->eight_bit && frame->eight_bit))
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s is a picture, but the frames are counts; make it again without a curve such as gamma",
                   rp_option(setup, "value")->text);
}

/* `likely` is the scale that the doubt suggests. */
static inline int rp_doubt_map(const rp_setup *setup, const char *doubt, double likely, rp_error *error) {
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s %s; add scale=%.9g if so, or scale=1 if it is in the frames' counts",
                   rp_option(setup, "value")->text, doubt, likely);
}

/* A master of the shifted frames is in their counts; a camera's own file is not. */
static inline int rp_find_shifted_scale(const rp_setup *setup, double *scale, rp_error *error) {
    const rp_map_facts *map = setup->map;
    const rp_layout *frames = setup->source;
    double step = 1 << frames->shift, top = frames->eight_bit ? UINT8_MAX : UINT16_MAX;
    bool ends_in_zeros = map->is_whole && map->bits % (1u << frames->shift) == 0;
    bool states_unshifted = rp_states_white(&map->layout) &&
                            (map->layout.white == top || floor(map->layout.white / step) == frames->white);
    bool is_silent = !rp_states_white(&map->layout);
    bool is_doubtful_whole = !rp_is_float_source(&map->layout) && (ends_in_zeros || frames->drops_bits);
    /* A mean of N * step unshifted frames has the very fractions of a mean of N shifted ones. But no dark
     * lies far above the frames. */
    bool is_too_high = frames->shifted_mean > 0 && map->mean > 1.5 * frames->shifted_mean + 1;
    if (map->layout.file_shift)
        *scale = (1 << map->layout.file_shift) / step;
    else if (states_unshifted || map->most > top / step || (ends_in_zeros && map->least < map->most) ||
             (is_silent && map->has_even_numerators && !frames->drops_bits))
        *scale = 1 / step;
    else if (is_silent && (is_doubtful_whole || is_too_high))
        return rp_doubt_map(setup, "may not be shifted, as the frames are by --shift", 1 / step, error);
    return RP_OK;
}

static inline bool rp_looks_like_fractions(const rp_map_facts *map) {
    return rp_is_float_source(&map->layout) && map->mean > 0 && map->least > -0.05 && map->most < 1.05 &&
           !map->is_mean_of_counts;
}

/* The factor that brings the map's samples to the frames' units. Refuses where that is not plain. */
static inline int rp_find_map_scale(const rp_setup *setup, const rp_layout *frame, double *scale,
                                    rp_error *error) {
    const rp_map_facts *map = setup->map;
    const rp_layout *own = &map->layout, *frames = setup->source;
    *scale = 1;
    RP_TRY(rp_refuse_picture_map(setup, frame, error));
    if (map->least == 0 && map->most == 0)
        return RP_OK;
    if (own->is_picture && frame->is_picture) {
        *scale = rp_states_white(own) || !rp_is_float_source(own) ? frame->white / own->white : 1;
        return RP_OK;
    }
    bool frames_are_counts = frame->white > 2 && (!rp_is_float_source(frames) || rp_states_white(frames));
    if (frames_are_counts && rp_states_white(own) && own->white == 1 && rp_states_white(frames)) {
        *scale = frames->white;
        return RP_OK;
    }
    if (frames_are_counts && rp_looks_like_fractions(map) && !(rp_states_white(own) && own->white > 2))
        return rp_doubt_map(setup, "may be scaled to 0..1", frames->white, error);
    /* After a stage that changes the scale, the camera's depth and shift say nothing about the map. */
    if (rp_is_float_source(frames) || frame->white > frames->white || frame->white < frames->white / 2)
        return RP_OK;

    if (own->eight_bit && !frames->eight_bit)
        return frames->white <= UINT8_MAX
                   ? RP_OK
                   : rp_doubt_map(setup, "has 8 bits and the frames have more, so it may be scaled to 255",
                                  frames->white / UINT8_MAX, error);
    if (frames->eight_bit && !rp_is_float_source(own) && map->most > UINT8_MAX)
        return rp_doubt_map(setup, "has more bits than the frames' 8, so it may be scaled to its own white",
                            frames->white / own->white, error);
    if (frames->shift)
        RP_TRY(rp_find_shifted_scale(setup, scale, error));
    /* A white of 65535 may hold a sensor's fewer bits. */
    double white = floor(own->white * *scale);
    int depth = rp_depth_ending_at(white), frames_depth = rp_depth_ending_at(frames->white);
    if (rp_states_white(own) && own->white != UINT16_MAX && rp_states_white(frames) &&
        frames->white != UINT16_MAX && depth && frames_depth && depth != frames_depth)
        return rp_doubt_map(setup, "states another depth than the frames, so it may be of another mode",
                            *scale * (frames->white + 1) / (white + 1), error);
    return RP_OK;
}
#endif

#endif
