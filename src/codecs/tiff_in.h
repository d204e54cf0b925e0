/* Compressed TIFF, for the device to decode. */
#ifndef RP_CODECS_TIFF_IN_H
#define RP_CODECS_TIFF_IN_H

#include "codecs/packet.h"
#include "formats/image/types.h"

extern const rp_device_codec rp_lzw_decoder, rp_tiff_inflater;

/* False leaves the reader's page to libtiff. */
bool rp_pack_lzw_tiff(rp_reader *reader, rp_packet *packet);
bool rp_pack_deflated_tiff(rp_reader *reader, rp_packet *packet);

#endif
