#include "plan/white.h"

#include <math.h>

static void survey_floats(rp_sample_range *survey, const float *row, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(row[i]))
            continue;
        survey->least_float = row[i] < survey->least_float ? row[i] : survey->least_float;
        survey->greatest_float = row[i] > survey->greatest_float ? row[i] : survey->greatest_float;
    }
}

static void survey_counts(rp_sample_range *survey, const rp_image *frame, const void *row, size_t count) {
    float greatest = 0;
    for (size_t i = 0; i < count; i++) {
        float sample = rp_row_sample(row, frame->layout.type, i);
        greatest = sample > greatest ? sample : greatest;
    }
    survey->greatest_share = fmaxf(survey->greatest_share, greatest / (float)(frame->layout.white + 1));
}

void rp_survey_frame(rp_sample_range *survey, const rp_image *frame) {
    const rp_layout *layout = &frame->layout;
    size_t count = (size_t)layout->width * layout->channels;
    for (int y = 0; layout->white_source == RP_WHITE_OF_CONTAINER && y < layout->height; y++) {
        /* Signed integers enter as floats too, with their own container's white. */
        if (rp_is_float_source(layout) && layout->white != UINT16_MAX)
            survey->greatest_float = INFINITY;
        else if (rp_is_float_source(layout))
            survey_floats(survey, rp_image_row(frame, y), count);
        else if (survey->greatest_share < survey->enough_share)
            survey_counts(survey, frame, rp_image_row(frame, y), count);
    }
}

unsigned rp_shown_whites(const rp_sample_range *survey) {
    /* Noise and highlights pass the ends a little. Black frames show nothing. */
    bool are_fractions =
        survey->least_float >= -0.25f && survey->greatest_float > 0 && survey->greatest_float <= 1.5f;
    return (are_fractions ? RP_SHOWN_FLOATS : 0) |
           (survey->greatest_share >= RP_TOP_QUARTER ? RP_SHOWN_COUNTS : 0);
}

float rp_shown_share(const rp_sample_range *survey) {
    float share = 1.0f / 64; /* 10 bits, so that dark frames do not suggest a depth that no sensor has */
    while (share <= survey->greatest_share)
        share *= 2;
    return share;
}

double rp_likely_white(const rp_plan_request *request, const rp_layout *layout) {
    bool is_guessed = layout->white_source == RP_WHITE_OF_CONTAINER && request->shown_share > 0;
    return is_guessed ? layout->white * request->shown_share : layout->white;
}

rp_layout rp_planned_input(const rp_plan_request *request, const rp_layout *given) {
    rp_layout layout = *given, source = *given;
    source.type = request->origin ? request->origin : given->type;
    bool is_float = rp_is_float_source(&source);
    if (layout.white_source == RP_WHITE_OF_CONTAINER &&
        request->shown_whites & (is_float ? RP_SHOWN_FLOATS : RP_SHOWN_COUNTS)) {
        /* A ratio, as the white of a stack may be a sum's. */
        layout.white /= is_float ? UINT16_MAX : 1;
        layout.full_scale /= is_float ? UINT16_MAX : 1;
        layout.white_source = RP_WHITE_OF_SOURCE;
    }
    if (!request->origin)
        layout.full_scale = layout.white;
    return layout;
}

int rp_check_white(const rp_plan_request *request, rp_plan *plan, const rp_layout *layout, rp_white_need need,
                   rp_error *error) {
    if (need == RP_TAKES_ANY_WHITE || layout->white_source != RP_WHITE_OF_CONTAINER)
        return RP_OK;
    bool is_float = rp_is_float_source(layout);
    bool awaits_survey = request->lacks_white && request->survey;
    plan->trusts_container |= !is_float && need == RP_NEEDS_WHITE_OF_FLOATS;
    if (!is_float && (need == RP_NEEDS_WHITE_OF_FLOATS || (need == RP_TAKES_LIKELY_WHITE && !awaits_survey)))
        return RP_OK;
    if (request->lacks_white)
        *request->lacks_white = true;
    return rp_fail(error, RP_ERROR_INVALID, "%s",
                   is_float ? "it needs the white level, which these floats neither state nor show by lying "
                              "in 0..1; give --white"
                            : "it needs the sensor's white level, which the frames neither state nor show; "
                              "give --bits, as in --bits 12, or --white");
}
