/* An image's shape and a plain view of its samples. */
#ifndef RP_CORE_IMAGE_H
#define RP_CORE_IMAGE_H

#include "core/coding.h"
#include "core/colour_tags.h"
#include "core/error.h"
#include "core/radiometry.h"

#include <rigpipe/table.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RP_MAX_SIDE = 262144,
    RP_MAX_PIXELS = 1 << 30,
    RP_MAX_CHANNELS = 16,
    RP_MAX_CAMERAS = 1024,
    /* Rows in our own buffers are padded to this many pixels, so that vector code never needs a tail. */
    RP_ROW_PIXELS = 32,
};

/* Who says where white is. */
typedef enum rp_white_source {
    RP_WHITE_OF_CONTAINER, /* nobody: it is the top of the samples' type, or 65535 for floats */
    RP_WHITE_OF_SOURCE,    /* the file, the pixel format or the camera; an 8-bit file's 255 counts */
    RP_WHITE_OF_USER,      /* an option, a caller's view or a stage's option */
} rp_white_source;

/* Whether counts can be written as integers. */
typedef enum rp_floats {
    RP_FLOATS_NEEDLESS,
    RP_FLOATS_PREFERRED, /* rounding loses a little, so it is left to formats that have no floats */
    RP_FLOATS_NEEDED,    /* the fractions or the signs are the result */
} rp_floats;

/* What stages have changed, and so which of the input's tags no longer hold. */
enum {
    RP_CHANGED_VALUES = 1,
    RP_CHANGED_PLACES = 2,
    RP_CHANGED_CAMERA = 4,      /* several were merged */
    RP_CHANGED_ORIENTATION = 8, /* the image was turned upright */
};

typedef enum rp_rectified_content {
    RP_NOT_RECTIFIED,
    RP_HOLDS_IMAGE,
    RP_HOLDS_DISPARITY,
    RP_HOLDS_DEPTH
} rp_rectified_content;

/* The ideal camera that `rectify` has made. Both of a pair look along z, from points in the plane z = 0. */
typedef struct rp_rectified {
    rp_rectified_content holds;
    double matrix[9]; /* from a ray (x, y, 1) to its pixel; it follows crop, bin, resize, flip and rotate */
    double centre[2]; /* the camera's x and y, in the calibration's unit of length */
    double focal_baseline, at_infinity; /* of disparities, in the pixels that were matched; see rp_parallax */
} rp_rectified;

/* Where an image's pixels lie in its camera's frame. Zeroed, they lie where the camera put them. */
typedef struct rp_placement {
    bool is_moved;                   /* by crop, bin, resize, flip or rotate; then the numbers hold */
    bool is_warped;                  /* by anything else; then they do not */
    int camera_width, camera_height; /* of the frame that the source gave */
    double to_camera[2][3];          /* from a pixel's centre (x, y, 1) to its position in that frame */
    int turn[2][2]; /* the signs of its first two columns, which also outlast a warp; zeros until a move */
    int full_turn; /* of a panorama, in pixels; while the image is that wide, its left and right edges meet */
    rp_rectified rectified; /* zeroed by any other warp */
} rp_placement;

/* The frame that a registered image was fitted to. The placement is then in that frame, and so are the lens
 * and the world coordinates. */
typedef struct rp_registration {
    bool is_registered;
    bool is_first; /* it is its camera's first frame, and not that of the image's set */
    int camera;    /* 1 + that camera's index; 0 for the image's own */
} rp_registration;

/* What a frame's samples are: their arrangement in memory, and their meaning. A source states it, each stage
 * changes it as it changes the samples, and sinks read it. */
typedef struct rp_layout {
    /* The shape. Kernels are compiled and buffers sized for it. */
    int width, height, channels;
    rp_type type;
    rp_bayer bayer;
    bool eight_bit;   /* the source stored 8 bits or fewer, so that is the default for output */
    bool has_holes;   /* the source stored integers, which are floats here as some are invalid */
    bool bottom_up;   /* the first row is the lowest, as in a FITS file that states no order */
    bool is_turned;   /* the file states that order, and its rows were reversed as they were read */
    bool was_turned;  /* the same by an earlier run, as its file remembers */
    rp_coding coding; /* of a packet, whose other fields describe the decoded frame */
    unsigned changes; /* RP_CHANGED_ bits */

    /* The scale. It only bears on values. */
    rp_white_source white_source;
    double white;
    double full_scale; /* white before any black level was taken off; the planner sets it */
    rp_floats floats;
    int shift;          /* --shift's */
    int file_shift;     /* that of the run which wrote the file, if it holds floats and says so */
    float shifted_mean; /* of the first frame under that shift; 0 if it is not known */
    bool drops_bits;    /* that shift is known to drop bits that are not zero */
    bool is_picture;    /* a curve or colour map has made the samples fit for viewing; else they are counts */
    bool is_srgb;       /* a picture's curve is sRGB's */

    /* Which steps of developing are needed; see colour_tags.h. Their numbers are among the frame's tags. */
    unsigned stated;    /* by the source's frame */
    unsigned corrected; /* by the stages so far */
    int orientation;    /* of the source's frame */

    rp_placement placement;
    rp_registration view;
    /* What the input says of its camera's lens, or NULL. The source owns it, and only a planner reads it. */
    const struct rp_own_lens *lens;
} rp_layout;

