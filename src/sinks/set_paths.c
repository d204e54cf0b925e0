#include "sinks/set_paths.h"

#include "core/path.h"

#include <inttypes.h>
#include <stdio.h>

static char *fill_in(const rp_destination *destination, const rp_path_fields *fields, const char *extension) {
    const char *base = destination->text;
    if (destination->kind == RP_TO_PATTERN)
        return rp_path_expand(base, fields);
    rp_text path = {0};
    rp_text_print(&path, "%s%s%s/%s.%s", base, *rp_base_name(base) ? "/" : "", fields->camera, fields->name,
                  extension);
    return rp_text_finish(&path);
}

char *rp_set_file_path(const rp_sink *sink, const rp_sink_item *item, int64_t set, const rp_frame_ref *frame,
                       const char *extension) {
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, set);
    return fill_in(&sink->destinations[item->destination],
                   &(rp_path_fields){item->camera, frame->key, frame->name, number}, extension);
}

char *rp_set_file_pattern(const rp_sink *sink, const rp_sink_item *item, const char *extension) {
    return fill_in(&sink->destinations[item->destination],
                   &(rp_path_fields){item->camera, "{frame}", "{name}", "{set}"}, extension);
}
