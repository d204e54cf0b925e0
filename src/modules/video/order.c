#include "modules/video/order.h"

#include "modules/video/trial.h"

bool rp_find_stamps(const rp_video_stream *stream, bool of_showing, int64_t *stamps) {
    /* Far beyond any clock, and far from overflowing. */
    const int64_t limit = INT64_MAX / 8;
    int64_t offset = 0, latest = -limit, step = 1;
    for (int i = 0; i < stream->packet_count; i++) {
        const rp_packet *packet = &stream->packets[i];
        int64_t stamp = of_showing ? packet->pts : packet->dts;
        if (packet->is_part) {
            stamps[i] = i ? stamps[i - 1] : -limit;
            continue;
        }
        if (stamp <= -limit || stamp >= limit || latest >= limit)
            return false;
        /* A key frame is shown after all that came before it. An edit list's hidden frames have no place. */
        if (packet->is_key && !packet->is_hidden && stamp + offset <= latest)
            offset = stamp + offset == latest ? offset : latest + step - stamp;
        stamps[i] = stamp + offset;
        if (packet->is_hidden)
            continue;
        int64_t distance = llabs(stamps[i] - latest);
        step = latest > -limit && distance && (step == 1 || distance < step) ? distance : step;
        latest = FFMAX(latest, stamps[i]);
    }
    return true;
}

/* As in Matroska, whose times are in milliseconds, beyond 1000 frames a second. */
static bool has_twins(const rp_video_stream *stream, const int64_t *stamps) {
    const rp_packet *packets = stream->packets;
    for (int i = 0; i < stream->packet_count; i++)
        for (int earlier = FFMAX(i - RP_MOST_DELAY, 0); !packets[i].is_hidden && earlier < i; earlier++)
            if (stamps[earlier] == stamps[i] && !packets[earlier].is_hidden)
                return true;
    return false;
}

/* Raw streams that were only wrapped in a container have timestamps in the order of decoding. */
static bool rank_by_stamps(rp_video_stream *stream, int64_t *stamps) {
    bool is_reordered = false;
    if (rp_find_stamps(stream, true, stamps) && !has_twins(stream, stamps))
        for (int i = 1; i < stream->packet_count; i++)
            is_reordered |= stamps[i] < stamps[i - 1];
    for (int i = 0; is_reordered && i < stream->packet_count; i++)
        stream->packets[i].rank = stamps[i];
    return is_reordered;
}

static int rank_by_decoding(rp_video_stream *stream, rp_error *error) {
    rp_trial trial = {stream, .ranks = true};
    int status = rp_trial_decode(&trial, 0, stream->packet_count, error);
    rp_trial_close(&trial);
    return status;
}

static void find_starts(rp_video_stream *stream) {
    int key = RP_NO_PACKET, start = 0, earlier_start = 0;
    for (int i = 0; i < stream->packet_count; i++) {
        rp_packet *packet = &stream->packets[i];
        /* Xvid marks the placeholder after a key frame as one too. */
        packet->is_key &= key == RP_NO_PACKET || packet->rank >= stream->packets[key].rank;
        if (packet->is_key) {
            earlier_start = start;
            start = i - (i && packet[-1].is_header);
            if (key == RP_NO_PACKET && start)
                stream->packets[0].fault = RP_FAULT_BEFORE_KEY;
            key = i;
        }
        packet->is_leading =
            key != RP_NO_PACKET &&
            (packet->is_part ? packet[-1].is_leading : packet->rank < stream->packets[key].rank);
        packet->start = packet->is_leading ? earlier_start : start;
    }
    for (int i = 0; i < stream->packet_count; i++)
        if (stream->packets[i].fault)
            rp_blame_packet(stream, i, stream->packets[i].fault);
}

int rp_order_packets(rp_video_stream *stream, rp_error *error) {
    int64_t *room = calloc(stream->packet_count, sizeof *room);
    if (!room)
        return rp_fail_memory(error);
    for (int i = 0; i < stream->packet_count; i++)
        stream->packets[i].rank = i;
    int status =
        stream->may_reorder && !rank_by_stamps(stream, room) ? rank_by_decoding(stream, error) : RP_OK;
    free(room);
    find_starts(stream);
    return status;
}
