/* A stage's host half: its options, and how they turn into the values that its maths reads. */
#ifndef RP_KERNELS_DESCRIPTOR_H
#define RP_KERNELS_DESCRIPTOR_H

#include "core/image.h"
#include "kernels/registry.h"

/* stage.h explains them. */
typedef enum rp_shape {
    RP_SHAPE_SAMPLE,
    RP_SHAPE_COLOUR,
    RP_SHAPE_ATTACH,
    RP_SHAPE_FORMULA,
    RP_SHAPE_MEASURE,
    RP_SHAPE_STENCIL,
    RP_SHAPE_FILTER,
    RP_SHAPE_GATHER,
    RP_SHAPE_WARP,
    RP_SHAPE_ACROSS,
    RP_SHAPE_FORMULA_ACROSS,
    RP_SHAPE_STACK,
    RP_SHAPE_PICK,
    RP_SHAPE_OUTPUT,
    RP_SHAPE_PARTS,
    RP_SHAPE_END,
    RP_SHAPE_SWEEP,
    RP_SHAPE_USER,
} rp_shape;

/* Sets of shapes. */
#define RP_SHAPE(name) (1u << RP_SHAPE_##name)
#define RP_WINDOWED (RP_SHAPE(STENCIL) | RP_SHAPE(FILTER))
#define RP_ALONE (RP_SHAPE(SWEEP) | RP_SHAPE(USER))
#define RP_MERGING (RP_SHAPE(ACROSS) | RP_SHAPE(FORMULA_ACROSS) | RP_SHAPE(STACK) | RP_SHAPE(PICK))

enum { RP_MAX_NUMBERS = 32, RP_MAX_OPTIONS = 16, RP_MAX_LISTS = 2, RP_ONCE_FOR_ALL = -1 };
#define RP_LIST_OF(count) (UINT64_C(1) << (count))
#define RP_LIST_UP_TO(count) (RP_LIST_OF((count) + 1) - RP_LIST_OF(1))
#define RP_NUMBER(least, most) .counts = RP_LIST_OF(1), .min = (least), .max = (most)
#define RP_ANY_NUMBERS(lengths) .counts = (lengths), .min = -1e12, .max = 1e12
#define RP_ANY_NUMBER RP_ANY_NUMBERS(RP_LIST_OF(1))
#define RP_SIZE .counts = RP_LIST_OF(2), .min = 1, .max = RP_MAX_SIDE, .whole = true, .separator = 'x'

typedef enum rp_text_kind {
    RP_TEXT_PLAIN,
    RP_TEXT_PATH,       /* {cam} is replaced */
    RP_TEXT_MAP,        /* the path of an image as large as the frame, which is the first phase's map */
    RP_TEXT_MASK,       /* the same, but one channel serves for any number */
    RP_TEXT_EXPRESSION, /* for the FORMULA shapes */
} rp_text_kind;

/* It takes one of `choices`, or a list of numbers, or else text. */
typedef struct rp_stage_option {
    const char *name; /* "value" for the bare VALUE */
    const char *usage, *help;
    const char *fallback; /* the default, as it would be typed */
    const char *choices;
    uint64_t counts; /* RP_LIST_OF bits */
    double min, max;
    rp_text_kind text;
    bool optional; /* it has no default and may still be left out */
    bool whole;
    bool for_all;   /* it cannot be set for one camera */
    char separator; /* of the list, if not a comma */
} rp_stage_option;

typedef struct rp_argument {
    const char *text; /* NULL if it was left out */
    int choice;       /* -1 unless it is one of the choices */
    int count;
    double numbers[RP_MAX_NUMBERS];
    bool given;                        /* it is not the default */
    bool varies;                       /* it is given for some camera by name */
    const struct rp_argument *for_all; /* as it is given for no camera in particular; NULL if it is not */
} rp_argument;

typedef struct rp_map_facts {
    rp_type type;
    /* Means of the finite samples: of all, of each position in the 2x2 cell, and of each channel. */
    double mean, cell_means[4], channel_means[RP_MAX_CHANNELS];
} rp_map_facts;

/* One phase of a stage's work for one camera, or for all the cameras that it merges. */
typedef struct rp_setup {
    const rp_argument *arguments; /* in the order of the options */
    const char *camera;
    int camera_index, camera_count, phase;
    bool is_limited;    /* by only= */
    bool reads_floats;  /* a sweep at this point finds floats in some camera's buffer */
    size_t record_size; /* of the stage's first list; 0 if it has none */
    const rp_map_facts *map;
    const rp_layout *members;
    const char *const *member_names;
    int member_count;
    /* For a stage that rehearses: what reaches it from frames without invalid samples, as floats. NULL if the
     * frames' content can make samples invalid too. */
    const rp_image *rehearsal;

    rp_layout layout;   /* the input's; change it to the result's */
    void *values;       /* zeroed, to be filled */
    size_t values_size; /* the stage's unless changed */
    int operation;      /* the stage's own unless changed */
    int mode, radius;
    int state_planes;
    rp_image made; /* from rp_image_allocate, for the planner to free: the operation's map or table */
    bool made_is_table;
    bool passes_through; /* the stage does not apply to this camera */
    bool more;           /* another phase follows */
    /* Memory that all of the stage's phases find as their table; the camera's own, unless it is shared. */
    size_t work_bytes;
    bool work_is_shared;

    /* For a launch of its own, which must be the same operation for all cameras. */
    int tiles;            /* the camera's, or RP_ONCE_FOR_ALL */
    int list;             /* which of the stage's lists it fills, */
    size_t list_capacity; /* if this is not 0 */
    rp_type stored_type;  /* that it must read; 0 for any */
    bool writes;          /* it gives new images of that type */
} rp_setup;

