/* Deflates a recording's frames on the GPU. Its lanes are its own, so it never waits for the pipeline's. */
#ifndef RP_SINKS_RECORD_COMPRESSOR_H
#define RP_SINKS_RECORD_COMPRESSOR_H

#include "capture/source.h"
#include "codecs/lanes.h"

/* Compiles the encoder. NULL if there is too little memory for lanes. */
rp_lanes *rp_open_recording_lanes(const rp_capture *source, const rp_options *options, rp_backend *backend,
                                  const rp_log *log);

/* As rp_write_image, for a TIFF. The library compresses what the device cannot, or could not in time. */
int rp_write_compressed(rp_lanes *lanes, const char *path, const rp_image *image, rp_write_options options,
                        rp_error *error);

#endif
