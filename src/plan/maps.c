#include "plan/maps.h"

#include "core/hash.h"
#include "formats/image/format.h"
#include "plan/map_facts.h"

#include <stdlib.h>
#include <string.h>

/* `path` may be NULL. */
static int find_or_add(rp_maps *maps, const char *path, uint64_t key, int64_t edition, rp_map **map,
                       rp_error *error) {
    for (int i = 0; i < maps->count; i++) {
        *map = maps->all[i];
        bool has_path = path && (*map)->path ? strcmp((*map)->path, path) == 0 : path == (*map)->path;
        if (has_path && (*map)->key == key && (*map)->edition == edition)
            return RP_OK;
    }
    rp_map **grown = reallocarray(maps->all, maps->count + 1, sizeof(rp_map *));
    if (!grown)
        return rp_fail_memory(error);
    maps->all = grown;
    *map = calloc(1, sizeof **map);
    if (!*map || (path && !((*map)->path = strdup(path)))) {
        free(*map);
        return rp_fail_memory(error);
    }
    (*map)->key = key;
    (*map)->edition = edition;
    (*map)->loaded = !path;
    maps->all[maps->count++] = *map;
    return RP_OK;
}

int rp_maps_request(rp_maps *maps, rp_memory_files *files, const char *path, const rp_camera_options *options,
                    const rp_layout *frame, rp_map **map, rp_error *error) {
    int64_t edition = rp_memory_file_edition(files, path);
    /* A file is read once for each row order that its frames have. */
    RP_TRY(find_or_add(maps, path, rp_row_order_of(frame), edition, map, error));
    (*map)->options = *options;
    (*map)->memory_files = files;
    return RP_OK;
}

int rp_maps_adopt(rp_maps *maps, rp_image *made, bool is_table, rp_map **map, rp_error *error) {
    uint64_t shape =
        (uint64_t)made->layout.width << 16 | made->layout.channels << 8 | made->layout.type << 1 | is_table;
    uint64_t key =
        rp_hash(rp_hash(RP_HASH_START, &shape, sizeof shape), made->data, rp_layout_bytes(&made->layout));
    int status = find_or_add(maps, NULL, key, 0, map, error);
    if (status == RP_OK && !(*map)->image.layout.width) {
        (*map)->image = *made;
        (*map)->is_small_table = is_table && rp_layout_bytes(&made->layout) <= RP_SMALL_TABLE_BYTES;
        made->data = NULL;
    }
    rp_image_free(made);
    return status;
}

int rp_maps_state(rp_maps *maps, int position, int camera, rp_map **map, rp_error *error) {
    return find_or_add(maps, NULL, (uint64_t)position * RP_MAX_CAMERAS + camera, 0, map, error);
}

static void reverse_rows(const rp_image *image) {
    size_t bytes = rp_layout_row_bytes(&image->layout);
    for (int y = 0; y < image->layout.height / 2; y++) {
        char *upper = rp_image_row(image, y), *lower = rp_image_row(image, image->layout.height - 1 - y);
        for (size_t i = 0; i < bytes; i++) {
            char kept = upper[i];
            upper[i] = lower[i];
            lower[i] = kept;
        }
    }
}

static int read_map(rp_map *map, rp_reader *reader, rp_error *error) {
    if (rp_reader_page_count(reader) > 1)
        return rp_fail(error, RP_ERROR_INVALID, "%s holds several frames; give one image", map->path);
    RP_TRY(rp_image_allocate_unset(&map->image, &rp_reader_info(reader)->layout, error));
    RP_TRY(rp_reader_read(reader, &map->image, error));
    map->is_reversed = rp_rows_disagree(rp_row_order_of(&map->image.layout), (rp_row_order)map->key);
    if (map->is_reversed)
        reverse_rows(&map->image);
    map->facts = rp_measure_map(&map->image);
    map->facts.is_mean_of_counts &=
        rp_reader_info(reader)->format == &rp_format_tiff; /* as calibrate writes */
    return RP_OK;
}

static void load(void *user, int64_t index, int worker) {
    (void)worker;
    rp_map *map = ((rp_maps *)user)->all[index];
    if (map->loaded)
        return;
    rp_error error;
    rp_reader *reader = NULL;
    rp_readable file;
    int status = rp_readable_open(map->memory_files, map->path, &file, &error);
    /* --size would make a reader take a file without an extension for a headerless one. */
    if (status == RP_OK)
        status = rp_reader_open(file.path, map->edition ? NULL : &map->options, &reader, &error);
    if (status == RP_OK)
        status = read_map(map, reader, &error);
    rp_reader_close(reader);
    map->status = rp_readable_close(&file, status, &error);
    if (map->status != RP_OK)
        map->failure = strdup(error.message);
    map->loaded = true;
}

void rp_maps_load(rp_maps *maps, rp_pool *pool) {
    rp_pool_loop(pool, maps->count, load, maps);
}

