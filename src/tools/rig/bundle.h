/* What a rig's calibration works on. A shot is one pose of the board, and a view is what one camera saw of
 * it. Lengths are in metres, and errors in pixels. */
#ifndef RP_TOOLS_RIG_BUNDLE_H
#define RP_TOOLS_RIG_BUNDLE_H

#include "geometry/pose.h"
#include "tools/board/board.h"
#include "tools/rig/camera_model.h"

enum { RP_MAX_RIG_CAMERAS = 32 };
enum { RP_FEWEST_CORNERS = 6, RP_MOST_CORNERS = 400 }; /* of a view; more are thinned evenly */

typedef uint32_t rp_camera_mask; /* a bit for each */

static inline rp_camera_mask rp_camera_bit(int camera) {
    return (rp_camera_mask)1 << camera;
}

typedef struct rp_corner {
    int id;
    bool is_outlier;
    double pixel[2];
    double residual[2]; /* from where the fit puts it to `pixel` */
} rp_corner;

typedef enum rp_view_state {
    RP_VIEW_USED,
    RP_VIEW_UNFIT,    /* too many of its corners are outliers */
    RP_VIEW_DISAGREES /* the other cameras saw the board elsewhere */
} rp_view_state;

typedef struct rp_board_view {
    int camera, shot;
    rp_corner *corners;
    int count;
    double weight; /* in a fit; at most 1 */
    rp_target_layout layout;
    rp_view_state state;
    /* By the fit of its camera alone. */
    rp_pose lone_pose;   /* from the board to the camera */
    double lone_squares; /* as rp_view_squares */
} rp_board_view;

typedef struct rp_board_shot {
    char *name;   /* its set's key */
    rp_pose pose; /* from the board to the rig */
} rp_board_shot;

/* Standard deviations. */
typedef struct rp_spread {
    double focal, centre; /* as shares of the focal length */
    double position;
} rp_spread;

/* What a camera's frames showed in place of the board. */
typedef struct rp_other_grid {
    int columns, rows; /* as --board counts; 0 if there was none */
    int frames;
    const char *dictionary; /* of its markers, unless it is the board's */
} rp_other_grid;

typedef struct rp_bundle_camera {
    const char *name;
    int width, height;
    int frames, boards; /* that were searched, and found */
    rp_other_grid other;

    rp_camera_model model;
    double model_errors[RP_MODEL_KINDS]; /* how well each kind fits the camera alone */
    rp_pose pose;                        /* from the rig to the camera */
    bool is_ambiguous;                   /* its shared views fit a turned board as well */
    rp_spread spread;
} rp_bundle_camera;

typedef struct rp_bundle {
    const rp_target *target;
    rp_bundle_camera *cameras;
    rp_board_shot *shots;
    rp_board_view *views; /* in the order of their shots, and then of their cameras */
    int camera_count, shot_count, view_count;
    size_t shot_capacity, view_capacity;
    bool views_disagree; /* the shared views that are used do, by more than their noise */
} rp_bundle;

#define RP_EACH_VIEW(view, bundle)                                                                           \
    for (rp_board_view * (view) = (bundle)->views;                                                           \
         (view) && (view) < (bundle)->views + (bundle)->view_count; (view)++)

/* `found` is by camera. Views of too few corners are passed over, and so is a set without any other. */
int rp_bundle_add_shot(rp_bundle *bundle, const char *name, const rp_target_view *found, rp_error *error);
/* Frees the shots and the views. */
void rp_bundle_free(rp_bundle *bundle);

/* Past the last view of this one's shot. */
rp_board_view *rp_shot_end(const rp_bundle *bundle, rp_board_view *view);
/* The cameras whose views of this one's shot are used. */
rp_camera_mask rp_shot_cameras(const rp_bundle *bundle, const rp_board_view *view);

/* A corner in the board's coordinates, whose origin is the board's middle. */
void rp_board_point(const rp_target *target, int id, double point[3]);

/* The sum of the squared residuals of the corners that are no outliers. Adds their number to `count`. */
double rp_view_squares(const rp_board_view *view, int *count);

enum { RP_ALL_CAMERAS = -1 };

/* Of one camera, or of all. */
typedef struct rp_fit_summary {
    int views, corners;                   /* that are used */
    int views_left_out, corners_left_out; /* the latter also counts those of the former */
    double rms;
} rp_fit_summary;

rp_fit_summary rp_sum_up(const rp_bundle *bundle, int camera);
/* Of the corners that are used, to within a few percent. */
double rp_median_residual(const rp_bundle *bundle, int camera);

#endif
