/* A camera's features, as --control sets them and `rigpipe devices` lists them. */
#ifndef RP_MODULES_GENICAM_CONTROLS_H
#define RP_MODULES_GENICAM_CONTROLS_H

#include "core/text.h"

#include <arv.h>

/* `setting` is NAME=VALUE. A command takes 1 or true. */
int rp_genicam_set_feature(ArvCamera *camera, const char *setting, const rp_log *log, rp_error *error);
/* NULL if the camera lacks the feature, or cannot say. Valid until the feature is read again. */
const char *rp_genicam_read_feature(ArvCamera *camera, const char *name);
/* Whether it reads as one of the choices, such as "On|true". */
bool rp_genicam_feature_is(ArvCamera *camera, const char *name, const char *choices);

/* A line for each that can be set, with a line break before it. */
void rp_genicam_describe_features(ArvCamera *camera, rp_text *text);

#endif
