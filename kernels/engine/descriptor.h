/* A stage's host half: its options, and how they turn into the values that its maths reads. */
#ifndef RP_KERNELS_DESCRIPTOR_H
#define RP_KERNELS_DESCRIPTOR_H

#include "core/image.h"
#include "core/text.h"
#include "kernels/registry.h"

#include <rigpipe/lists.h>
#include <stdlib.h>
#include <string.h>

/* stage.h explains them. */
typedef enum rp_shape {
    RP_SHAPE_SAMPLE,
    RP_SHAPE_COLOUR,
    RP_SHAPE_ATTACH,
    RP_SHAPE_FORMULA,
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
    RP_SHAPE_FRAME,
    RP_SHAPE_USER,
} rp_shape;

/* Sets of shapes. */
#define RP_SHAPE(name) (1u << RP_SHAPE_##name)
#define RP_WINDOWED (RP_SHAPE(STENCIL) | RP_SHAPE(FILTER))
#define RP_ALONE (RP_SHAPE(FRAME) | RP_SHAPE(USER))
#define RP_MERGING (RP_SHAPE(ACROSS) | RP_SHAPE(FORMULA_ACROSS) | RP_SHAPE(STACK) | RP_SHAPE(PICK))

enum {
    RP_MAX_NUMBERS = 32,
    RP_MAX_OPTIONS = 16,
    RP_MAX_LISTS = 2,
    RP_MAX_CONSTANTS = 8,
    RP_ONCE_FOR_ALL = -1
};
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
#define RP_TEXT_FILES (1u << RP_TEXT_PATH | 1u << RP_TEXT_MAP | 1u << RP_TEXT_MASK)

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
    bool for_all;     /* it cannot be set for one camera */
    bool is_fixed;    /* it cannot change while running */
    bool may_be_bare; /* a bare word that is one of its choices is meant for it */
    char separator;   /* of the list, if not a comma */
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
    rp_layout layout;   /* as its file states it */
    double least, most; /* of the finite samples */
    bool has_invalid;   /* some samples are not finite */
    bool is_whole;      /* all of those are whole numbers from 0 to 65535, */
    unsigned bits;      /* and these bits are set in any */
    bool
        is_mean_of_counts; /* they lie within 0..1, but are fractions such as a mean of whole numbers gives */
    bool has_even_numerators; /* as fractions, which only a mean of samples that end in zeros has */
    /* Means of the finite samples: of all, of each position in the 2x2 cell, and of each channel. */
    double mean, cell_means[4], channel_means[RP_MAX_CHANNELS];
} rp_map_facts;

typedef enum rp_pair_role { RP_UNPAIRED, RP_FIRST_OF_PAIR, RP_SECOND_OF_PAIR } rp_pair_role;

/* A camera's place in a stereo pair. */
typedef struct rp_pairing {
    rp_pair_role role;
    int partner;   /* the other camera's index */
    bool is_named; /* by pairs=; otherwise the cameras' order has made the pair */
} rp_pairing;

/* What a stage is given. It is set up in one or more phases: for each camera, or once for those it merges. */
typedef struct rp_setup {
    const rp_stage_option *options; /* the stage's, and what was typed for each; see rp_option */
    const rp_argument *arguments;
    int phase_number; /* from 0 */

    const char *camera;
    int camera_index, camera_count;
    int selected_count; /* how many of those the stage is for */
    bool is_limited;    /* only= is given */
    int place_in_batch; /* of the camera, for `tensor` */
    bool is_for_gpu;    /* known only to a stage that depends_on_backend */

    /* All the cameras of this phase's input, for a frame kernel that reads others than its own. It finds
     * their frames in the pass's `in`, and which of them the set has in its `presence`. */
    const char *const *camera_names;
    const char *layouts; /* see rp_layout_of */
    size_t layout_stride;
    rp_pairing pairing;                   /* for a stage that has `pairs` */
    const rp_argument *partner_arguments; /* as `arguments`; NULL without a partner */

    const rp_map_facts *map;      /* of the file that a MAP or MASK option names */
    const rp_image *coarse_map;   /* its samples, if it is a coarse grid; see takes_coarse_map */
    const rp_layout *stage_input; /* as the stage's first phase got it */
    const rp_layout *source;      /* of the camera's frames, before any stage */
    const rp_layout
        *listed;         /* of the image whose list the stage reads; NULL if the camera has no such list */
    const rp_tags *tags; /* the frame's; NULL until there is one. See rp_phase's reads_tags */
    double time; /* with the tags: seconds since the input's first frame; NaN if this one has no time */
    double likely_white; /* the input's white; if nobody stated it, that of the depth which the first frames
                            reach */
    unsigned constants_used; /* of a FORMULA: a bit for each of the stage's constants that it names */
    size_t record_size;      /* of the stage's first list; 0 if it has none */
    bool reads_floats;       /* a frame kernel at this point finds floats in some camera's buffer */

    /* The cameras that a merge takes. */
    const rp_layout *members;
    const char *const *member_names;
    int member_count;
    bool members_are_prepared; /* `prepare` had a dry run */
    /* For `prepare`: the stage's input, as floats, if every sample of the frames were white. NULL if the
     * stage's rp_dry_run_use does not apply. */
    const rp_image *dry_run;
} rp_setup;

