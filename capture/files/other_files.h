/* Files whose extension does not settle whether they are frames. */
#ifndef RP_CAPTURE_FILES_OTHER_FILES_H
#define RP_CAPTURE_FILES_OTHER_FILES_H

#include "capture/files/rig.h"

/* By its name: an image, or a file such as cam1.10001. */
bool rp_may_be_frame(const char *name);

/* Drops the thumbnails of FITS files, and the files with a number for an extension unless they are images. */
void rp_drop_lookalikes(rp_file_list *files);

/* A camera that is set to RAW+JPEG saves each shot twice. Drops the finished copies, and says so. */
void rp_drop_copies_of_raws(rp_file_list *files, const rp_log *log);

/* Lidars and satellite receivers write .bin files, as some cameras do. Call this only for files that lie
 * beside images of other kinds. It drops those that are not meant as frames, and says so. */
void rp_drop_sensor_data(const rp_capture_request *request, rp_file_list *files);
bool rp_has_more_than_bin_files(const rp_file_list *files);

#endif
