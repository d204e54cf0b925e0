#include "ring/schedule.h"

int rp_schedule_next(rp_schedule *schedule, rp_capture *source, const atomic_bool *has_first,
                     rp_frame_ref *refs, int64_t *set, bool *is_warm_up, rp_error *error) {
    if (schedule->position >= schedule->range.end) {
        RP_TRY(schedule->take_range(schedule->user, &schedule->range));
        schedule->fed_from =
            schedule->warm_up ? rp_warm_up_start(schedule->warm_up, schedule->position, schedule->range.first)
                              : schedule->range.first;
    }
    do {
        RP_TRY(source->ops->next(source, refs, error));
        *set = schedule->position++;
    } while (*set < schedule->fed_from && !rp_warm_up_wants(schedule->warm_up, refs, has_first));
    *is_warm_up = *set < schedule->range.first;
    return RP_OK;
}
