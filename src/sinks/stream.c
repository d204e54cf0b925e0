#include "sinks/stream.h"

#include "core/file.h"
#include "core/system.h"
#include "sinks/set_files.h"

#include <inttypes.h>
#include <unistd.h>

static size_t streamed_bytes(const rp_layout *layout) {
    return rp_layout_row_bytes(layout) * layout->height;
}

static int write_zeros(size_t size, rp_error *error) {
    static char zeros[1 << 16]; /* not const, which would store it in the binary */
    for (size_t part; size; size -= part) {
        part = size < sizeof zeros ? size : sizeof zeros;
        RP_TRY(rp_write_all(STDOUT_FILENO, "standard output", zeros, part, error));
    }
    return RP_OK;
}

int rp_stream_item(const rp_sink *sink, const rp_sink_set *set, int item, rp_layout *latest,
                   rp_sink_task *task, rp_error *error) {
    const rp_sink_item *own = &sink->items[item];
    if (!rp_sink_has(set, own))
        return write_zeros(streamed_bytes(latest), error);
    rp_image image = rp_sink_image(set, own);
    if (image.layout.width != latest->width || streamed_bytes(&image.layout) != streamed_bytes(latest))
        rp_log_write(sink->env->log, RP_WARNING,
                     "standard output: from set %" PRId64 " on, camera %s is %s in %zu bytes, and the stream "
                     "cannot say so; `resize` and --depth keep it even",
                     set->number, own->camera, rp_layout_describe(&image.layout).text,
                     streamed_bytes(&image.layout));
    *latest = image.layout;
    double start = rp_now();
    int status = rp_write_rows(STDOUT_FILENO, "standard output", &image, error);
    task->counts.seconds_writing = rp_now() - start;
    return rp_count_write(sink, set, item, task, status, error);
}

const char *rp_stream_pixel_format(const rp_layout *layout) {
    if (layout->channels == 1)
        return layout->type == RP_U8 ? "gray" : layout->type == RP_U16 ? "gray16le" : "grayf32le";
    if (layout->channels == 3 && layout->type != RP_F32)
        return layout->type == RP_U8 ? "rgb24" : "rgb48le";
    return NULL;
}
