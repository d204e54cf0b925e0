/* The types that pass between the image codecs and their callers. */
#ifndef RP_FORMATS_IMAGE_TYPES_H
#define RP_FORMATS_IMAGE_TYPES_H

#include "core/image.h"
#include "core/options.h"
#include "core/packing.h"
#include "core/pool.h"

typedef struct rp_reader rp_reader;
typedef struct rp_codec rp_codec;

typedef struct rp_format {
    const char *name;       /* as --format takes it */
    const char *extensions; /* "tif|tiff" */
    bool lossless_image;    /* describes itself and keeps every sample, so it can be the default output */
    const rp_codec *codec;
} rp_format;

extern const rp_format rp_format_png, rp_format_tiff, rp_format_jpeg, rp_format_pnm, rp_format_npy,
    rp_format_raw, rp_format_fits;

typedef struct rp_file_info {
    const rp_format *format; /* by the file's content, where that differs from its extension */
    /* RP_U16, also for 8-bit files, or RP_F32. White is the container's, and 65535 for floats. The pattern is
     * RP_BAYER_NONE unless the file or its pixel format states one. */
    rp_layout layout;
    int stored_bits; /* 8 for anything that expands to 8 bits */
    rp_coding
        packet; /* of the frame's own bytes, which a read into an image of that coding leaves as they are */
} rp_file_info;

enum { RP_PART_NAME_SIZE = 160 };

/* The cameras in a file that may hold several, each of which is a part: the channels and positions of a
 * stack, or the extensions of a FITS file. */
typedef struct rp_parts {
    int count; /* 0 if the file's pages are simply its frames */
    bool has_planes_and_times;
    int set_size; /* how many files hold the data set, if there are others */
} rp_parts;

/* Names a frame within its file. Zeroed, that is the first. */
typedef struct rp_page {
    const char *part; /* NULL if the file has none */
    int64_t number;   /* within the part */
} rp_page;

/* When, where and how a frame was taken: the tags that pass between formats. Zero or an empty string means
 * that the file does not say. */
typedef struct rp_shot {
    char time[32];    /* of the exposure's start, as in "2020-01-31T10:00:00.25"; the fraction is optional */
    bool has_zone;    /* else the time is that of an unknown clock */
    int zone_minutes; /* east of UTC */
    bool has_place, has_altitude;
    double latitude, longitude; /* in degrees north and east */
    double altitude;            /* in metres above the sea */
    char camera[72], artist[72];

    /* These are one camera's, and do not outlast a merge. */
    double exposure; /* in seconds */
    double iso;
    double focal_length; /* in millimetres */
    char band[72];       /* or filter */
} rp_shot;

typedef struct rp_band_name {
    char text[272];
} rp_band_name;

typedef void rp_frame_visitor(const rp_reader *frame, void *user);

/* The frames that were merged over time into one image. */
typedef struct rp_frame_series {
    int64_t count;
    bool keeps_exposure;   /* the first frame's is true of the image */
    double exposure;       /* the image's, in seconds; 0 if it has no one exposure */
    const char *view_path; /* of the frame that the first was registered onto; NULL if there is none */
    rp_page view_page;
    /* Opens each frame's file in turn. `frame` is NULL for one that cannot be read. */
    void (*visit)(const struct rp_frame_series *series, rp_frame_visitor *visitor, void *user);
} rp_frame_series;

/* The frame that an image was made from. */
typedef struct rp_origin {
    const rp_reader *reader; /* at its page, and of any format; NULL if there is none */
    const rp_reader *view;   /* of the frame that a registered image was fitted to; NULL if there is none */
    unsigned changes;
    bool is_aligned; /* it is merged from cameras, of which none states other world coordinates than this
                        frame */
    rp_band_name bands[RP_MAX_CHANNELS]; /* of an image whose channels are cameras */
    int band_count;
    const rp_frame_series *series; /* of which that frame is the first; NULL if it stands alone */
} rp_origin;

typedef struct rp_write_options {
    int quality;    /* JPEG's; 0 means 95 */
    bool overwrite; /* without it an existing file is an error, and stays as it is */
    bool (*is_equivalent)(const char *own, const char *existing); /* as in rp_new_file */
    rp_compression compression;
    rp_pool *pool; /* whose idle workers may share in a large image; may be NULL */
    rp_origin origin;
    /* Of an image of integers: RP_U8, with the image's size and channels, and 0 where a sample is invalid.
     * Such samples are 0 in the image. NULL if all are valid. */
    const rp_image *mask;
    /* Unless it is empty: the samples, as the device has encoded them. The image's data may then be NULL. */
    rp_bytes encoded;
} rp_write_options;

#endif
