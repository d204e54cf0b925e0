#include "modules/video/frames.h"

#include "core/system.h"
#include "modules/video/losses.h"
#include "modules/video/order.h"

#include <math.h>

enum { USUAL_RATE = 25 };

static int compare_found(const void *a, const void *b) {
    const rp_found_frame *one = a, *other = b;
    return one->rank != other->rank ? FFDIFFSIGN(one->rank, other->rank) : one->packet - other->packet;
}

/* The n-th frame gets the n-th timestamp, also where those are in the order of decoding. */
static bool take_times(const rp_listing *self) {
    const rp_video_stream *stream = self->stream;
    int64_t *stamps = self->room;
    bool of_showing = rp_find_stamps(stream, true, stamps);
    if (!of_showing && !rp_find_stamps(stream, false, stamps))
        return false;
    for (int i = 0, shown = 0; i < stream->packet_count; i++)
        if (!stream->packets[i].is_hidden)
            stamps[shown++] = stamps[i];
    rp_sort_numbers(stamps, self->count);
    int64_t origin = of_showing && stamps[0] > 0 ? 0 : stamps[0];
    for (int i = 0; i < self->count; i++) {
        int64_t time =
            av_rescale_q(stamps[i] - origin, stream->header->time_base, (AVRational){1, RP_SECOND});
        if (time < 0 || time > INT64_MAX / 2)
            return false;
        self->found[i].time = time;
    }
    return true;
}

/* The mean of those near the median, as timestamps are rounded. 0 if they do not show it. */
static double usual_interval(const rp_listing *self) {
    int64_t *intervals = self->room;
    int count = self->count - 1, near = 0;
    for (int i = 0; i < count; i++)
        intervals[i] = self->found[i + 1].time - self->found[i].time;
    double sum = 0, median = (double)rp_sort_numbers(intervals, count);
    for (int i = 0; i < count; i++) {
        if (fabs((double)intervals[i] - median) <= median / 2) {
            sum += (double)intervals[i];
            near++;
        }
    }
    return near ? sum / near : 0;
}

static int number_frames(const rp_listing *self, double stated_rate, rp_error *error) {
    rp_video_stream *stream = self->stream;
    stream->packet_of = calloc(self->count + self->lost, sizeof *stream->packet_of);
    stream->times = calloc(self->count + self->lost, sizeof *stream->times);
    if (!stream->packet_of || !stream->times)
        return rp_fail_memory(error);
    for (const rp_found_frame *frame = self->found; frame < self->found + self->count; frame++) {
        stream->packets[frame->packet].frame = stream->frame_count;
        double step = frame + 1 < self->found + self->count
                          ? (double)(frame[1].time - frame->time) / (frame->lost_after + 1)
                          : fmin(self->interval, 1e12);
        for (int lost = 0; lost <= frame->lost_after; lost++) {
            int number = stream->frame_count++;
            stream->packet_of[number] = lost ? RP_NO_PACKET : frame->packet;
            stream->times[number] = stream->has_times ? frame->time + llround(lost * step)
                                                      : llround(fmin(number * 1e9 / stated_rate, 4e18));
            if (number && stream->times[number] <= stream->times[number - 1])
                stream->times[number] = stream->times[number - 1] + 1;
        }
    }
    return RP_OK;
}

/* The header's, unless the timestamps differ from it by more than their rounding. */
static double find_rate(const rp_video_stream *stream, double stated) {
    double seconds = 1e-9 * (double)(stream->times[stream->frame_count - 1] - stream->times[0]);
    double slack = fmin(av_q2d(stream->header->time_base), 1e-3) + 1e-6 + 1e-4 * seconds;
    int intervals = stream->frame_count - 1;
    return fabs(intervals / stated - seconds) <= slack ? stated : intervals / seconds;
}

static int find_delay(const rp_video_stream *stream) {
    int most = 0;
    for (int i = 0; stream->may_reorder && i < stream->packet_count; i++) {
        int delay = 0, frame = stream->packets[i].frame;
        for (int earlier = FFMAX(i - RP_MOST_DELAY, 0); frame != RP_NO_FRAME && earlier < i; earlier++)
            delay += stream->packets[earlier].frame > frame;
        most = FFMAX(most, delay);
    }
    return most;
}

static int list(rp_listing *self, AVFormatContext *format, rp_error *error) {
    rp_video_stream *stream = self->stream;
    for (int i = 0; i < stream->packet_count; i++)
        if (!stream->packets[i].is_hidden)
            self->found[self->count++] = (rp_found_frame){stream->packets[i].rank, .packet = i};
    if (!self->count)
        return RP_OK;
    qsort(self->found, self->count, sizeof *self->found, compare_found);

    double stated = av_q2d(av_guess_frame_rate(format, format->streams[stream->header->index], NULL));
    stated = stated >= 1e-2 && stated <= 1e6 ? stated : USUAL_RATE;
    stream->has_times = take_times(self);
    self->interval = stream->has_times ? usual_interval(self) : 0;
    self->interval = self->interval > 0 ? self->interval : 1e9 / stated;
    RP_TRY(rp_find_losses(self, format, error));
    for (int i = 0; i < stream->packet_count; i++)
        if (stream->packets[i].is_misplaced)
            rp_blame_packet(stream, i, stream->packets[i].met_damage ? RP_FAULT_DAMAGED : RP_FAULT_MISPLACED);
    RP_TRY(number_frames(self, stated, error));
    stream->rate = find_rate(stream, stated);
    stream->delay = find_delay(stream);
    return RP_OK;
}

int rp_list_frames(rp_video_stream *stream, AVFormatContext *format, rp_error *error) {
    rp_listing self = {stream, calloc(stream->packet_count, sizeof *self.found),
                       .room = calloc(stream->packet_count, sizeof *self.room)};
    int status = self.found && self.room ? list(&self, format, error) : rp_fail_memory(error);
    free(self.found);
    free(self.room);
    return status;
}
