/* JPEG, for the device to encode. Its result is the scan, without headers or the end marker. */
#ifndef RP_CODECS_JPEG_OUT_H
#define RP_CODECS_JPEG_OUT_H

#include "codecs/packet.h"
#include "formats/image/types.h"

extern const rp_device_codec rp_jpeg_encoder;

/* False leaves the image to libjpeg. The options hold no defaults. Rows must be aligned to 4 bytes. */
bool rp_prepare_jpeg(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);

#endif
