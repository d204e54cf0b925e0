#include "modules/raw/maker.h"

#include "modules/raw/sensor.h"

#include <math.h>
#include <time.h>

static int find_pattern(libraw_data_t *file, rp_bayer *bayer, rp_error *error) {
    const libraw_iparams_t *sensor = &file->idata;
    if (sensor->is_foveon)
        return rp_refuse_sensor("Foveon", error);
    if (sensor->colors != 1 && sensor->colors != 3)
        return rp_refuse_sensor("four-colour and CMY", error);
    if (!sensor->filters || sensor->colors == 1)
        return RP_OK;
    int side = sensor->filters == LIBRAW_XTRANS ? 6 : RP_LARGEST_PATTERN;
    rp_filter_pattern pattern = {.rows = side, .columns = side};
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            pattern.colours[y][x] = sensor->cdesc[libraw_COLOR(file, y, x) & 3];
    return rp_find_bayer(&pattern, bayer, error);
}

/* Many sensors clip below the format's maximum, which would turn highlights pink. Their files say where. */
static double find_white(const libraw_colordata_t *colour) {
    double stated = (double)colour->linear_max[0];
    return stated < colour->maximum && stated > colour->maximum / 2.0 ? stated : colour->maximum;
}

int rp_maker_describe(libraw_data_t *file, rp_reader *reader, rp_error *error) {
    rp_bayer bayer = RP_BAYER_NONE;
    RP_TRY(find_pattern(file, &bayer, error));
    RP_TRY(rp_reader_describe(reader, file->sizes.width, file->sizes.height, bayer ? 1 : file->idata.colors,
                              RP_U16, 16, error));
    rp_layout *layout = &reader->info.layout;
    layout->bayer = bayer;
    if (file->color.maximum) {
        layout->white = find_white(&file->color);
        layout->white_source = RP_WHITE_OF_SOURCE;
    }
    return RP_OK;
}

/* It is the sum of a level for all, one for the colour, and a pattern. */
static double black_at(const libraw_colordata_t *levels, int colour, unsigned x, unsigned y) {
    enum { ROWS = 4, COLUMNS, PATTERN };
    const unsigned *own = levels->cblack, rows = own[ROWS], columns = own[COLUMNS];
    return (double)levels->black + own[colour] +
           (rows && columns ? own[PATTERN + y % rows * columns + x % columns] : 0);
}

rp_colour_tags rp_maker_colour(libraw_data_t *file, rp_bayer bayer) {
    static const int orientation_of_flip[8] = {1, 2, 4, 3, 5, 8, 6, 7}, channel_of_colour[4] = {0, 1, 1, 2};
    const libraw_colordata_t *own = &file->color;
    rp_colour_tags tags = {RP_BLACK, .orientation = orientation_of_flip[file->sizes.flip & 7]};
    for (int site = 0; site < 4; site++) {
        int x = site % 2, y = site / 2;
        if (bayer)
            tags.black[rp_colour_at(bayer, x, y)] = black_at(own, libraw_COLOR(file, y, x) & 3, x, y);
        else
            tags.black[site] = black_at(own, file->idata.colors == 3 ? channel_of_colour[site] : 0, 0, 0);
    }
    if (file->idata.colors != 3)
        return tags;
    tags.stated |= RP_MATRIX | RP_GAINS;
    for (int i = 0; i < 9; i++)
        tags.matrix[i] = own->rgb_cam[i / 3][i % 3];
    for (int i = 0; i < 3; i++) {
        tags.gains[i] = own->cam_mul[i];
        if (!(isfinite(tags.gains[i]) && tags.gains[i] > 0))
            tags.stated &= ~RP_GAINS;
    }
    return tags;
}

static double degrees(const float parts[3], bool is_negative) {
    return (parts[0] + parts[1] / 60.0 + parts[2] / 3600.0) * (is_negative ? -1 : 1);
}

rp_shot rp_maker_shot(const libraw_data_t *file) {
    const libraw_imgother_t *other = &file->other;
    const libraw_gps_info_t *place = &other->parsed_gps;
    rp_shot shot = {.exposure = other->shutter,
                    .iso = other->iso_speed,
                    .focal_length = other->focal_len,
                    .latitude = degrees(place->latitude, place->latref == 'S'),
                    .longitude = degrees(place->longitude, place->longref == 'W'),
                    .altitude = place->altref == 1 ? -place->altitude : place->altitude};
    shot.has_place = place->latref && fabs(shot.latitude) <= 90 && fabs(shot.longitude) <= 180;
    shot.has_altitude = shot.has_place && place->altitude != 0;
    struct tm clock; /* LibRaw took the camera's for local time */
    if (other->timestamp > 0 && localtime_r(&other->timestamp, &clock))
        strftime(shot.time, sizeof shot.time, "%Y-%m-%dT%H:%M:%S", &clock);
    snprintf(shot.camera, sizeof shot.camera, "%.23s %.47s", file->idata.make, file->idata.model);
    snprintf(shot.artist, sizeof shot.artist, "%.63s", other->artist);
    return shot;
}