/* Messages need not name the stage or the camera. */
typedef int rp_set_up(rp_setup *setup, rp_error *error);

/* Records that a stage gives for each frame. */
typedef struct rp_list_kind {
    const char *name;
    int file_option;
    const char *columns; /* NULL if they are a user's, and the records come in any order */
    int columns_option;
} rp_list_kind;

#define RP_GROUP_SAMPLES "Samples and colour"
#define RP_GROUP_NEIGHBOURS "Neighbours"
#define RP_GROUP_GEOMETRY "Geometry"
#define RP_GROUP_ACROSS "Across cameras"
#define RP_GROUP_TIME "Over time"
#define RP_GROUP_MEASURES "Measures"
#define RP_GROUP_OTHER "Your own kernels, and saving"

#define RP_ABOUT_MAPS                                                                                        \
    "The file must have the frame's size and channels. It is read as stored, without `--shift`, and its "    \
    "means leave out NaN and infinities."

#define RP_ENDLESS INT64_MAX

/* Its texts are the user's reference: ASCII, with `code` in backticks and manual pages as NAME.md#HEADING. */
typedef struct rp_stage {
    const char *group;
    const char *summary; /* with the formula, and the new white if that changes */
    const char *details; /* paragraphs, with a \n between them; may be NULL */
    const char *fits;    /* the cameras that it applies to, for a stage that passes others through */
    rp_stage_option options[RP_MAX_OPTIONS];
    rp_list_kind lists[RP_MAX_LISTS];
    size_t values_size;
    bool approximate; /* even whole-numbered inputs give results that are only near the formula's */
    bool rehearses;   /* see rp_setup's rehearsal */
    bool only_reads;  /* the images go on unchanged */
    /* How many of a camera's earlier frames can bear on a result; RP_ENDLESS if all. NULL for none. */
    int64_t (*reach)(const rp_argument *arguments);
    rp_set_up *prepare; /* phases for each member, before a merge; may be NULL */
    rp_set_up *set_up;
    /* For level_table.h: where rp_NAME_position must be for the result times `scale` to round to each level.
     * False if the table does not suit this mode. May be NULL. */
    bool (*find_steps)(const void *values, int mode, double scale, double steps[255]);
} rp_stage;

/* Gives the operation a table of zeros to fill. */
static inline int rp_make_table(rp_setup *setup, size_t count, float **table, rp_error *error) {
    rp_layout row = {.width = (int)count, .height = 1, .channels = 1, .type = RP_F32};
    RP_TRY(rp_image_allocate(&setup->made, &row, error));
    setup->made_is_table = true;
    *table = setup->made.data;
    return RP_OK;
}

/* Gives the operation a map of zeros, with one channel, to fill. */
static inline int rp_make_map(rp_setup *setup, rp_type type, rp_error *error) {
    rp_layout map = {
        .width = setup->layout.width, .height = setup->layout.height, .channels = 1, .type = type};
    return rp_image_allocate(&setup->made, &map, error);
}

/* The reach of a stage that forgets nothing. */
static inline int64_t rp_endless_reach(const rp_argument *arguments) {
    (void)arguments;
    return RP_ENDLESS;
}

/* From one sample to the next of its colour. */
static inline int rp_site_spacing(const rp_layout *layout) {
    return layout->bayer == RP_BAYER_NONE ? 1 : 2;
}

static inline int rp_refuse_mosaic(const rp_layout *layout, rp_error *error) {
    if (layout->bayer != RP_BAYER_NONE)
        return rp_fail(error, RP_ERROR_INVALID, "it would mix a mosaic's colours; put demosaic first");
    return RP_OK;
}

/* Spreads values for R, Gr, Gb and B over the sites of a mosaic or an RGB image; false for other images. */
static inline bool rp_spread_colours(const rp_layout *layout, const double colours[4], float *sites) {
    if (layout->bayer != RP_BAYER_NONE) {
        for (int site = 0; site < 4; site++)
            sites[site] = (float)colours[site ^ (layout->bayer - RP_BAYER_RGGB)];
    } else if (layout->channels == 3) {
        sites[0] = (float)colours[0];
        sites[1] = (float)((colours[1] + colours[2]) / 2);
        sites[2] = (float)colours[3];
    } else {
        return false;
    }
    return true;
}

/* For stages that mix a pixel's three colours. */
static inline int rp_need_rgb(rp_setup *setup, rp_error *error) {
    RP_TRY(rp_refuse_mosaic(&setup->layout, error));
    setup->passes_through = setup->layout.channels != 3;
    return RP_OK;
}

#endif