/* What a camera has taken from the stage's file, as hashes, for the stage's check_claims. */
typedef struct rp_claim {
    uint64_t item;         /* 0 if it has taken nothing that bears on other cameras */
    bool is_exclusive;     /* no other camera may take that item */
    uint64_t group, terms; /* the cameras of one group, unless it is 0, must have equal terms */
} rp_claim;

/* When a result is wrong with a white that nobody stated. The first frames may then show it. */
typedef enum rp_white_need {
    RP_TAKES_ANY_WHITE,
    RP_TAKES_LIKELY_WHITE,    /* rp_setup's likely_white will do for integers */
    RP_NEEDS_WHITE_OF_FLOATS, /* the top of an integer container at least bounds the samples */
    RP_NEEDS_TRUE_WHITE,
} rp_white_need;

typedef struct rp_batch_form {
    bool is_half, is_planar;
} rp_batch_form;

/* What a host step is given, for one camera of a set. The arrays are by camera. */
typedef struct rp_host_call {
    const void *values;
    int camera;
    void *const *memories; /* NULL for a camera that the set lacks, or that the stage is not for */
    const void *const *all_values;
    struct rp_pool *pool; /* for rp_pool_share */
} rp_host_call;

typedef struct rp_byte_range {
    size_t offset, size;
} rp_byte_range;

/* Work on the host after a frame kernel; the device waits for it. The cameras' steps run at the same time.
 * Each camera has memory on the host, which is zeroed at first, kept for the run, and found by all of the
 * stage's steps. A dry run leaves the steps out. */
typedef struct rp_host_step {
    /* With RP_ERROR_DATA the frame is named, and the results that depend on it are withdrawn. Later passes
     * still run for it, so leave them something harmless. */
    int (*run)(const rp_host_call *call, rp_error *error);
    size_t bytes;
    rp_byte_range fetched,
        returned; /* from the work memory before it and to that after it, at equal offsets */
} rp_host_step;

/* What a phase does. The stage changes the fields that it needs. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped for the reader */
typedef struct rp_phase {
    rp_layout layout;    /* the input's at first; change it to the result's */
    bool passes_through; /* the stage does not apply to this camera */
    bool more;           /* another phase follows */
    rp_white_need white_need;
    double operations; /* its arithmetic for each sample of the result, if that is more than a few */
    bool is_placed;    /* the layout's placement tells how it moves pixels; see parts/placement.h */

    /* These are compiled in, so another number in an option should leave them as they are. */
    int operation; /* the stage's own at first */
    int mode;      /* passed to the operation's function; a frame kernel's RP_MODE on the GPU */
    int radius;    /* of a stencil */
    bool is_exact; /* a warp leads from whole positions to whole ones */

    /* These belong to the set, and may change from one to the next at no cost. */
    void *values;       /* zeroed, to be filled */
    size_t values_size; /* the stage's at first */
    bool reads_tags; /* the values follow from the frame's tags, so set the phase up again when they change */

    /* At most one of these, which the operation finds by rp_table_of or rp_sample. */
    rp_image made;       /* from rp_image_allocate, for the planner to free: a map as large as the frame, */
    bool made_is_table;  /* or a table */
    int state_planes;    /* float frames that are kept from set to set */
    size_t work_bytes;   /* zeroed at first, and kept; all of the stage's phases find the same memory */
    bool work_is_shared; /* by all cameras */

    /* For a launch of its own. */
    int tiles;                     /* the camera's blocks, or RP_ONCE_FOR_ALL */
    int list;                      /* which of the stage's lists it fills, */
    size_t list_capacity;          /* with this many records at most; 0 if it fills none */
    bool reads_no_samples;         /* but only what earlier phases have left in the work memory */
    bool writes;                   /* it gives new images, of `layout`, */
    rp_type written_type;          /* in this type; 0 for the one that it reads */
    const rp_host_step *host_step; /* may be NULL */
    rp_batch_form batch;           /* that `tensor` fills */

    rp_type stored_type;     /* that a launch of its own must read, or that an OUTPUT stores; 0 for any */
    const char *destination; /* of an OUTPUT: an argument's text */

    rp_claim claim;
} rp_phase;

