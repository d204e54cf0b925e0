/* All that decides what a job writes, apart from its frames, as a list of names and values. The option table
 * says which options belong to it. Defaults are left out, so that a new option spoils no old state. */
#ifndef RP_CHECKPOINT_SETTINGS_H
#define RP_CHECKPOINT_SETTINGS_H

#include "capture/source.h"
#include "core/packing.h"
#include "plan/script.h"

typedef struct rp_settings {
    const rp_options *options;
    const rp_script *script; /* the whole pipeline */
    rp_capture *source;
    bool leaves_input_depth; /* as in rp_plan */
} rp_settings;

/* How the files that stages read go in. A stamp is the size and the time of change, and costs nothing. */
typedef enum rp_file_detail { RP_BY_STAMP, RP_BY_CONTENT, RP_WITHOUT_FILES } rp_file_detail;

/* Appends them as one string of bytes. */
void rp_pack_settings(rp_text *packed, const rp_settings *settings, rp_file_detail detail);
/* `before` is such a string's content. A difference gives RP_ERROR_INVALID, and is named. */
int rp_compare_settings(rp_bytes before, const rp_settings *settings, rp_file_detail detail, rp_error *error);
bool rp_has_same_cameras(rp_bytes before, const rp_capture *source);

#endif
