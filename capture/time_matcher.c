#include "capture/time_matcher.h"

#include "core/text.h"

#include <inttypes.h>

static int64_t distance(int64_t a, int64_t b) {
    return a == RP_NEVER || b == RP_NEVER ? RP_NEVER : imaxabs(a - b);
}

/* Without it, jitter would part cameras that run half an interval apart in every other set. */
static int64_t with_leeway(int64_t apart) {
    return apart - apart / 8;
}

static bool is_next_clearly_nearer(const rp_timeline *line, int64_t time) {
    return line->second <= time || distance(line->second, time) < with_leeway(distance(line->first, time));
}

static bool are_partners(const rp_time_matcher *matcher, const rp_timeline *a, const rp_timeline *b) {
    int64_t apart = distance(a->first, b->first);
    return (matcher->is_tolerance_given ? apart : with_leeway(apart)) <= matcher->tolerance &&
           !is_next_clearly_nearer(a, b->first) && !is_next_clearly_nearer(b, a->first);
}

static bool is_too_early(const rp_time_matcher *matcher, const rp_timeline *line,
                         const rp_timeline *reference) {
    return line->joins && line->first < reference->first && !are_partners(matcher, line, reference);
}

int64_t rp_time_propose(rp_time_matcher *matcher) {
    rp_timeline *end = matcher->lines + matcher->count;
    for (rp_timeline *line = matcher->lines; line < end; line++)
        line->joins = line->first != RP_NEVER;
    for (const rp_timeline *reference = matcher->lines; reference < end; reference++) {
        if (!reference->joins)
            continue;
        /* Frames that are too early for this reference go first, in a set of their own. */
        bool any_too_early = false;
        for (const rp_timeline *line = matcher->lines; line < end; line++)
            any_too_early |= is_too_early(matcher, line, reference);
        for (rp_timeline *line = matcher->lines; line < end; line++)
            line->joins = any_too_early ? is_too_early(matcher, line, reference)
                                        : line->joins && are_partners(matcher, line, reference);
        if (!any_too_early)
            return reference->first;
    }
    return RP_NEVER;
}

void rp_time_accept(rp_time_matcher *matcher, int64_t time) {
    int members = 0;
    int64_t miss = RP_NEVER;
    for (rp_timeline *line = matcher->lines; line < matcher->lines + matcher->count; line++) {
        if (line->joins) {
            members++;
            line->has_joined = true;
            line->last_joined = line->first;
        } else if (line->first != RP_NEVER || line->second != RP_NEVER) {
            int64_t ahead = distance(line->first != RP_NEVER ? line->first : line->second, time);
            int64_t behind = line->has_joined ? distance(line->last_joined, time) : RP_NEVER;
            miss = ahead < miss ? ahead : miss;
            miss = behind < miss ? behind : miss;
        }
    }
    if (miss == RP_NEVER || miss <= matcher->tolerance) /* a wider tolerance would not have helped */
        return;
    if (!matcher->unmatched_frames || miss < matcher->nearest_miss) {
        matcher->nearest_miss = miss;
        matcher->tolerance_at_miss = matcher->tolerance;
    }
    matcher->unmatched_frames += members;
}

bool rp_time_supersedes(const rp_time_matcher *matcher, int64_t time, int64_t held, int64_t next) {
    return next - time <= matcher->tolerance && distance(next, time) < distance(held, time);
}

void rp_time_warn_unmatched(const rp_time_matcher *matcher, const rp_log *log) {
    if (matcher->unmatched_frames)
        rp_log_write(log, RP_WARNING,
                     "%" PRId64
                     " frame%s went unmatched by some camera within %.4g ms, and the nearest miss was "
                     "%.4g ms; --tolerance sets that limit, and --hold CAM suits a slower camera",
                     matcher->unmatched_frames, rp_plural(matcher->unmatched_frames),
                     1e-6 * (double)matcher->tolerance_at_miss, 1e-6 * (double)matcher->nearest_miss);
}
