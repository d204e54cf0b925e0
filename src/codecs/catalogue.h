/* Which codecs the device has, and what the libraries would take for the same work. */
#ifndef RP_CODECS_CATALOGUE_H
#define RP_CODECS_CATALOGUE_H

#include "codecs/packet.h"
#include "formats/image/format.h"

/* The last row of each table is zeroed. */
typedef struct rp_decoder {
    const rp_format *format;
    /* The reader is at its page, which the library can still read afterwards. False declines. */
    bool (*pack)(rp_reader *reader, rp_packet *packet);
    const rp_device_codec *codec;
    double seconds,
        bytes; /* for a sample of a noisy scene: the library's on a core of a Xeon, and the file's */
    bool (*applies)(const rp_reader *reader); /* NULL if it does to all of the format */
} rp_decoder;

typedef struct rp_encoder {
    const rp_format *format;
    /* The options hold no defaults, and no origin. False declines. */
    bool (*prepare)(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);
    const rp_device_codec *codec;
} rp_encoder;

#define RP_JPEG_SECONDS 3e-9

extern const rp_decoder rp_decoders[];
extern const rp_encoder rp_encoders[];

/* For the reader's page, which it may still decline; NULL if there is none. */
const rp_decoder *rp_find_decoder(const rp_reader *reader);
/* By the format's row. The packet is as packet.h says. */
bool rp_prepare_image(const rp_format *format, const rp_layout *layout, const rp_write_options *options,
                      rp_packet *packet);
/* The room that a decoder's packet needs, and an encoder's. */
size_t rp_page_room(const rp_reader *reader);
size_t rp_file_room(const rp_layout *layout, size_t file_bytes);
size_t rp_image_room(const rp_layout *layout);

/* The codec that would take such an image; NULL if there is none. */
const rp_device_codec *rp_find_encoder(const rp_format *format, const rp_layout *layout,
                                       const rp_write_options *options);

/* Roughly one core's seconds in the library, for a frame. The first is 0 if the device has no such decoder.
 */
double rp_reading_seconds(const rp_reader *reader);
double rp_writing_seconds(const rp_layout *layout);

#endif
