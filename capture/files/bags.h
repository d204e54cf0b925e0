/* Which inputs are ROS bags, and which files belong to one. The module `bags` reads them. */
#ifndef RP_CAPTURE_FILES_BAGS_H
#define RP_CAPTURE_FILES_BAGS_H

#include "capture/files/rig.h"

typedef struct rp_bag_input {
    const char *origin;    /* the first input, for messages */
    rp_file_list files;    /* at least one */
    rp_file_list metadata; /* the metadata.yaml of each folder that has one */
} rp_bag_input;

/* The module's entry. It sets `*container` as soon as that can be closed, and names the path in its message.
 * The paths outlive the container, and the lists do not. */
typedef int rp_open_bag_files(const rp_bag_input *input, const rp_capture_request *request,
                              rp_container **container, rp_error *error);

/* RP_AGAIN if `path` is no bag. All bags without a name are one recording, which the first of them opens; for
 * the others `*container` stays NULL. */
int rp_open_bag_input(rp_rig *rig, const char *name, const char *path, rp_container **container,
                      rp_error *error);

/* Visits the files of the bags among a source's inputs, also those that hold none of its frames. */
int rp_visit_bag_files(const rp_capture *source, int (*visit)(void *user, const char *path, rp_error *error),
                       void *user, rp_error *error);

#endif