/* How a frame was taken. It may differ in every frame. Zero means that the frame does not say. */
typedef struct rp_tags {
    double exposure; /* in seconds */
    double iso;
    int64_t time;  /* in nanoseconds, on the clock that its set was matched by */
    int64_t taken; /* in nanoseconds since 1970, as its file says */
    rp_radiometry radiometry;
    rp_colour_tags colour;
} rp_tags;

/* Owns nothing. Channels are interleaved; samples are in the host's byte order. */
typedef struct rp_image {
    rp_layout layout;
    size_t pitch; /* bytes from one row to the next */
    void *data;
} rp_image;

/* Refuses a size beyond the limits, naming the limit. Call it before allocating for a file's header. */
int rp_check_size(int64_t width, int64_t height, int64_t channels, rp_error *error);

/* The one that holds the other's samples. Either may be 0, for none. */
static inline rp_type rp_wider_type(rp_type a, rp_type b) {
    return !a || (b && RP_TYPE_SIZE(b) > RP_TYPE_SIZE(a)) ? b : a;
}

bool rp_placement_equal(const rp_placement *a, const rp_placement *b);
/* What is left of it after a warp. */
rp_placement rp_warped_placement(const rp_placement *before);
/* Whether the source stored floats. */
static inline bool rp_is_float_source(const rp_layout *layout) {
    return layout->type == RP_F32 && !layout->has_holes;
}

bool rp_layout_same_shape(const rp_layout *a, const rp_layout *b); /* equal in all but the scale */
bool rp_layout_equal(const rp_layout *a, const rp_layout *b);

/* What has become of rows that a FITS file stored from the bottom up. */
typedef enum rp_row_order { RP_ROWS_FROM_TOP, RP_ROWS_AS_STORED, RP_ROWS_TURNED } rp_row_order;

static inline rp_row_order rp_row_order_of(const rp_layout *layout) {
    return layout->is_turned || layout->was_turned ? RP_ROWS_TURNED
           : layout->bottom_up                     ? RP_ROWS_AS_STORED
                                                   : RP_ROWS_FROM_TOP;
}

/* For a file to remember. Whoever moves the pixels takes their order into their own hands. */
rp_row_order rp_lasting_row_order(const rp_layout *layout);
const char *rp_row_order_name(rp_row_order order);
rp_row_order rp_row_order_named(const char *name); /* RP_ROWS_FROM_TOP for any other word */
void rp_recall_row_order(rp_layout *layout, const char *name);

/* Whether both were stored from the bottom up, but only one has been turned. */
static inline bool rp_rows_disagree(rp_row_order a, rp_row_order b) {
    return a && b && a != b;
}

/* Refuses to reverse a file's rows for frames that a stage has turned. */
int rp_check_reversal(const char *path, const rp_layout *frame, rp_error *error);

/* Of a packet with rows of chroma, the first two are those of its luma. */
size_t rp_layout_row_bytes(const rp_layout *layout); /* without padding */
size_t rp_layout_pitch(const rp_layout *layout);     /* with padding */
size_t rp_layout_bytes(const rp_layout *layout);     /* with padding */

static inline double rp_layout_samples(const rp_layout *layout) {
    return (double)layout->width * layout->height * layout->channels;
}

typedef struct rp_layout_name {
    char text[64];
} rp_layout_name;
/* "640x480 mono", "4096x3000 Bayer rggb", "1280x1024 RGB", "1280x960 with 5 channels". */
rp_layout_name rp_layout_describe(const rp_layout *layout);

const char *rp_bayer_name(rp_bayer bayer);

typedef struct rp_rect {
    int x, y, width, height;
} rp_rect;

/* A zeroed, padded image on the heap; release it with rp_image_free. */
int rp_image_allocate(rp_image *image, const rp_layout *layout, rp_error *error);
/* For one that will be filled whole: only the padding is zeroed, and the memory suits the CPU's passes. */
int rp_image_allocate_unset(rp_image *image, const rp_layout *layout, rp_error *error);
/* Keeps the memory of earlier calls if that suffices, whatever it holds. Image and capacity start zeroed. */
int rp_image_reuse(rp_image *image, size_t *capacity, const rp_layout *layout, rp_error *error);
void rp_image_free(rp_image *image);

static inline void *rp_image_row(const rp_image *image, int y) {
    return (char *)image->data + (size_t)y * image->pitch;
}

/* All the rows of chroma in a packet that has some, as a packet of RP_PLAIN_BYTES. */
rp_image rp_chroma_of(const rp_image *packet);
/* Fills the image with rows of its own kind, which lie `stride` bytes apart. */
void rp_copy_rows(const void *from, size_t stride, const rp_image *into);
/* The same for any packet: the second plane is that of rp_chroma_of, if there is one. */
void rp_copy_planes(const uint8_t *const planes[2], const size_t strides[2], const rp_image *packet);

static inline int64_t rp_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

/* Sample `index` of a row of any type. For set-up and reports, not for inner loops. */
static inline float rp_row_sample(const void *row, rp_type type, size_t index) {
    if (type == RP_F32)
        return ((const float *)row)[index];
    return type == RP_U16 ? ((const uint16_t *)row)[index] : ((const uint8_t *)row)[index];
}

#endif
