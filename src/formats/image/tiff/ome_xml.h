/* The elements of OME-XML that say where the planes are. Needs expat. */
#ifndef RP_FORMATS_IMAGE_TIFF_OME_XML_H
#define RP_FORMATS_IMAGE_TIFF_OME_XML_H

#include "core/text.h"

enum { RP_OME_Z, RP_OME_C, RP_OME_T, RP_OME_AXES };

/* Empty if there is none, or it is too long. */
typedef struct rp_ome_name {
    char text[76];
} rp_ome_name;

typedef struct rp_ome_image {
    rp_ome_name name;
    int64_t sides[RP_OME_AXES]; /* a channel with several samples counts once */
    int order[RP_OME_AXES];     /* the fastest axis first */
    size_t first_channel, channel_count, first_block, block_count;
} rp_ome_image;

/* A TiffData element: planes in a row of directories. */
typedef struct rp_ome_block {
    int64_t first[RP_OME_AXES];
    int64_t directory;
    int64_t count;  /* -1 for as many as there are */
    uint64_t other; /* stands for the file that has them; 0 for this one */
} rp_ome_block;

typedef struct rp_ome {
    rp_ome_image *images;
    rp_ome_name *channels;
    rp_ome_block *blocks;
    size_t image_count, channel_count, block_count;
    bool is_elsewhere; /* another file has the description */
} rp_ome;

/* A channel has so many `samples` in a pixel unless it says otherwise. Gives RP_ERROR_DATA or
 * RP_ERROR_MEMORY, without a message. Free `ome` either way. */
int rp_ome_parse(const char *xml, const char *file_name, int samples, rp_ome *ome);
void rp_ome_free(rp_ome *ome);

#endif
