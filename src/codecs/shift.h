/* --shift, for frames that the host never sees. It is run as a codec is. */
#ifndef RP_CODECS_SHIFT_H
#define RP_CODECS_SHIFT_H

#include "codecs/packet.h"
#include "core/image.h"

extern const rp_device_codec rp_shifter;

enum { RP_SHIFT_ROOM = 64 };

bool rp_prepare_shift(const rp_layout *layout, rp_packet *packet);

#endif
