/* Calibration files of other programs, which would otherwise be reported by their first syntax error. */
#ifndef RP_FORMATS_CALIBRATION_UNKNOWN_H
#define RP_FORMATS_CALIBRATION_UNKNOWN_H

#include "core/error.h"

#include <stdbool.h>

/* What the text seems to be, as in "mrcal's"; NULL if it is no format known to be foreign. It is a guess, so
 * use it only for a file that could not be read. */
const char *rp_guess_foreign_format(const char *path, const char *text);
/* Whether it begins as a YAML or JSON calibration would. */
bool rp_begins_as_yaml(const char *text);
/* `guess` may be NULL. `remedy` says what to give instead. */
int rp_refuse_unknown_format(const char *guess, const char *remedy, rp_error *error);

#endif
