#include "modules/video/trial.h"

#include "modules/video/log.h"

/* A frame's rank is odd. A packet that gives none keeps the even one at which it was fed. */
static void take_frames(rp_trial *self) {
    while (avcodec_receive_frame(self->codec, self->frame) >= 0)
        if (self->ranks && self->frame->pts >= 0 && self->frame->pts < self->next)
            self->stream->packets[self->frame->pts].rank = 2 * self->shown++ + 1;
}

/* What the damage took may belong before or after the frames that the decoder still holds. */
static void doubt_held_frames(const rp_trial *self) {
    rp_packet *packets = self->stream->packets;
    for (int held = FFMAX(self->next - RP_MOST_DELAY, 0); self->shown && held < self->next; held++)
        packets[held].is_misplaced |= packets[held].rank % 2 == 0;
}

static int decode_next(rp_trial *self, rp_error *error) {
    int number = self->next++;
    rp_packet *own = &self->stream->packets[number];
    RP_TRY(rp_read_packet(&self->reader, self->stream, number, self->packet, error));
    own->rank = self->ranks ? 2 * self->shown : own->rank;
    self->packet->pts = self->packet->dts = number - (own->is_part && number);
    self->packet->flags &= ~AV_PKT_FLAG_DISCARD;
    unsigned complaints = rp_av_decoder_complaints(), gaps = rp_av_reference_gaps();
    bool is_damaged = avcodec_send_packet(self->codec, self->packet) < 0;
    take_frames(self);
    is_damaged |=
        rp_av_decoder_complaints() != complaints || (number > self->start && rp_av_reference_gaps() != gaps);
    own->met_damage |= is_damaged && own->start >= self->start && !own->is_header;
    if (self->ranks && own->met_damage)
        doubt_held_frames(self);
    return RP_OK;
}

int rp_trial_decode(rp_trial *self, int start, int end, rp_error *error) {
    if (!self->codec) {
        RP_TRY(rp_open_codec(self->stream, 1, &self->codec, error));
        self->codec->skip_loop_filter = self->codec->skip_idct = AVDISCARD_ALL;
        self->codec->err_recognition = 0; /* no checksum would fit */
        if (!(self->packet = av_packet_alloc()) || !(self->frame = av_frame_alloc()))
            return rp_fail_memory(error);
    }
    if (start > self->next) {
        avcodec_flush_buffers(self->codec);
        self->start = self->next = start;
    }
    while (self->next < end)
        RP_TRY(decode_next(self, error));
    if (self->ranks && self->stream->is_cut)
        doubt_held_frames(self);
    if (self->ranks && avcodec_send_packet(self->codec, NULL) >= 0)
        take_frames(self);
    return RP_OK;
}

void rp_trial_close(rp_trial *self) {
    av_frame_free(&self->frame);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    rp_packet_reader_close(&self->reader);
}
