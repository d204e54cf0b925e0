/* Streams beside the three queues, and kernels that are not passes. */
#ifndef RP_CUDA_STREAMS_H
#define RP_CUDA_STREAMS_H

#include "core/backend.h"

extern const rp_stream_ops rp_cuda_streams;

#endif
