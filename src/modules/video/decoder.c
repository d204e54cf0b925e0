/* Each packet is fed with its frame's number as its timestamp, so a frame that goes missing moves no other.
 *
 * A run of decoding starts at a key frame. With FFmpeg's threads a complaint cannot be traced to its packet,
 * so the run is then done again on one. Nothing after a damaged packet is decoded until the next key frame.
 */
#include "modules/video/decoder.h"

#include "modules/video/cache.h"
#include "modules/video/log.h"
#include "modules/video/packets.h"

#include <pthread.h>

/* After a jump, a warm-up looks at the frames just before. */
enum { KEPT_BEFORE_A_JUMP = 8 };

/* Beyond these, each run passes the frame before its packet is fed, so its timestamp must be wrong. */
enum { MOST_RUNS = 4 };

typedef enum run_state { STOPPED, FEEDING, DRAINING } run_state;

struct rp_decoder {
    pthread_mutex_t lock;
    rp_video_stream *stream;
    rp_packet_reader reader;
    rp_frame_cache cache;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    int threads;      /* that the caller allows */
    int last_suspect; /* a run that starts up to this packet has one thread */

    run_state state;
    bool is_threaded;
    bool awaits_refresh; /* that is why it has a run-up */
    int start;           /* the packet at which the run began */
    int first_start;     /* only packets with this start or a later one count; the others are a run-up */
    int next;            /* packet */
    int reached;         /* the frames below this have come out */
    unsigned complaints;
};

static unsigned count_complaints(const rp_decoder *self) {
    return self->is_threaded ? *(atomic_uint *)self->codec->opaque : rp_av_decoder_complaints();
}

static int begin_run(rp_decoder *self, int start, int first_start, rp_error *error) {
    bool is_threaded = self->threads > 1 && start > self->last_suspect;
    self->state = STOPPED;
    if (self->codec && is_threaded == self->is_threaded)
        avcodec_flush_buffers(self->codec);
    else
        RP_TRY(rp_open_codec(self->stream, is_threaded ? self->threads : 1, &self->codec, error));
    self->state = FEEDING;
    self->awaits_refresh = false;
    self->is_threaded = is_threaded;
    self->next = self->start = start;
    self->first_start = first_start;
    self->reached = RP_NO_FRAME;
    self->complaints = count_complaints(self);
    return RP_OK;
}

static void drain(rp_decoder *self) {
    if (self->state == FEEDING)
        avcodec_send_packet(self->codec, NULL);
    self->state = DRAINING;
}

static bool counts(const rp_decoder *self, const rp_packet *packet) {
    return packet->start >= self->first_start && packet->blame == RP_NO_PACKET && !packet->is_header;
}

/* RP_AGAIN if that has ended the run. */
static int meet_fault(rp_decoder *self, int number, rp_fault fault, rp_error *error) {
    const rp_packet *packets = self->stream->packets, *own = &packets[number];
    if (self->is_threaded && fault == RP_FAULT_DAMAGED) {
        self->last_suspect = self->next;
        self->state = STOPPED;
        return RP_AGAIN;
    }
    /* A picture that is refreshed bit by bit would carry the run-up's damage past the key frame. */
    if (self->awaits_refresh && fault == RP_FAULT_DAMAGED && own->start == self->start && !own->is_header) {
        rp_blame_packet(self->stream, number, fault);
        self->state = STOPPED;
        return RP_AGAIN;
    }
    if (!counts(self, own))
        return RP_OK;
    /* Some key frames only begin to refresh the picture, so the seek may be at fault, and not the file. */
    if (own->start == self->start && self->start > 0 && packets[self->start - 1].blame == RP_NO_PACKET) {
        RP_TRY(begin_run(self, packets[self->start - 1].start, self->start, error));
        self->awaits_refresh = fault == RP_FAULT_NO_PICTURE;
        return RP_AGAIN;
    }
    rp_blame_packet(self->stream, number, fault);
    if (fault == RP_FAULT_DAMAGED && !own->is_leading)
        drain(self);
    return RP_OK;
}

