/* Opens a file of lenses, whatever its syntax. Private to src/formats. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_FILE_H
#define RP_FORMATS_CALIBRATION_LENS_FILE_H

#include "formats/calibration/lens_entries.h"

typedef struct rp_lens_file {
    rp_document document;
    rp_lens_entries entries;
} rp_lens_file;

/* Close it whatever the status. */
int rp_lens_file_open(const rp_lens_request *request, rp_lens_file *file, rp_error *error);
void rp_lens_file_close(rp_lens_file *file);

#endif
