/* Which codecs the device has, and what the libraries would take for the same work. */
#ifndef RP_CODECS_CATALOGUE_H
#define RP_CODECS_CATALOGUE_H

#include "codecs/packet.h"
#include "formats/image/format.h"

/* A format may have several rows, which are tried in turn. The last row is zeroed. */
typedef struct rp_decoder {
    const rp_format *format;
    /* The reader is at its page, which the library can still read afterwards. False declines. */
    bool (*pack)(rp_reader *reader, rp_packet *packet);
    const rp_device_codec *codec;
} rp_decoder;

typedef struct rp_encoder {
    const rp_format *format;
    /* The options hold no defaults, and no origin. False declines. */
    bool (*prepare)(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);
    const rp_device_codec *codec;
} rp_encoder;

extern const rp_decoder rp_decoders[];
extern const rp_encoder rp_encoders[];

/* Both take a packet as packet.h says, and try the format's rows. */
bool rp_pack_page(rp_reader *reader, rp_packet *packet);
bool rp_prepare_image(const rp_format *format, const rp_layout *layout, const rp_write_options *options,
                      rp_packet *packet);
/* The room that they need. */
size_t rp_page_room(const rp_reader *reader);
size_t rp_file_room(const rp_layout *layout, size_t file_bytes);
size_t rp_image_room(const rp_layout *layout);

/* The codec that would take such an image; NULL if there is none. */
const rp_device_codec *rp_find_encoder(const rp_format *format, const rp_layout *layout,
                                       const rp_write_options *options);

/* Roughly one core's seconds in the library, for a frame. The first is 0 if the device has no such decoder.
 */
double rp_reading_seconds(const rp_reader *reader);
double rp_jpeg_reading_seconds(const rp_layout *layout);
double rp_writing_seconds(const rp_layout *layout);

#endif