/* Messages need not name the stage or the camera. */
typedef int rp_set_up(const rp_setup *setup, rp_phase *phase, rp_error *error);

/* Records that a stage gives for each frame. */
typedef struct rp_list_kind {
    const char *name;
    const char *file_option;    /* the name of the option that says where its rows go */
    const char *columns;        /* NULL if they are a user's, and the records come in any order; */
    const char *columns_option; /* then this option has them */
    /* NULL, unless the host makes one list for the whole set. It appends the records, from each present
     * camera's list that the stage reads, and the note that the stage's frame kernel has left in place of a
     * list. */
    void (*join)(const rp_list *const *inputs, const rp_list *const *notes, int count, rp_text *records);
} rp_list_kind;

/* What a merge's `prepare` learns from a dry run. */
typedef enum rp_dry_run_use {
    RP_NO_DRY_RUN,
    RP_FINDS_INVALID,    /* there is none if the frames' content can make samples invalid too */
    RP_FINDS_SATURATION, /* there is none, and no `prepare`, if a saturated sample still is at white */
} rp_dry_run_use;

/* What a stage does with the stereo pairs of its option `pairs`; see plan/pairs.h. */
typedef enum rp_pair_use {
    RP_NO_PAIRS,
    RP_FORMS_PAIRS, /* it is set up for both cameras */
    RP_JOINS_PAIRS, /* for the first, whose image needs both frames from then on; the others go no further */
} rp_pair_use;

#define RP_PAIRS_OPTION_ROW(help)                                                                            \
    { "pairs", "L:R,...", help, .optional = true, .for_all = true, .is_fixed = true }

/* What a stage does to the images, and so to the truth of their tags. */
typedef enum rp_effect { RP_CHANGES_SAMPLES, RP_MOVES_PIXELS, RP_ONLY_READS } rp_effect;

#define RP_GROUP_SAMPLES "Samples and colour"
#define RP_GROUP_NEIGHBOURS "Neighbours"
#define RP_GROUP_GEOMETRY "Geometry"
#define RP_GROUP_ACROSS "Across cameras"
#define RP_GROUP_TIME "Over time"
#define RP_GROUP_MEASURES "Measures"
#define RP_GROUP_OTHER "Your own kernels, tensors, and saving"

#define RP_ABOUT_MAPS                                                                                        \
    "The file must have the frame's size and channels. Its means leave out NaN and infinities. For its "     \
    "units and row order, see input.md#maps."

#define RP_ENDLESS INT64_MAX
#define RP_FIRST_FRAME (RP_ENDLESS - 1)