/* Nothing says whether a map was made before or after the stages that move the frame, unless it shows. */
static int check_orientation(const rp_map *map, const rp_layout *frame, rp_error *error) {
    const rp_placement *place = &frame->placement;
    if (map->is_reversed)
        RP_TRY(rp_check_reversal(map->path, frame, error));
    rp_bayer own = map->image.layout.bayer;
    bool is_overridden = map->options.bayer_given && map->options.bayer != own;
    if (place->is_moved && own && frame->bayer && own != frame->bayer && !is_overridden && !map->is_reversed)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s has the pattern %s, but a stage has moved the frame to %s; put this stage before that one",
            map->path, rp_bayer_name(own), rp_bayer_name(frame->bayer));
    return RP_OK;
}

bool rp_is_coarse_map(const rp_map *map, const rp_layout *frame) {
    const rp_layout *own = &map->image.layout;
    const int least = 2 * rp_site_spacing(own);
    return map->status == RP_OK && map->image.data && own->width >= least && own->height >= least &&
           own->width <= frame->width / 4 && own->height <= frame->height / 4;
}

int rp_map_check(const rp_map *map, const rp_layout *frame, bool one_channel_serves, rp_error *error) {
    if (map->status != RP_OK)
        return rp_fail(error, map->status, "%s", map->failure ? map->failure : "out of memory");
    const rp_layout *own = &map->image.layout;
    bool channels_fit = own->channels == frame->channels || (one_channel_serves && own->channels == 1);
    if (own->width != frame->width || own->height != frame->height || !channels_fit)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is %s, but the frame is %s; give a map of the frame's size and channels",
                       map->path, rp_layout_describe(own).text, rp_layout_describe(frame).text);
    return check_orientation(map, frame, error);
}

static rp_layout state_row(const rp_map_use *use) {
    return (rp_layout){
        .width = use->layout->width, .height = use->layout->height, .channels = 1, .type = RP_F32};
}

size_t rp_state_bytes(const rp_map_use *use) {
    rp_layout plane = state_row(use);
    return rp_layout_bytes(&plane) * use->layout->channels * use->state_planes + use->work_bytes;
}

/* A file with invalid samples belongs to the same sequence as its neighbours without. */
static rp_layout without_holes(rp_layout layout) {
    layout.type = layout.has_holes ? RP_U16 : layout.type;
    layout.has_holes = false;
    return layout;
}

int rp_map_place(rp_maps *maps, const rp_map_use *use, rp_backend *backend, rp_map_view *view,
                 rp_error *error) {
    rp_map *map = use->map;
    rp_layout layout = use->state_planes ? state_row(use) : map->image.layout;
    size_t bytes = rp_state_bytes(use);
    rp_layout frames = use->state_planes ? without_holes(*use->layout) : (rp_layout){0};
    bool has_other_frames = use->state_planes && (!rp_layout_same_shape(&map->state_layout, &frames) ||
                                                  map->state_layout.white != frames.white);
    if (has_other_frames || map->cleared_bytes != bytes) {
        RP_TRY(rp_buffer_reserve(backend, &map->on_device, RP_MEMORY_DEVICE, bytes, error));
        map->state_layout = frames;
        map->cleared_bytes = bytes;
        map->needs_clearing = maps->needs_clearing = true;
    } else if (map->image.data && !map->is_small_table) {
        RP_TRY(rp_buffer_take(backend, &map->on_device, &map->image.data, rp_layout_bytes(&layout), error));
    }
    *view = (rp_map_view){map->on_device.device, (long long)rp_layout_pitch(&layout)};
    return RP_OK;
}

int rp_maps_clear(rp_maps *maps, rp_backend *backend, rp_error *error) {
    enum { NAN_BYTE = 0xff };
    for (int i = 0; maps->needs_clearing && i < maps->count; i++) {
        rp_map *map = maps->all[i];
        if (map->needs_clearing)
            RP_TRY(backend->ops->clear(backend, map->on_device.device, map->state_layout.width ? NAN_BYTE : 0,
                                       map->cleared_bytes, error));
        map->needs_clearing = false;
    }
    maps->needs_clearing = false;
    return RP_OK;
}

void rp_maps_prune(rp_maps *maps, rp_backend *backend) {
    int kept = 0;
    for (int i = 0; i < maps->count; i++) {
        rp_map *map = maps->all[i];
        if (map->is_used) {
            maps->all[kept++] = map;
            continue;
        }
        rp_buffer_release(backend, &map->on_device);
        rp_image_free(&map->image);
        free(map->failure);
        free(map->path);
        free(map);
    }
    maps->count = kept;
}

void rp_maps_free(rp_maps *maps, rp_backend *backend) {
    for (int i = 0; i < maps->count; i++)
        maps->all[i]->is_used = false;
    rp_maps_prune(maps, backend);
    free(maps->all);
    *maps = (rp_maps){0};
}
