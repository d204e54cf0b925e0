#include "modules/video/ending.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <unistd.h>

static const AVIndexEntry *index_entry(AVStream *stream, int number) {
#if LIBAVFORMAT_VERSION_MAJOR >= 59
    return avformat_index_get_entry(stream, number);
#else
    return number < stream->nb_index_entries ? &stream->index_entries[number] : NULL;
#endif
}

/* Each fragment is found from the one before, so a broken link hides all the rest. */
static bool has_broken_fragments(const rp_video_file *file) {
    bool is_fragmented = false;
    int64_t place = 0;
    for (uint8_t box[16]; place < file->size && pread(file->descriptor, box, sizeof box, place) >= 8;) {
        uint64_t size = AV_RB32(box) == 1 ? AV_RB64(box + 8) : AV_RB32(box);
        is_fragmented |= memcmp(box + 4, "moof", 4) == 0;
        if (!size && memcmp(box + 4, "mdat", 4) == 0) /* it runs to the end */
            return false;
        if (size < 8 || size > (uint64_t)(file->size - place))
            break;
        place += (int64_t)size;
    }
    return is_fragmented && place != file->size;
}

static void examine_mp4(rp_video_stream *stream, const rp_demuxer *demuxer) {
    AVStream *own = demuxer->format->streams[stream->header->index];
    const AVIndexEntry *entry;
    for (int i = stream->packet_count; (entry = index_entry(own, i)); i++)
        stream->unread += !(entry->flags & AVINDEX_DISCARD_FRAME);
    stream->is_cut = stream->unread || has_broken_fragments(stream->file);
}

void rp_examine_ending(rp_video_stream *stream, const rp_demuxer *demuxer) {
    rp_packet *last = &stream->packets[stream->packet_count - 1];
    int64_t size;
    if (rp_demuxer_reads(demuxer, "mov")) {
        examine_mp4(stream, demuxer);
    } else if (rp_demuxer_reads(demuxer, "avi")) {
        /* Its count includes the empty chunks of dropped frames, which may come last. FFmpeg shortens the
         * duration of a file that is smaller than its header says. */
        int64_t left = stream->header->nb_frames - FFMAX(last->dts, 0) - 1;
        stream->is_cut = left > 0 && stream->header->duration < stream->header->nb_frames;
        stream->unread = stream->is_cut ? left : 0;
    } else if (rp_demuxer_reads(demuxer, "yuv4mpegpipe")) {
        size = last->size + (int64_t)strlen("FRAME\n");
        stream->unread = (stream->file->size - last->position - last->size + size - 1) / size;
        stream->is_cut = stream->unread;
    } else if (rp_demuxer_reads(demuxer, "mpegts") && last->position >= 0 &&
               av_opt_get_int(demuxer->format->priv_data, "ts_packetsize", 0, &size) >= 0 && size > 0 &&
               (stream->file->size - last->position) % size) {
        last->fault = RP_FAULT_DAMAGED;
        last->met_damage = true;
    }
}
