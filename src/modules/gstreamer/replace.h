#ifndef RP_MODULES_GSTREAMER_REPLACE_H
#define RP_MODULES_GSTREAMER_REPLACE_H

#include <glib.h>

/* Every `old`, which is not empty, in a copy for g_free. JetPack 5's GLib lacks g_string_replace. */
static inline char *rp_gst_replace(const char *text, const char *old, const char *new) {
    char **pieces = g_strsplit(text, old, -1), *joined = g_strjoinv(new, pieces);
    g_strfreev(pieces);
    return joined;
}

#endif
