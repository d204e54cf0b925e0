/* The CUDA source of a codec. */
#ifndef RP_CODECS_SOURCE_H
#define RP_CODECS_SOURCE_H

#include "codecs/packet.h"

/* Kernel NAME is `rp_run_NAME(const rp_codec_job *jobs)`. Its grid has a row for each job, as wide as the
 * most blocks that one has. The caller frees the text; NULL if memory ran out. */
char *rp_codec_source(const rp_device_codec *codec);

#endif
