#include "tools/bench_rig.h"

#include "core/file.h"
#include "core/system.h"
#include "core/text.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct noise {
    const char *name;
    int least, mask;
} noise;

static const noise frame_noise = {"frame", 0, 4095}, map_noises[] = {{"dark", 48, 31}, {"flat", 2500, 1023}};

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed >> 40;
}

static void fill(const rp_image *image, noise kind, uint64_t seed) {
    for (int y = 0; y < image->layout.height; y++) {
        void *row = rp_image_row(image, y);
        for (int x = 0; x < image->layout.width; x++) {
            uint64_t random = next_random(&seed);
            int count = kind.least + (int)(random & kind.mask);
            if (image->layout.type == RP_F32)
                ((float *)row)[x] = (float)count + (float)(random >> 16) / 256;
            else
                ((uint16_t *)row)[x] = (uint16_t)count;
        }
    }
}

/* One Gaussian spot somewhere in each cell of a grid. About 50 of its pixels are above 1000. */
static void paint_spots(const rp_image *image, uint64_t seed) {
    enum { COLUMNS = 40, ROWS = 25, RADIUS = 6, JITTER = 64 };
    fill(image, (noise){"background", 0, 255}, seed);
    for (int cell = 0; cell < COLUMNS * ROWS; cell++) {
        int x =
            cell % COLUMNS * (image->layout.width / COLUMNS) + RADIUS + (int)(next_random(&seed) % JITTER);
        int y = cell / COLUMNS * (image->layout.height / ROWS) + RADIUS + (int)(next_random(&seed) % JITTER);
        for (int dy = -RADIUS; dy <= RADIUS; dy++)
            for (int dx = -RADIUS; dx <= RADIUS; dx++)
                ((uint16_t *)rp_image_row(image, y + dy))[x + dx] +=
                    (uint16_t)(3800 * exp(-(dx * dx + dy * dy) / 12.0));
    }
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    rp_bench_rig *rig = (rp_bench_rig *)source;
    rig->last_at = rp_now();
    if (rig->next_set == rig->first_timed_set)
        rig->first_timed_at = rig->last_at;
    if (rig->next_set == source->set_count)
        return RP_END;
    for (int i = 0; i < source->camera_count; i++)
        refs[i] = (rp_frame_ref){.present = true, .index = rig->next_set};
    rig->next_set++;
    return RP_OK;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &source->cameras[camera].layout, &image, error));
    const rp_bench_rig *rig = (rp_bench_rig *)source;
    uint64_t seed = ref->index * RP_BENCH_CAMERAS + camera;
    if (rig->has_spots)
        paint_spots(&image, seed);
    else if (ref->index < rig->sets_to_fill)
        fill(&image, frame_noise, seed);
    return RP_OK;
}

void rp_bench_rig_init(rp_bench_rig *rig, const rp_bench_shape *shape) {
    static const rp_capture_ops ops = {.next = next_set, .load = load};
    *rig =
        (rp_bench_rig){.source = {.ops = &ops, .cameras = rig->cameras, .names = rig->names, .set_count = -1},
                       .map_type = shape->map_type,
                       .sets_to_fill = INT64_MAX};
    for (int kind = 0; kind < RP_COUNT(shape->kinds); kind++) {
        for (int copy = 0; copy < shape->kinds[kind].count; copy++) {
            int i = rig->source.camera_count++;
            snprintf(rig->name_texts[i], sizeof rig->name_texts[i], "cam%d", i);
            rig->names[i] = rig->name_texts[i];
            rig->layouts[i] = (rp_layout){
                shape->kinds[kind].width, shape->kinds[kind].height, 1, RP_U16, shape->bayer, .white = 4095};
            rig->cameras[i] = (rp_camera){.name = rig->name_texts[i], .layout = rig->layouts[i]};
        }
    }
}

static void map_path(const rp_bench_rig *rig, int camera, noise kind, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s-%s.npy", rig->folder, rig->names[camera], kind.name);
}

/* A wide lens for the large rig, with barrel distortion. */
static const char LENS[] =
    "K: [3200, 0, 2050.5, 0, 3190, 1496.25, 0, 0, 1]\nD: [-0.26, 0.09, 0.001, -0.0005, -0.01]\n";

static void lens_path(const rp_bench_rig *rig, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/lens.yaml", rig->folder);
}

static int write_map(const rp_bench_rig *rig, int index, rp_error *error) {
    int camera = index / RP_COUNT(map_noises);
    noise kind = map_noises[index % RP_COUNT(map_noises)];
    rp_layout layout = rig->layouts[camera];
    layout.type = rig->map_type;
    rp_image map;
    RP_TRY(rp_image_allocate(&map, &layout, error));
    fill(&map, kind, ~(uint64_t)index);
    char path[PATH_MAX];
    map_path(rig, camera, kind, path);
    int status = rp_write_image(path, rp_format_of_path(path), &map, &(rp_write_options){0}, error);
    rp_image_free(&map);
    return status;
}

int rp_bench_rig_write_files(rp_bench_rig *rig, bool with_maps, rp_error *error) {
    const char *temporary = getenv("TMPDIR");
    rp_text text = {0};
    rp_text_print(&text, "%s/rigpipe-bench-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    rig->folder = rp_text_finish(&text);
    if (!rig->folder)
        return rp_fail_memory(error);
    if (!mkdtemp(rig->folder))
        return rp_fail_write(rig->folder, errno, error);
    char path[PATH_MAX];
    lens_path(rig, path);
    RP_TRY(rp_write_file(path, LENS, strlen(LENS), true, error));
    for (int i = 0; with_maps && i < rig->source.camera_count * RP_COUNT(map_noises); i++)
        RP_TRY(write_map(rig, i, error));
    return RP_OK;
}

void rp_bench_rig_remove_files(rp_bench_rig *rig) {
    if (!rig->folder)
        return;
    char path[PATH_MAX];
    for (int i = 0; i < rig->source.camera_count * RP_COUNT(map_noises); i++) {
        map_path(rig, i / RP_COUNT(map_noises), map_noises[i % RP_COUNT(map_noises)], path);
        unlink(path);
    }
    lens_path(rig, path);
    unlink(path);
    rmdir(rig->folder);
    free(rig->folder);
    rig->folder = NULL;
}
