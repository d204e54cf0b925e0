#include "modules/video/scan.h"

#include "core/grow.h"
#include "modules/video/ending.h"
#include "modules/video/nal.h"
#include "modules/video/packets.h"

/* Beyond any codec's reordering, and enough to show the usual interval. */
enum { LOOK_AHEAD = 64 };

typedef struct scan {
    rp_video_stream *stream;
    rp_demuxer demuxer;
    AVPacket *packet;
    size_t capacity;
    bool ended_blank; /* the last packet did */
    /* For H.264 and HEVC, whose containers often mislabel key frames and say nothing of fields. */
    AVCodecParserContext *parser;
    AVCodecContext *parsed;
    enum AVPictureStructure open_field; /* of the last packet, if that was a first field */
} scan;

static void parse_picture(scan *self, rp_packet *entry) {
    AVCodecParserContext *parser = self->parser;
    uint8_t *unused;
    int size;
    av_parser_parse2(parser, self->parsed, &unused, &size, self->packet->data, self->packet->size,
                     AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
    self->stream->may_reorder |= parser->pict_type == AV_PICTURE_TYPE_B;
    enum AVPictureStructure field = parser->picture_structure;
    bool is_field = self->parsed->codec_id == AV_CODEC_ID_H264 &&
                    (field == AV_PICTURE_STRUCTURE_TOP_FIELD || field == AV_PICTURE_STRUCTURE_BOTTOM_FIELD);
    entry->is_part = is_field && self->open_field && field != self->open_field;
    self->open_field = is_field && !entry->is_part ? field : AV_PICTURE_STRUCTURE_UNKNOWN;
    entry->is_key = parser->key_frame == 1;
    entry->is_header = rp_has_only_headers(self->stream->header->codecpar, self->packet);
    entry->is_part |= entry->is_header;
}

/* In a predicted stream, zeros that run from one packet into the next are a hole in the file. */
static void examine_zeros(scan *self, rp_packet *entry) {
    static const uint8_t zeros[8];
    const AVPacket *packet = self->packet;
    bool is_long = packet->size >= (int)sizeof zeros;
    if (self->ended_blank && is_long && memcmp(packet->data, zeros, sizeof zeros) == 0)
        entry[-1].fault = entry->fault = RP_FAULT_DAMAGED;
    self->ended_blank =
        is_long && memcmp(packet->data + packet->size - sizeof zeros, zeros, sizeof zeros) == 0;
}

static int add_packet(scan *self, bool met_damage, rp_error *error) {
    rp_video_stream *stream = self->stream;
    const AVPacket *packet = self->packet;
    if (stream->packet_count == RP_MOST_PACKETS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "more frames than the limit of %d; split the file",
                       RP_MOST_PACKETS);
    rp_packet *grown = rp_grow(stream->packets, stream->packet_count, &self->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    stream->packets = grown;
    enum AVCodecID codec = stream->header->codecpar->codec_id;
    const AVCodecDescriptor *facts = avcodec_descriptor_get(codec);
    /* FFV1 counts as such a codec, but its frames may inherit the coder's state. */
    bool stands_alone = facts && facts->props & AV_CODEC_PROP_INTRA_ONLY && codec != AV_CODEC_ID_FFV1;
    stream->has_settings |= rp_brings_settings(packet);
    bool is_corrupt = packet->flags & AV_PKT_FLAG_CORRUPT ||
                      (self->parser && rp_has_blank_stretch(stream->header->codecpar, packet));
    rp_packet *entry = &grown[stream->packet_count++];
    *entry = (rp_packet){packet->pos,
                         packet->pts,
                         packet->dts,
                         .size = packet->size,
                         .frame = RP_NO_FRAME,
                         .blame = RP_NO_PACKET,
                         .fault = is_corrupt ? RP_FAULT_DAMAGED : RP_FAULT_NONE,
                         .is_key = stands_alone || packet->flags & AV_PKT_FLAG_KEY,
                         .is_part = codec == AV_CODEC_ID_VP8 && !(packet->data[0] & 0x10), /* show_frame */
                         .met_damage = met_damage || is_corrupt};
    if (facts && (facts->props & (AV_CODEC_PROP_LOSSY | AV_CODEC_PROP_INTRA_ONLY)) == AV_CODEC_PROP_LOSSY)
        examine_zeros(self, entry);
    if (self->parser)
        parse_picture(self, entry);
    entry->is_key &= !entry->is_part;
    entry->is_hidden = entry->is_part || packet->flags & AV_PKT_FLAG_DISCARD;
    return RP_OK;
}

static int open_parser(scan *self, rp_error *error) {
    const AVCodecParameters *parameters = self->stream->header->codecpar;
    if (parameters->codec_id != AV_CODEC_ID_H264 && parameters->codec_id != AV_CODEC_ID_HEVC) {
        self->stream->may_reorder = parameters->video_delay > 0;
        return RP_OK;
    }
    self->parser = av_parser_init(parameters->codec_id);
    self->parsed = avcodec_alloc_context3(NULL);
    if (!self->parser || !self->parsed || avcodec_parameters_to_context(self->parsed, parameters) < 0)
        return rp_fail_memory(error);
    self->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    return RP_OK;
}

static int read_packets(scan *self, int64_t enough, rp_error *error) {
    rp_video_stream *stream = self->stream;
    RP_TRY(rp_demuxer_open(&self->demuxer, error));
    RP_TRY(open_parser(self, error));
    stream->losses = rp_demuxer_reads(&self->demuxer, "mov") || rp_demuxer_reads(&self->demuxer, "avi")
                         ? RP_LOSSES_NONE
                     : rp_demuxer_reads(&self->demuxer, "matroska") || rp_demuxer_reads(&self->demuxer, "nut")
                         ? RP_LOSSES_REPORTED
                         : RP_LOSSES_SILENT;
    stream->has_no_chroma = rp_is_monochrome_h264(stream->header->codecpar);
    bool met_damage = false;
    for (int64_t shown = 0;
         rp_demuxer_read(&self->demuxer, stream->header->index, self->packet, &met_damage);) {
        RP_TRY(add_packet(self, met_damage, error));
        met_damage = false;
        shown += !stream->packets[stream->packet_count - 1].is_hidden;
        if (enough && shown - LOOK_AHEAD >= enough)
            return RP_OK;
    }
    if (self->demuxer.failure)
        return rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(self->demuxer.failure));
    stream->is_cut = met_damage;
    if (stream->packet_count)
        rp_examine_ending(stream, &self->demuxer);
    return RP_OK;
}

int rp_scan_packets(rp_video_stream *stream, int64_t enough, rp_error *error) {
    scan self = {stream, {.file = stream->file}, .packet = av_packet_alloc()};
    int status = self.packet ? read_packets(&self, enough, error) : rp_fail_memory(error);
    av_parser_close(self.parser);
    avcodec_free_context(&self.parsed);
    av_packet_free(&self.packet);
    rp_demuxer_close(&self.demuxer);
    return status;
}
