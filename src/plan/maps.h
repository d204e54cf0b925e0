/* What passes keep on the device beside the frames: maps from files, maps and tables that stages make, and
 * state. Each is there once, however many cameras and plans use it. */
#ifndef RP_PLAN_MAPS_H
#define RP_PLAN_MAPS_H

#include "core/backend.h"
#include "core/memory_files.h"
#include "core/options.h"
#include "core/pool.h"
#include "kernels/engine/descriptor.h"
#include "kernels/engine/pass.h"

typedef struct rp_map {
    char *path;                /* NULL unless it is a file */
    uint64_t key;              /* of a file, its frames' row order; of the others, what tells them apart */
    rp_camera_options options; /* describe a headerless file */
    rp_memory_files *memory_files;
    int64_t edition; /* of a file among those; else 0 */
    bool loaded;
    bool is_reversed; /* its rows were reversed to suit the frames */
    int status;
    char *failure;
    rp_image image; /* its data is given up once the device has it */
    rp_map_facts facts;
    rp_layout state_layout; /* of the frames that state is about */
    size_t cleared_bytes;   /* of state or work memory */
    bool needs_clearing;
    rp_buffer on_device;

    bool is_small_table; /* it stays on the host, and travels with each set's values */
    size_t packed_at;    /* where it lies in those */
    bool is_used;        /* see rp_maps_prune */
} rp_map;

enum { RP_SMALL_TABLE_BYTES = 64 << 10 };

/* Starts zeroed. */
typedef struct rp_maps {
    rp_map **all;
    int count;
    bool needs_clearing; /* some state or work memory does */
} rp_maps;

/* Finds or lists the map in the frame's row order, without reading it. It lives as long as `maps`. */
int rp_maps_request(rp_maps *maps, rp_memory_files *files, const char *path, const rp_camera_options *options,
                    const rp_layout *frame, rp_map **map, rp_error *error);
/* Reads those not yet read, side by side. */
void rp_maps_load(rp_maps *maps, rp_pool *pool);
/* Whether it is a grid that is much coarser than the frame, and still on the host. */
bool rp_is_coarse_map(const rp_map *map, const rp_layout *frame);
/* Refuses a map that could not be read, or that does not fit the frame. */
int rp_map_check(const rp_map *map, const rp_layout *frame, bool one_channel_serves, rp_error *error);

/* Takes over the image's memory, in any case, and gives the map with that content. */
int rp_maps_adopt(rp_maps *maps, rp_image *made, bool is_table, rp_map **map, rp_error *error);
/* The state, or work memory, of one camera in the pipeline's stage number `position`. */
int rp_maps_state(rp_maps *maps, int position, int camera, rp_map **map, rp_error *error);

/* A step's use of a map. */
typedef struct rp_map_use {
    rp_map *map;
    int state_planes; /* for state, how many frames of this layout it holds */
    const rp_layout *layout;
    size_t work_bytes;
} rp_map_use;

/* Of state or work memory. */
size_t rp_state_bytes(const rp_map_use *use);
/* Puts the map on the device, unless it is there. State is to start afresh when its frame's shape or white
 * changes, and work memory when its size does. */
int rp_map_place(rp_maps *maps, const rp_map_use *use, rp_backend *backend, rp_map_view *view,
                 rp_error *error);
/* Queues that fresh start, behind the passes that have been launched. */
int rp_maps_clear(rp_maps *maps, rp_backend *backend, rp_error *error);
/* Frees the maps whose `is_used` is false. */
void rp_maps_prune(rp_maps *maps, rp_backend *backend);
/* `backend` may be NULL if nothing was uploaded. */
void rp_maps_free(rp_maps *maps, rp_backend *backend);

#endif
