#include "sinks/origin.h"

int rp_open_origin(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                   const rp_format *format, rp_reader **reader, rp_error *error) {
    const rp_frame_ref *frame = &set->refs[item->source];
    if (!frame->path || !rp_format_carries_tags(format) ||
        (sink->env->source->cameras[item->source].format != format &&
         rp_format_of_path(frame->path) != format))
        return RP_OK;
    int status = rp_reader_open(frame->path, NULL, reader, error);
    if (status == RP_ERROR_INVALID || (status == RP_OK && rp_reader_info(*reader)->format != format)) {
        rp_reader_close(*reader); /* its name misled, or it is headerless */
        *reader = NULL;
        return RP_OK;
    }
    if (status == RP_OK && rp_reader_page_count(*reader) > 1)
        status = rp_reader_seek(*reader, frame->index, error);
    if (status != RP_OK)
        rp_error_prepend(error, "its tags cannot be copied: ");
    return status;
}
