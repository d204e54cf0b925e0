/* An irregularity counts as a loss only beside damage. Elsewhere the camera or the encoder meant it. */
#include "modules/video/losses.h"

#include "modules/video/trial.h"

#include <libavutil/parseutils.h>
#include <math.h>

/* A header or timestamp that makes more frames lost than this is itself taken to be damaged. */
enum { MOST_LOST = 1000000 };

static int compare_numbers(const void *a, const void *b) {
    return FFDIFFSIGN(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t rp_sort_numbers(int64_t *numbers, int count) {
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return count ? numbers[(count - 1) / 2] : 0;
}

static void lose_after(rp_listing *self, rp_found_frame *frame, double count) {
    int added = count < 1 ? 0 : count > MOST_LOST - self->lost ? 1 : (int)count;
    frame->lost_after += added;
    self->lost += added;
}

static bool any_met_damage(const rp_video_stream *stream, int first, int end) {
    while (first < end && !stream->packets[first].met_damage)
        first++;
    return first < end;
}

/* Asks the decoder, where the demuxer may have said nothing. */
static int look_for_damage(rp_trial *trial, int first, int end, bool *is_found, rp_error *error) {
    const rp_video_stream *stream = trial->stream;
    if (stream->losses == RP_LOSSES_SILENT && !any_met_damage(stream, first, end))
        RP_TRY(rp_trial_decode(trial, stream->packets[first].start, end, error));
    *is_found = stream->losses != RP_LOSSES_NONE && any_met_damage(stream, first, end);
    return RP_OK;
}

static bool follows_a_pause(const rp_listing *self, const rp_packet *packet) {
    return packet > self->stream->packets && packet->dts != AV_NOPTS_VALUE &&
           packet[-1].dts != AV_NOPTS_VALUE &&
           1e9 * av_q2d(self->stream->header->time_base) * ((double)packet->dts - (double)packet[-1].dts) >
               1.5 * self->interval;
}

static int examine_gap(rp_listing *self, rp_trial *trial, rp_found_frame *before, rp_error *error) {
    rp_video_stream *stream = self->stream;
    double missing = round((double)(before[1].time - before->time) / self->interval) - 1;
    if (missing < 1)
        return RP_OK;
    /* A demuxer may mark a packet or two early, and a frame's neighbours may be some packets away. */
    int margin = stream->may_reorder ? RP_MOST_DELAY / 2 : 2;
    int later = FFMAX(before->packet, before[1].packet),
        end = FFMIN(later + margin + 1, stream->packet_count);
    int first = FFMAX(FFMAX(FFMIN(before->packet, before[1].packet), later - RP_MOST_DELAY) - margin, 0);
    bool is_loss;
    RP_TRY(look_for_damage(trial, first, end, &is_loss, error));
    for (int i = first; is_loss && i < end; i++) {
        const rp_packet *packet = &stream->packets[i];
        /* Damage that broke a packet's header most likely began in the packet before. */
        if (i && packet->met_damage && packet->fault != RP_FAULT_DAMAGED &&
            stream->losses == RP_LOSSES_REPORTED)
            rp_blame_packet(stream, i - 1, RP_FAULT_DAMAGED);
        if (packet->met_damage || follows_a_pause(self, packet))
            rp_blame_packet(stream, i, RP_FAULT_AFTER_LOSS);
    }
    is_loss |= stream->is_cut && stream->may_reorder && end == stream->packet_count;
    lose_after(self, before, is_loss ? missing : 0);
    return RP_OK;
}

/* The next key frame after `frame`, or NULL; and how many frames lie from the one to the other. */
static rp_found_frame *next_key(const rp_listing *self, rp_found_frame *frame, int64_t *length) {
    for (*length = 0; frame + 1 < self->found + self->count;) {
        *length += 1 + frame->lost_after;
        if (self->stream->packets[(++frame)->packet].is_key)
            return frame;
    }
    return NULL;
}

/* Without timestamps of its own, a stream shows a loss only by a group of frames that is short. That proves
 * it if all sound groups have one length, as a camera's do. */
static int examine_groups(rp_listing *self, rp_trial *trial, rp_error *error) {
    int groups = 0, regular = 0;
    int64_t length;
    rp_found_frame *first = self->stream->packets[self->found->packet].is_key
                                ? self->found
                                : next_key(self, self->found, &length);
    for (rp_found_frame *key = first; key && (key = next_key(self, key, &length));)
        self->room[groups++] = length;
    int64_t usual = rp_sort_numbers(self->room, groups);
    for (int i = 0; i < groups; i++)
        regular += self->room[i] == usual;
    if (regular < 2 || 2 * regular < groups)
        return RP_OK;
    for (int pass = 0; pass < 2; pass++) {
        for (rp_found_frame *key = first, *next; (next = next_key(self, key, &length)); key = next) {
            bool is_damaged = true;
            if (length % usual && !pass)
                RP_TRY(look_for_damage(trial, key->packet, FFMAX(next->packet, next[-1].packet) + 1,
                                       &is_damaged, error));
            if (!is_damaged)
                return RP_OK;
            if (length % usual && pass)
                lose_after(self, next - 1, (double)(usual - length % usual));
        }
    }
    return RP_OK;
}

/* When the stream should end, in nanoseconds; 0 if the header does not say. */
static double stated_end(const rp_video_stream *stream, const AVFormatContext *format) {
    const AVDictionaryEntry *tag = av_dict_get(stream->header->metadata, "DURATION", NULL, 0);
    int64_t microseconds = 0;
    if (tag && av_parse_time(&microseconds, tag->value, true) >= 0)
        return 1e3 * (double)microseconds;
    /* MP4's is only that of the samples which its index lists. */
    bool is_stated =
        format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && stream->losses != RP_LOSSES_NONE;
    return is_stated && stream->has_times && format->duration > 0 ? 1e3 * (double)format->duration : 0;
}

int rp_find_losses(rp_listing *self, const AVFormatContext *format, rp_error *error) {
    rp_video_stream *stream = self->stream;
    rp_found_frame *last = &self->found[self->count - 1];
    rp_trial trial = {.stream = stream};
    int status = RP_OK;
    for (rp_found_frame *frame = self->found; status == RP_OK && stream->has_times && frame < last; frame++)
        status = examine_gap(self, &trial, frame, error);
    if (status == RP_OK && stream->losses == RP_LOSSES_SILENT && !self->lost)
        status = examine_groups(self, &trial, error);
    rp_trial_close(&trial);
    double untold = round((stated_end(stream, format) - (double)last->time) / self->interval) - 1;
    if (stream->is_cut)
        lose_after(self, last,
                   stream->unread ? (double)stream->unread - self->lost : fmax(!self->lost, untold));
    return status;
}
