/* The host's halves of the device's encoders of PNG and of deflated TIFF. */
#ifndef RP_CODECS_DEFLATE_OUT_H
#define RP_CODECS_DEFLATE_OUT_H

#include "codecs/packet.h"
#include "formats/image/types.h"

extern const rp_device_codec rp_png_encoder, rp_tiff_encoder;

bool rp_prepare_png(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);
bool rp_prepare_tiff(const rp_layout *layout, const rp_write_options *options, rp_packet *packet);

#endif
