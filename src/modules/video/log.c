#include "modules/video/log.h"

#include "core/error.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <pthread.h>
#include <stdbool.h>

static _Thread_local unsigned of_demuxers, of_decoders, gaps;
static atomic_uint counters[256], counters_taken;

/* Sound files cause some errors too, about their metadata or their encoder's bookkeeping. */
static bool tells_of_damage(int level, const char *format) {
    static const char *const harmless[] = {"SEI",
                                           "VUI",
                                           "APP fields",
                                           "buffering period",
                                           "Overread",
                                           "mmco: unref",
                                           "number of reference frames"};
    if (level > AV_LOG_ERROR)
        return strstr(format, "concealing") || strstr(format, "syncing from");
    for (int i = 0; i < RP_COUNT(harmless); i++)
        if (strstr(format, harmless[i]))
            return false;
    return true;
}

static void count(void *context, int level, const char *format, va_list arguments) {
    (void)arguments;
    level &= 0xff; /* the rest is a colour */
    gaps += level == AV_LOG_DEBUG && strstr(format, "Frame num gap");
    if (!context || level > AV_LOG_DEBUG || !tells_of_damage(level, format))
        return;
    const AVClass *kind = *(const AVClass **)context;
    of_demuxers += kind == avformat_get_class();
    if (kind != avcodec_get_class())
        return;
    /* The program may have decoders of its own, and demuxers have some for their parsers. */
    atomic_uint *counter = ((AVCodecContext *)context)->opaque;
    if ((uintptr_t)counter - (uintptr_t)counters < sizeof counters) {
        of_decoders++;
        ++*counter;
    }
}

static void install(void) {
    av_log_set_callback(count);
}

void rp_av_take_log(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

unsigned rp_av_demuxer_complaints(void) {
    return of_demuxers;
}

unsigned rp_av_decoder_complaints(void) {
    return of_decoders;
}

unsigned rp_av_reference_gaps(void) {
    return gaps;
}

atomic_uint *rp_av_complaint_counter(void) {
    return &counters[counters_taken++ % RP_COUNT(counters)];
}
