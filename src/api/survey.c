#include "api/survey.h"

#include "api/sets/set.h"
#include "capture/source.h"
#include "plan/white.h"

static int reserve(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    (void)camera;
    rp_image_free(owner);
    RP_TRY(rp_image_allocate_unset(owner, layout, error));
    *image = *(rp_image *)owner;
    return RP_OK;
}

void rp_survey_source(void *user, rp_sample_range *survey) {
    rp_capture *source = user;
    rp_error unused;
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    bool has_set = refs && source->ops->next(source, refs, &unused) == RP_OK;
    for (int camera = 0; has_set && camera < source->camera_count; camera++) {
        const rp_layout *layout = &source->cameras[camera].layout;
        bool is_settled = !rp_is_float_source(layout) && survey->greatest_share >= survey->enough_share;
        if (!refs[camera].present || layout->white_source != RP_WHITE_OF_CONTAINER || is_settled)
            continue;
        rp_image frame = {0};
        if (source->ops->load(source, camera, &refs[camera], &(rp_frame_target){reserve, .owner = &frame},
                              &unused) == RP_OK)
            rp_survey_frame(survey, &frame);
        rp_image_free(&frame);
    }
    source->ops->rewind(source);
    free(refs);
}

void rp_survey_set(void *set, rp_sample_range *survey) {
    const rp_frameset *frames = rp_set_images(set);
    for (int camera = 0; camera < frames->count; camera++) {
        const rp_layout *layout = &frames->frames[camera].layout;
        if (!frames->frames[camera].present || layout->white_source != RP_WHITE_OF_CONTAINER)
            continue;
        size_t pitch = rp_layout_row_bytes(layout);
        rp_image frame = {*layout, pitch, malloc(pitch * layout->height)};
        if (frame.data && rp_set_read(set, camera, frame.data, pitch * layout->height) == RP_OK)
            rp_survey_frame(survey, &frame);
        free(frame.data);
    }
}
