/* Refuses a flat folder whose cameras are not plain, and offers patterns for it. Each is tried on the files
 * first, and the one that reads most of them comes first. */
#ifndef RP_CAPTURE_FILES_OFFERS_H
#define RP_CAPTURE_FILES_OFFERS_H

#include "capture/files/flat_survey.h"
#include "capture/files/rig.h"

/* The names are alike, but their numbers could be frames' or cameras'. */
int rp_refuse_ambiguous_names(const rp_rig *rig, const rp_flat_survey *names, const rp_file_list *images,
                              rp_error *error);
int rp_refuse_mixed_names(const rp_rig *rig, const rp_flat_survey *names, const rp_file_list *images,
                          const char *one, const char *another, rp_error *error);
/* Adds only the patterns to a message. */
void rp_offer_patterns(const rp_rig *rig, rp_file_list *images, rp_error *error);

#endif
