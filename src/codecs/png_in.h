/* PNG, for the device to decode. */
#ifndef RP_CODECS_PNG_IN_H
#define RP_CODECS_PNG_IN_H

#include "codecs/packet.h"
#include "formats/image/types.h"

extern const rp_device_codec rp_png_decoder;

/* Checks the chunks' CRCs as it reads. False leaves the reader's page to the CPU. */
bool rp_pack_png(rp_reader *reader, rp_packet *packet);

#endif
