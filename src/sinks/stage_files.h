/* The files that a pipeline reads: maps, calibrations, tables, kernels, and the headers that those include.
 */
#ifndef RP_SINKS_STAGE_FILES_H
#define RP_SINKS_STAGE_FILES_H

#include "capture/source.h"
#include "plan/script.h"

typedef int rp_file_visitor(void *user, const char *path, rp_error *error);

/* Visits every path that the stages could mean for some camera, whether or not a file is there. */
int rp_visit_stage_files(const rp_script *script, const rp_capture *source, rp_file_visitor *visit,
                         void *user, rp_error *error);

#endif