/* Its texts are the user's reference: ASCII, with `code` in backticks and manual pages as NAME.md#HEADING. */
typedef struct rp_stage {
    const char *group;
    const char *summary; /* with the formula, and the new white if that changes */
    const char *details; /* paragraphs, with a \n between them; may be NULL */
    const char *fits;    /* the cameras that it applies to, for a stage that passes others through */
    rp_stage_option options[RP_MAX_OPTIONS];

    /* Its inputs, beside the images that its shape implies. */
    const char *reads_list; /* its frame kernels also get the latest list of this name; may be NULL */
    const char *constants[RP_MAX_CONSTANTS]; /* a FORMULA's names beside v, x and y; its values are theirs */
    rp_dry_run_use dry_run;
    bool takes_coarse_map; /* its MAP may instead have at most a quarter of the frame's sides */
    rp_pair_use pairs;
    bool takes_colours;      /* its sink also gets the images from which its pairs were joined */
    bool depends_on_backend; /* its tiles or its work memory do, though not its results */
    /* How many of a camera's earlier frames can bear on a result, by the options alone; RP_ENDLESS if all,
     * and RP_FIRST_FRAME if only its first can. NULL for none. */
    int64_t (*history)(const rp_setup *setup);

    /* Its outputs. */
    rp_effect effect;
    bool makes_batch; /* its frame kernel puts all cameras into one buffer; see plan/batch.h */
    bool approximate; /* even whole-numbered inputs give results that are only near the formula's */
    bool
        moves_saturation; /* a sample at white may end elsewhere than at the new white; so may any by a map */
    rp_list_kind lists[RP_MAX_LISTS];

    size_t values_size;
    rp_set_up *prepare; /* phases for each member, before a merge; may be NULL */
    rp_set_up *set_up;
    /* If the option `review_option` is given, this sees all members' dry runs before `prepare`, and may
     * replace them. There are dry runs then also where the frames' content can make samples invalid, in which
     * case RP_AGAIN drops them. The setup holds only the options. */
    int (*review)(const rp_setup *setup, rp_image *dry_runs, int count, bool is_predictable, rp_error *error);
    const char *review_option;
    /* Refuses two cameras whose claims clash. `file` is the stage's first path, as typed, if it has one. May
     * be NULL. */
    int (*check_claims)(const rp_claim *a, const rp_claim *b, const char *file, rp_error *error);

    /* For a curve that level_table.h can stand in for: whether it can in this mode, and where
     * rp_NAME_position must be for the result times `scale` to round to each level. Both may be NULL. */
    bool (*has_steps)(int mode);
    void (*find_steps)(const void *values, int mode, double scale, double steps[255]);
} rp_stage;

/* The option's place in a stage's table. A name that is not there is a mistake in the stage's file. */
static inline int rp_option_index(const rp_stage_option *options, const char *name) {
    for (int i = 0; i < RP_MAX_OPTIONS && options[i].name; i++)
        if (strcmp(options[i].name, name) == 0)
            return i;
    abort();
}

static inline const rp_argument *rp_option(const rp_setup *setup, const char *name) {
    return &setup->arguments[rp_option_index(setup->options, name)];
}

static inline double rp_number(const rp_setup *setup, const char *name) {
    return rp_option(setup, name)->numbers[0];
}

/* Any camera's, as it enters the phase. Its width is 0 if the camera has no image there. */
static inline const rp_layout *rp_layout_of(const rp_setup *setup, int camera) {
    return (const rp_layout *)(setup->layouts + camera * setup->layout_stride);
}

/* Gives the operation a table of zeros to fill. */
static inline int rp_make_table(rp_phase *phase, size_t count, float **table, rp_error *error) {
    rp_layout row = {.width = (int)count, .height = 1, .channels = 1, .type = RP_F32};
    RP_TRY(rp_image_allocate(&phase->made, &row, error));
    phase->made_is_table = true;
    *table = phase->made.data;
    return RP_OK;
}

/* Gives the operation a map of zeros, with one channel, to fill. */
static inline int rp_make_map(rp_phase *phase, rp_type type, rp_error *error) {
    rp_layout map = {
        .width = phase->layout.width, .height = phase->layout.height, .channels = 1, .type = type};
    return rp_image_allocate(&phase->made, &map, error);
}

/* The history of a stage that forgets nothing. */
static inline int64_t rp_endless_history(const rp_setup *setup) {
    (void)setup;
    return RP_ENDLESS;
}

/* For a stage whose results lie in 0..white, whatever its input's range was. */
static inline void rp_bound_by_white(rp_layout *layout) {
    layout->white_source = layout->white_source ? layout->white_source : RP_WHITE_OF_SOURCE;
    layout->floats = layout->floats ? RP_FLOATS_PREFERRED : RP_FLOATS_NEEDLESS;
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
static inline int rp_need_rgb(rp_phase *phase, rp_error *error) {
    RP_TRY(rp_refuse_mosaic(&phase->layout, error));
    phase->passes_through = phase->layout.channels != 3;
    return RP_OK;
}

#endif
