/* The paths of the files that are written for each item of each set. */
#ifndef RP_SINKS_SET_PATHS_H
#define RP_SINKS_SET_PATHS_H

#include "ring/sink.h"

static inline bool rp_has_set_files(const rp_sink *sink, const rp_sink_item *item) {
    return item->destination >= 0 && (sink->destinations[item->destination].kind == RP_TO_FOLDER ||
                                      sink->destinations[item->destination].kind == RP_TO_PATTERN);
}

/* `frame` is the item's source's, and only a folder needs the extension. Free the result; NULL if memory ran
 * out. */
char *rp_set_file_path(const rp_sink *sink, const rp_sink_item *item, int64_t set, const rp_frame_ref *frame,
                       const char *extension);
/* The same, with the placeholders that vary by set. */
char *rp_set_file_pattern(const rp_sink *sink, const rp_sink_item *item, const char *extension);

#endif
