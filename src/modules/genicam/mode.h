/* Sets a camera's format, size, controls, trigger and rate, and reads what it has made of them. */
#ifndef RP_MODULES_GENICAM_MODE_H
#define RP_MODULES_GENICAM_MODE_H

#include "core/options.h"
#include "modules/genicam/format.h"

#include <arv.h>

typedef enum rp_trigger { RP_FREE_RUNNING, RP_HARDWARE_TRIGGER, RP_SOFTWARE_TRIGGER } rp_trigger;

typedef struct rp_genicam_mode {
    rp_genicam_format format;
    ArvPixelFormat code;
    rp_layout layout; /* once decoded, before the options */
    size_t payload;
    rp_trigger trigger;
    char trigger_source[24];
    int64_t interval; /* in nanoseconds; 0 if it is not known */
    int64_t exposure; /* likewise */
    bool uses_ptp;
} rp_genicam_mode;

/* The controls are those that `options` has for the camera `name`. */
int rp_genicam_set_up(ArvCamera *camera, const rp_camera_options *wanted, const rp_options *options,
                      const char *name, const rp_log *log, rp_genicam_mode *mode, rp_error *error);

/* The names of the formats that the camera offers, and that can be read or else cannot, each after a space.
 */
void rp_genicam_describe_formats(ArvCamera *camera, bool readable, rp_text *text);

#endif