/* Follows each call of the codec. */
static int check_call(rp_decoder *self, bool has_failed, rp_error *error) {
    unsigned before = self->complaints;
    self->complaints = count_complaints(self);
    if (!has_failed && self->complaints == before)
        return RP_OK;
    return meet_fault(self, FFMAX(self->next - 1, self->start), RP_FAULT_DAMAGED, error);
}

static int feed(rp_decoder *self, rp_error *error) {
    const rp_packet *own = &self->stream->packets[self->next];
    if (self->next == self->stream->packet_count ||
        (own->blame != RP_NO_PACKET && own->fault < RP_FAULT_NO_PICTURE && own->start >= self->first_start &&
         !own->is_leading)) {
        drain(self);
        return RP_OK;
    }
    RP_TRY(rp_read_packet(&self->reader, self->stream, self->next, self->packet, error));
    self->next++;
    /* A second field must not rename its frame. */
    self->packet->pts = own->is_part && self->next > 1 ? own[-1].frame : own->frame;
    self->packet->dts = AV_NOPTS_VALUE;
    int result = avcodec_send_packet(self->codec, self->packet);
    av_packet_unref(self->packet);
    return result == AVERROR(ENOMEM) ? rp_fail_memory(error) : check_call(self, result < 0, error);
}

/* The frames up to `end` that were fed will not come out any more. */
static int pass_over(rp_decoder *self, int end, rp_error *error) {
    const rp_video_stream *stream = self->stream;
    for (int packet = self->start; self->reached == RP_NO_FRAME && packet < self->next; packet++)
        if (stream->packets[packet].frame != RP_NO_FRAME && stream->packets[packet].frame < end)
            RP_TRY(meet_fault(self, packet, RP_FAULT_NO_PICTURE, error));
    for (int frame = self->reached; frame != RP_NO_FRAME && frame < end; frame++)
        if (stream->packet_of[frame] != RP_NO_PACKET && stream->packet_of[frame] < self->next)
            RP_TRY(meet_fault(self, stream->packet_of[frame], RP_FAULT_NO_PICTURE, error));
    return RP_OK;
}

static int accept_frame(rp_decoder *self, int least, rp_error *error) {
    const rp_video_stream *stream = self->stream;
    AVFrame *frame = self->frame;
    if (frame->pts < FFMAX(self->reached, 0) || frame->pts >= stream->frame_count ||
        stream->packet_of[frame->pts] == RP_NO_PACKET)
        return RP_OK;
    int number = (int)frame->pts, packet = stream->packet_of[number];
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        RP_TRY(meet_fault(self, packet, RP_FAULT_DAMAGED, error));
    RP_TRY(pass_over(self, number, error));
    self->reached = number + 1;
    if (number < least || !counts(self, &stream->packets[packet]))
        return RP_OK;
    return rp_cache_add(&self->cache, frame) ? RP_OK : rp_fail_memory(error);
}

static int end_run(rp_decoder *self, rp_error *error) {
    int end = 0;
    for (int packet = self->start; packet < self->next; packet++)
        end = FFMAX(end, self->stream->packets[packet].frame + 1);
    RP_TRY(pass_over(self, end, error));
    self->state = STOPPED;
    return RP_OK;
}

/* One frame out, or one packet in. Frames from `least` on are kept. */
static int step(rp_decoder *self, int least, rp_error *error) {
    if (!self->is_threaded) /* the count is this thread's, which may have served other streams since */
        self->complaints = count_complaints(self);
    run_state state = self->state;
    int result = avcodec_receive_frame(self->codec, self->frame);
    if (result == AVERROR(ENOMEM))
        return rp_fail_memory(error);
    RP_TRY(check_call(self, result < 0 && result != AVERROR(EAGAIN) && result != AVERROR_EOF, error));
    if (result >= 0)
        return accept_frame(self, least, error);
    if (state == DRAINING || result == AVERROR_EOF)
        return end_run(self, error);
    return self->state == FEEDING ? feed(self, error) : RP_OK;
}

