#include "formats/image/isal_deflate.h"

#ifdef RP_HAVE_ISAL
#include <sys/param.h>

size_t rp_isal_deflate(rp_deflater *deflater, rp_deflation job) {
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tokens;
    stream->level_buf_size = sizeof deflater->tokens;
    stream->hist_bits = job.only_runs ? 1 : 0;
    stream->gzip_flag = job.in_zlib_wrapper ? IGZIP_ZLIB : IGZIP_DEFLATE;
    stream->flush = SYNC_FLUSH;
    stream->next_in = (uint8_t *)job.from;
    stream->next_out = job.to;
    stream->avail_out = job.room;
    /* Where ISA-L's fast loop begins a stream, it hashes the stream's address. So the stream begins with too
     * few bytes for that loop. */
    enum { FEW = 12 };
    stream->avail_in = MIN(job.size - 1, FEW);
    if (isal_deflate(stream) != COMP_OK)
        return 0;
    stream->avail_in = job.size - stream->total_in;
    stream->end_of_stream = !job.is_continued;
    return isal_deflate(stream) == COMP_OK && stream->avail_out > 0 ? stream->total_out : 0;
}
#endif
