#include "ring/course.h"

int rp_course_next(rp_course *course, rp_capture *source, rp_frame_ref *refs, int64_t *set, bool *is_lead_in,
                   rp_error *error) {
    if (course->position >= course->run.end) {
        RP_TRY(course->take_run(course->user, &course->run));
        course->fed_from = course->lead_in
                               ? rp_lead_in_start(course->lead_in, course->position, course->run.first)
                               : course->run.first;
    }
    do {
        RP_TRY(source->ops->next(source, refs, error));
        *set = course->position++;
    } while (*set < course->fed_from);
    *is_lead_in = *set < course->run.first;
    return RP_OK;
}
