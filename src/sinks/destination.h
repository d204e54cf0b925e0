/* Where images go: what -o and `save` mean. */
#ifndef RP_SINKS_DESTINATION_H
#define RP_SINKS_DESTINATION_H

#include "capture/source.h"

typedef enum rp_destination_kind { RP_TO_FOLDER, RP_TO_PATTERN, RP_TO_STREAM } rp_destination_kind;

typedef struct rp_destination {
    rp_destination_kind kind;
    const char *text;        /* as typed; borrowed */
    char *resolved;          /* absolute, without links */
    const rp_format *format; /* NULL if each image's default */
} rp_destination;

/* `format` is --format's value, or NULL. Free `resolved` after RP_OK. */
int rp_destination_parse(const char *text, const char *format, rp_destination *destination, rp_error *error);

/* The format for an image from a camera whose files have `input`, which may be NULL. Refuses one that cannot
 * hold the image. */
int rp_destination_format(const rp_destination *destination, const rp_format *input, const rp_layout *layout,
                          const rp_format **format, rp_error *error);
/* As typed, or from the resolved spelling. Free the result; NULL if memory ran out. */
char *rp_destination_path(const rp_destination *destination, bool resolved, const char *camera,
                          const rp_frame_ref *frame, const char *extension);

/* Whether the file or folder, found while scanning for inputs, is one that this destination makes. */
bool rp_destination_owns(const rp_destination *destination, const char *path, bool is_folder);

#endif
