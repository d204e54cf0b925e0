#include "tools/bench_rig.h"

#include "core/file.h"
#include "core/hash.h"
#include "core/system.h"
#include "core/text.h"
#include "formats/text/data_file.h"

#include <dirent.h>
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

static const noise frame_noise = {"frame", 0, 4095},
                   map_noises[] = {{"-dark.npy", 48, 31}, {"-flat.npy", 2500, 1023}};

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed >> 40;
}

static void fill(const rp_image *image, noise kind, uint64_t seed) {
    for (int y = 0; y < image->layout.height; y++) {
        void *row = rp_image_row(image, y);
        for (int x = 0; x < image->layout.width * image->layout.channels; x++) {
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
    const int room = JITTER + 2 * RADIUS;
    bool has_room = image->layout.width / COLUMNS >= room && image->layout.height / ROWS >= room;
    for (int cell = 0; has_room && cell < COLUMNS * ROWS; cell++) {
        int x =
            cell % COLUMNS * (image->layout.width / COLUMNS) + RADIUS + (int)(next_random(&seed) % JITTER);
        int y = cell / COLUMNS * (image->layout.height / ROWS) + RADIUS + (int)(next_random(&seed) % JITTER);
        for (int dy = -RADIUS; dy <= RADIUS; dy++)
            for (int dx = -RADIUS; dx <= RADIUS; dx++)
                ((uint16_t *)rp_image_row(image, y + dy))[x + dx] +=
                    (uint16_t)(3800 * exp(-(dx * dx + dy * dy) / 12.0));
    }
}

/* Squares of three sizes, each of a random brightness, on dim noise. */
static void paint_scene(const rp_image *image, uint64_t seed, int drift) {
    fill(image, (noise){"background", 0, 63}, seed);
    for (int y = 0; y < image->layout.height; y++) {
        uint16_t *row = rp_image_row(image, y);
        for (int i = 0; i < image->layout.width * image->layout.channels; i++) {
            for (int side = 11; side < 300; side *= 4) {
                uint64_t column = (i / image->layout.channels + drift) / side, line = (y + drift) / side;
                uint64_t square = (column * RP_MAX_SIDE + line) * 300 + side;
                row[i] += rp_hash(RP_HASH_START, &square, sizeof square) % 1021;
            }
        }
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

rp_colour_tags rp_bench_rig_tags(rp_bench_rig *rig, int camera, int turn) {
    enum { COLUMNS = 17, ROWS = 13 }; /* as most phones have */
    const rp_layout *layout = &rig->layouts[camera];
    const double drift = (turn * RP_BENCH_CAMERAS + camera) % 1000 * 1e-4;
    rp_colour_tags tags = {layout->stated, .black = {64 + drift, 64, 64, 64}, .gains = {1.9 + drift, 1, 1.4},
                           .matrix = {1.6 + drift, -0.4 - drift, -0.2, -0.3, 1.5, -0.2, 0, -0.5, 1.5}};
    if (!(layout->stated & RP_SHADING))
        return tags;
    rp_shading_map *grid = &rig->shadings[camera % RP_BENCH_SHADINGS];
    const int points[] = {COLUMNS, ROWS}, size[] = {layout->width, layout->height};
    for (int axis = 0; axis < 2; axis++) {
        grid->points[axis] = points[axis];
        grid->step[axis] = size[axis] / (points[axis] - 1.0);
    }
    for (int i = 0; i < 4 * COLUMNS * ROWS; i++)
        grid->gains[i / 4][i % 4] = (float)(1 + drift + i * 1e-4);
    tags.shading = grid;
    return tags;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &source->cameras[camera].layout, &image, error));
    const rp_bench_rig *rig = (rp_bench_rig *)source;
    uint64_t seed = ref->index * RP_BENCH_CAMERAS + camera;
    if (rig->has_spots)
        paint_spots(&image, seed);
    else if (rig->has_scene)
        paint_scene(&image, seed, (int)(13 * ref->index));
    else if (ref->index < rig->sets_to_fill)
        fill(&image, frame_noise, seed);
    return RP_OK;
}

/* A wide lens with barrel distortion, slightly turned for rectifying. */
static rp_own_lens make_lens(int width, int height) {
    double across = width / 4096.0, down = height / 3000.0;
    rp_own_lens own = {
        "the benchmark's rig",
        .lens = {width,
                 height,
                 {3200 * across, 0, 2050.5 * across, 0, 3190 * across, 1496.25 * down, 0, 0, 1},
                 .distortion = {-0.26, 0.09, 0.001, -0.0005, -0.01},
                 .rotation = {cos(0.01), -sin(0.01), 0, sin(0.01), cos(0.01), 0, 0, 0, 1}},
        .is_rectifiable = true};
    memcpy(own.lens.new_matrix, own.lens.matrix, sizeof own.lens.matrix);
    return own;
}

void rp_bench_rig_init(rp_bench_rig *rig, const rp_bench_shape *shape) {
    static const rp_capture_ops ops = {.next = next_set, .load = load};
    *rig =
        (rp_bench_rig){.source = {.ops = &ops, .cameras = rig->cameras, .names = rig->names, .set_count = -1},
                       .map_type = shape->map_type,
                       .has_scene = shape->has_scene,
                       .sets_to_fill = INT64_MAX};
    for (int kind = 0; kind < RP_COUNT(shape->kinds); kind++) {
        rig->lenses[kind] = make_lens(shape->kinds[kind].width, shape->kinds[kind].height);
        for (int copy = 0; copy < shape->kinds[kind].count; copy++) {
            int i = rig->source.camera_count++;
            snprintf(rig->name_texts[i], sizeof rig->name_texts[i], "cam%d", i);
            rig->names[i] = rig->name_texts[i];
            rig->layouts[i] = (rp_layout){shape->kinds[kind].width,
                                          shape->kinds[kind].height,
                                          shape->channels,
                                          RP_U16,
                                          shape->bayer,
                                          .white = 4095,
                                          .white_source = RP_WHITE_OF_SOURCE,
                                          .stated = shape->stated,
                                          .lens = &rig->lenses[kind]};
            rig->cameras[i] = (rp_camera){.name = rig->name_texts[i], .layout = rig->layouts[i]};
        }
    }
}

static int write_image(const rp_bench_rig *rig, const char *camera, const char *name, rp_image *image,
                       rp_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", rig->folder, camera, name);
    int status = rp_write_image(path, rp_format_of_path(path), image, &(rp_write_options){0}, error);
    rp_image_free(image);
    return status;
}

static int write_map(const rp_bench_rig *rig, int camera, int kind, rp_error *error) {
    rp_layout layout = rig->layouts[camera];
    layout.type = rig->map_type;
    rp_image map;
    RP_TRY(rp_image_allocate(&map, &layout, error));
    fill(&map, map_noises[kind], ~(uint64_t)(camera * RP_COUNT(map_noises) + kind));
    return write_image(rig, rig->names[camera], map_noises[kind].name, &map, error);
}

#define POSITIONS "positions.npy"

/* A slight turn. */
static int write_positions(const rp_bench_rig *rig, rp_error *error) {
    rp_image map;
    RP_TRY(rp_image_allocate(&map, &(rp_layout){rig->layouts->width, rig->layouts->height, 2, .type = RP_F32},
                             error));
    for (int y = 0; y < map.layout.height; y++) {
        float *to = rp_image_row(&map, y);
        for (int x = 0; x < map.layout.width; x++) {
            *to++ = 0.98f * (float)x + 0.02f * (float)y;
            *to++ = 0.98f * (float)y + 0.01f * (float)x;
        }
    }
    return write_image(rig, "", POSITIONS, &map, error);
}

#define POSES "rig.yaml"

/* A ring of cameras that look outwards. The numbers are whole, so that no locale changes them. */
static int write_poses(const rp_bench_rig *rig, rp_error *error) {
    rp_text text = {0};
    for (int i = 0, count = rig->source.camera_count; i < count; i++) {
        int width = rig->layouts[i].width, height = rig->layouts[i].height;
        rp_text_print(&text,
                      "%s: {K: [%d, 0, %d, 0, %d, %d, 0, 0, 1], D: [-0.26, 0.09, 0, 0, 0], R: [0, %de-3, 0], "
                      "t: [0, 0, 0]}\n",
                      rig->names[i], width, width / 2, width, height / 2, 6283 * i / count);
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" POSES, rig->folder);
    return rp_write_text_file(path, &text, true, error);
}

static int write_texts(const rp_bench_rig *rig, rp_error *error) {
    static const char *const files[][2] = {{"homography.txt", "1.01 0.02 -20\n-0.02 1.01 15\n1e-6 -1e-6 1\n"},
                                           {"curve.txt", "0\n0.35\n0.6\n0.8\n0.92\n1\n"}};
    for (int i = 0; i < RP_COUNT(files); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", rig->folder, files[i][0]);
        RP_TRY(rp_write_file(path, files[i][1], strlen(files[i][1]), true, error));
    }
    return RP_OK;
}

int rp_bench_rig_write_files(rp_bench_rig *rig, const char *stages, rp_error *error) {
    const char *temporary = getenv("TMPDIR");
    rp_text text = {0};
    rp_text_print(&text, "%s/rigpipe-bench-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    rig->folder = rp_text_finish(&text);
    if (!rig->folder)
        return rp_fail_memory(error);
    if (!mkdtemp(rig->folder))
        return rp_fail_write(rig->folder, errno, error);
    for (int kind = 0; kind < RP_COUNT(map_noises); kind++)
        for (int camera = 0; strstr(stages, map_noises[kind].name) && camera < rig->source.camera_count;
             camera++)
            RP_TRY(write_map(rig, camera, kind, error));
    if (strstr(stages, POSITIONS))
        RP_TRY(write_positions(rig, error));
    if (strstr(stages, POSES))
        RP_TRY(write_poses(rig, error));
    return write_texts(rig, error);
}

void rp_bench_rig_remove_files(rp_bench_rig *rig) {
    DIR *folder = rig->folder ? opendir(rig->folder) : NULL;
    if (folder) {
        for (const struct dirent *entry; (entry = readdir(folder));)
            unlinkat(dirfd(folder), entry->d_name, 0);
        closedir(folder);
        rmdir(rig->folder);
    }
    free(rig->folder);
    rig->folder = NULL;
}
