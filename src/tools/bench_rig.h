/* The benchmark's cameras: 12-bit noise that is already in memory, with their lenses and calibration files.
 */
#ifndef RP_TOOLS_BENCH_RIG_H
#define RP_TOOLS_BENCH_RIG_H

#include "capture/source.h"
#include "formats/calibration/own_lens.h"

enum { RP_BENCH_CAMERAS = 64, RP_BENCH_SIZES = 3, RP_BENCH_SHADINGS = 8 };

typedef struct rp_bench_shape {
    rp_bayer bayer;
    int channels;
    rp_type map_type;
    struct {
        int count, width, height;
    } kinds[RP_BENCH_SIZES];
    unsigned stated; /* which steps of developing its frames' tags have numbers for */
    bool has_scene;  /* its frames show a texture that drifts from set to set */
} rp_bench_shape;

typedef struct rp_bench_rig {
    rp_capture source;
    rp_camera cameras[RP_BENCH_CAMERAS];
    rp_layout layouts[RP_BENCH_CAMERAS];
    rp_own_lens lenses[RP_BENCH_SIZES];
    char name_texts[RP_BENCH_CAMERAS][16];
    const char *names[RP_BENCH_CAMERAS];
    bool has_scene; /* as in its shape */
    bool has_spots; /* its frames show 1000 each, on dim noise */
    rp_type map_type;
    rp_shading_map shadings[RP_BENCH_SHADINGS];
    char *folder; /* temporary */

    int64_t next_set;
    int64_t sets_to_fill; /* later sets reuse their buffers' content, as if a camera had put it there */
    int64_t first_timed_set;
    double first_timed_at, last_at; /* when the ring asked for that set, and for one past the last */
} rp_bench_rig;

void rp_bench_rig_init(rp_bench_rig *rig, const rp_bench_shape *shape);
/* Tags that differ for each camera and turn. The shading lasts for the next few cameras. */
rp_colour_tags rp_bench_rig_tags(rp_bench_rig *rig, int camera, int turn);
/* Makes the folder, with those of its calibration files that the stages name. */
int rp_bench_rig_write_files(rp_bench_rig *rig, const char *stages, rp_error *error);
void rp_bench_rig_remove_files(rp_bench_rig *rig);

#endif