static bool run_leads_to(const rp_decoder *self, int number) {
    int packet = self->stream->packet_of[number], start = self->stream->packets[packet].start;
    return self->state != STOPPED && number >= self->reached && start >= self->first_start &&
           (self->state == DRAINING ? packet < self->next : start <= FFMAX(self->next, self->first_start));
}

static int explain(const rp_video_stream *stream, int packet, rp_error *error) {
    if (packet == RP_NO_PACKET)
        return rp_fail(error, RP_ERROR_DATA, "lost, as the file is damaged or cut short here");
    const rp_packet *cause = &stream->packets[stream->packets[packet].blame];
    if (cause->fault == RP_FAULT_BEFORE_KEY)
        return rp_fail(error, RP_ERROR_DATA, "depends on frames before the file's start");
    if (cause->fault == RP_FAULT_AFTER_LOSS)
        return rp_fail(error, RP_ERROR_DATA, "depends on frames that are lost, as the file is damaged");
    if (cause->fault == RP_FAULT_NO_PICTURE)
        return rp_fail(error, RP_ERROR_DATA,
                       "gives no picture; it is damaged, or needs a frame that is missing");
    if (cause->fault == RP_FAULT_MISPLACED)
        return rp_fail(error, RP_ERROR_DATA,
                       "its place among the frames is uncertain, as the file is damaged here");
    if (cause->frame == RP_NO_FRAME)
        return rp_fail(error, RP_ERROR_DATA, "depends on damaged data");
    if (cause != &stream->packets[packet])
        return rp_fail(error, RP_ERROR_DATA, "may depend on frame %d, which is damaged", cause->frame);
    return rp_fail(
        error, RP_ERROR_DATA, "damaged%s",
        stream->has_times ? "" : "; as the file has no timestamps, frames erased with it may be uncounted");
}

static int decode_to(rp_decoder *self, int number, AVFrame **frame, rp_error *error) {
    const rp_video_stream *stream = self->stream;
    int packet = stream->packet_of[number], window = self->cache.capacity;
    bool is_jump = number < self->reached || number - self->reached > window;
    int least = number - (is_jump ? KEPT_BEFORE_A_JUMP : window);
    for (int runs = 0; packet != RP_NO_PACKET && stream->packets[packet].blame == RP_NO_PACKET;) {
        const AVFrame *found = rp_cache_take(&self->cache, number);
        if (found)
            return (*frame = av_frame_clone(found)) ? RP_OK : rp_fail_memory(error);
        int start = stream->packets[packet].start, status = RP_OK;
        if (run_leads_to(self, number))
            status = step(self, least, error);
        else if (runs++ < MOST_RUNS)
            status = begin_run(self, start, start, error);
        else
            rp_blame_packet(self->stream, packet, RP_FAULT_MISPLACED);
        av_frame_unref(self->frame);
        if (status < 0) {
            self->state = STOPPED;
            return status;
        }
    }
    return explain(stream, packet, error);
}

int rp_decoder_take(rp_decoder *self, int number, int threads, AVFrame **frame, rp_error *error) {
    pthread_mutex_lock(&self->lock);
    self->state = threads == self->threads ? self->state : STOPPED;
    self->threads = threads;
    int status = decode_to(self, number, frame, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Under the lock, so that a race detector sees why the buffer may be filled again. */
void rp_decoder_give_back(rp_decoder *self, AVFrame *frame) {
    pthread_mutex_lock(&self->lock);
    av_frame_free(&frame);
    pthread_mutex_unlock(&self->lock);
}

rp_decoder *rp_decoder_new(rp_video_stream *stream, int callers) {
    rp_decoder *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (rp_decoder){PTHREAD_MUTEX_INITIALIZER, stream, .packet = av_packet_alloc(),
                         .frame = av_frame_alloc(), .last_suspect = RP_NO_PACKET};
    if (self->packet && self->frame && rp_cache_init(&self->cache, callers + KEPT_BEFORE_A_JUMP))
        return self;
    rp_decoder_free(self);
    return NULL;
}

void rp_decoder_free(rp_decoder *self) {
    if (!self)
        return;
    rp_cache_free(&self->cache);
    av_frame_free(&self->frame);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    rp_packet_reader_close(&self->reader);
    free(self);
}
