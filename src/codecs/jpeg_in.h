/* Packs baseline JPEG for the device's decoder. False leaves the frame to libjpeg. */
#ifndef RP_CODECS_JPEG_IN_H
#define RP_CODECS_JPEG_IN_H

#include "codecs/packet.h"
#include "formats/image/types.h"

extern const rp_device_codec rp_jpeg_decoder;

bool rp_pack_jpeg(rp_reader *reader, rp_packet *packet);
/* The counterpart of rp_decode_mjpeg: the result is RGB, and the frame must have the layout's size. */
bool rp_pack_mjpeg(const uint8_t *bytes, size_t size, const rp_layout *layout, rp_packet *packet);

#endif
