#include "sinks/video_rate.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_RATE = 30 };

static const rp_frame_ref *find_timed(const rp_frame_ref *refs, int count) {
    for (const rp_frame_ref *ref = refs; ref < refs + count; ref++)
        if (ref->present && ref->timed && !ref->repeat)
            return ref;
    return NULL;
}

int rp_find_timed_rate(rp_capture *source, double *rate, rp_error *error) {
    *rate = 0;
    if (source->ops->live || !source->ops->rewind || source->set_count < 2)
        return RP_OK;
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    if (!refs)
        return rp_fail_memory(error);
    int64_t first = 0;
    const rp_frame_ref *timed;
    for (int64_t set = 0;
         source->ops->next(source, refs, error) == RP_OK && (timed = find_timed(refs, source->camera_count));
         set++) {
        int64_t time = timed->time - timed->skew;
        first = set ? first : time;
        *rate = time > first ? 1e9 * (double)set / (double)(time - first) : 0;
    }
    source->ops->rewind(source);
    free(refs);
    return RP_OK;
}

static double rate_of(const rp_camera *camera, bool as_asked) {
    return as_asked ? camera->options.fps : camera->rate;
}

/* A held camera goes at the pace of the others, and live sets come at that of the fastest. */
static double stated_rate(const rp_capture *source, int camera, bool as_asked) {
    const rp_camera *own = &source->cameras[camera];
    if (!own->options.hold && !source->ops->live && rate_of(own, as_asked) > 0)
        return rate_of(own, as_asked);
    double fastest = 0;
    for (const rp_camera *other = source->cameras; other < source->cameras + source->camera_count; other++)
        fastest = fmax(fastest, other->options.hold ? 0 : rate_of(other, as_asked));
    return fastest;
}

double rp_choose_video_rate(const rp_capture *source, int camera, double timed_rate) {
    double asked = stated_rate(source, camera, true), stated = stated_rate(source, camera, false);
    if (asked > 0)
        return asked;
    if (timed_rate > 0 && fabs(timed_rate - stated) > 0.01 * stated)
        return timed_rate;
    return stated > 0 ? stated : USUAL_RATE;
}
