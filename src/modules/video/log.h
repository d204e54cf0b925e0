/* FFmpeg's log. It never reaches the terminal, but it is the only place where some damage shows. */
#ifndef RP_MODULES_VIDEO_LOG_H
#define RP_MODULES_VIDEO_LOG_H

#include <libavutil/error.h>
#include <stdatomic.h>

/* Call it before anything else of FFmpeg's. It holds for the whole process. */
void rp_av_take_log(void);

/* How often FFmpeg has complained of damage on the calling thread. */
unsigned rp_av_demuxer_complaints(void);
unsigned rp_av_decoder_complaints(void);
/* How often H.264 has skipped reference frames on it. Sound streams may, and any does after a seek. */
unsigned rp_av_reference_gaps(void);
/* As a decoder's `opaque`, it counts that decoder's complaints on any thread. Others may share it. */
atomic_uint *rp_av_complaint_counter(void);

#endif
