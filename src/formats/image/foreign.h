/* Files that we know of but cannot read, so that a message can name them. */
#ifndef RP_FORMATS_IMAGE_FOREIGN_H
#define RP_FORMATS_IMAGE_FOREIGN_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* A kind of file that we know of but cannot read. */
typedef struct rp_foreign_kind {
    const char *name, *remedy;
} rp_foreign_kind;

/* These are the raw module's to read. Many have a TIFF's signature, and a preview as their first page. */
extern const rp_foreign_kind rp_camera_raw;
/* Both give NULL for what they do not know. */
const rp_foreign_kind *rp_foreign_kind_of_content(const uint8_t *start, size_t size);
const rp_foreign_kind *rp_foreign_kind_of_extension(const char *extension);
int rp_refuse_foreign(const rp_foreign_kind *kind, rp_error *error);

#endif
