/* The benchmark's cameras: 12-bit noise that is already in memory, and their calibration files. */
#ifndef RP_TOOLS_BENCH_RIG_H
#define RP_TOOLS_BENCH_RIG_H

#include "capture/source.h"

enum { RP_BENCH_CAMERAS = 64 };

typedef struct rp_bench_shape {
    rp_bayer bayer;
    rp_type map_type;
    struct {
        int count, width, height;
    } kinds[3];
} rp_bench_shape;

typedef struct rp_bench_rig {
    rp_capture source;
    rp_camera cameras[RP_BENCH_CAMERAS];
    rp_layout layouts[RP_BENCH_CAMERAS];
    char name_texts[RP_BENCH_CAMERAS][16];
    const char *names[RP_BENCH_CAMERAS];
    bool has_spots; /* its frames show 1000 each, on dim noise */
    rp_type map_type;
    char *folder; /* temporary */

    int64_t next_set;
    int64_t sets_to_fill; /* later sets reuse their buffers' content, as if a camera had put it there */
    int64_t first_timed_set;
    double first_timed_at, last_at; /* when the ring asked for that set, and for one past the last */
} rp_bench_rig;

void rp_bench_rig_init(rp_bench_rig *rig, const rp_bench_shape *shape);
/* Makes the folder, with lens.yaml, and if asked {cam}-dark.npy and {cam}-flat.npy. */
int rp_bench_rig_write_files(rp_bench_rig *rig, bool with_maps, rp_error *error);
void rp_bench_rig_remove_files(rp_bench_rig *rig);

#endif
