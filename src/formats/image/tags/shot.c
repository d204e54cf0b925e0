#include "formats/image/tags/shot.h"

#include "formats/image/tags/time.h"
#include "formats/image/tags/xmp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIME_LENGTH = sizeof "2020:01:31 10:00:00" - 1 };

/* NaN if it is missing or damaged. */
static double read_angle(const rp_tiff_directory *gps, uint16_t tag, char negative) {
    double angle =
        rp_tiff_real(gps, tag, 0) + rp_tiff_real(gps, tag, 1) / 60 + rp_tiff_real(gps, tag, 2) / 3600;
    return *rp_tiff_text(gps, tag - 1) == negative ? -angle : angle;
}

static void read_place(const rp_tiff_directory *gps, rp_shot *shot) {
    double latitude = read_angle(gps, RP_GPS_LATITUDE, 'S'),
           longitude = read_angle(gps, RP_GPS_LONGITUDE, 'W'),
           altitude = rp_tiff_real(gps, RP_GPS_ALTITUDE, 0);
    shot->has_place = fabs(latitude) <= 90 && fabs(longitude) <= 180;
    if (shot->has_place) {
        shot->latitude = latitude;
        shot->longitude = longitude;
    }
    shot->has_altitude = isfinite(altitude);
    if (shot->has_altitude)
        shot->altitude = rp_tiff_number(gps, RP_GPS_ALTITUDE - 1, 0) == 1 ? -altitude : altitude;
}

void rp_read_exif_shot(const rp_reader *reader, rp_shot *shot) {
    rp_exif exif = {0};
    reader->info.format->codec->read_exif(reader, 0, &exif);
    rp_read_exif_time(&exif.main, &exif.photo, shot);
    read_place(&exif.gps, shot);
    const char *make = rp_tiff_text(&exif.main, RP_TAG_MAKE), *model = rp_tiff_text(&exif.main, RP_TAG_MODEL);
    if (strncmp(model, make, strlen(make)) == 0)
        make = "";
    snprintf(shot->camera, sizeof shot->camera, "%s%s%s", make, *make && *model ? " " : "", model);
    snprintf(shot->artist, sizeof shot->artist, "%s", rp_tiff_text(&exif.main, RP_TAG_ARTIST));
    rp_tags tags = rp_exif_tags(&exif);
    shot->exposure = tags.exposure;
    shot->iso = tags.iso;
    shot->focal_length = rp_tiff_positive_real(&exif.photo, RP_TAG_FOCAL_LENGTH);
    rp_xmp_band_name(rp_tiff_text(&exif.main, RP_TAG_XMP), shot->band, sizeof shot->band);
    rp_exif_free(&exif);
}

static void add_time(rp_exif *exif, const rp_shot *shot) {
    const char *time = shot->time;
    if (!rp_is_time(time))
        return;
    char text[32];
    snprintf(text, sizeof text, "%.4s:%.2s:%.2s %.8s", time, time + 5, time + 8, time + 11);
    rp_tiff_add_text(&exif->main, RP_TAG_TIME, text);
    rp_tiff_add_text(&exif->photo, RP_TAG_TIME_TAKEN, text);
    if (time[TIME_LENGTH] == '.')
        rp_tiff_add_text(&exif->photo, RP_TAG_SUBSECONDS_TAKEN, time + TIME_LENGTH + 1);
    int minutes = abs(shot->zone_minutes);
    snprintf(text, sizeof text, "%c%02d:%02d", shot->zone_minutes < 0 ? '-' : '+', minutes / 60,
             minutes % 60);
    if (shot->has_zone)
        rp_tiff_add_text(&exif->photo, RP_TAG_ZONE_TAKEN, text);
}

/* With as many decimals as it needs and 32 bits hold. */
static void add_fraction(rp_tiff_directory *directory, uint16_t tag, double value) {
    if (!(value >= 0 && value <= UINT32_MAX))
        return;
    double scale = 1;
    while (scale < 1e9 && value * scale * 10 <= UINT32_MAX && round(value * scale) / scale != value)
        scale *= 10;
    const uint32_t fraction[] = {(uint32_t)round(value * scale), (uint32_t)scale};
    rp_tiff_add_entry(directory, tag, RP_TAG_FRACTION, 1, fraction);
}

static void add_angle(rp_tiff_directory *gps, uint16_t tag, double angle, const char *side) {
    const int64_t second = 1000000, minute = 60 * second, degree = 60 * minute;
    int64_t whole = llround(fabs(angle) * (double)degree);
    const uint32_t parts[] = {whole / degree, 1, whole % degree / minute, 1, whole % minute, second};
    rp_tiff_add_text(gps, tag - 1, side);
    rp_tiff_add_entry(gps, tag, RP_TAG_FRACTION, 3, parts);
}

static void add_place(rp_tiff_directory *gps, const rp_shot *shot) {
    if (shot->has_place) {
        double longitude = remainder(shot->longitude, 360);
        add_angle(gps, RP_GPS_LATITUDE, shot->latitude, shot->latitude < 0 ? "S" : "N");
        add_angle(gps, RP_GPS_LONGITUDE, longitude, longitude < 0 ? "W" : "E");
    }
    if (shot->has_altitude) {
        rp_tiff_add_entry(gps, RP_GPS_ALTITUDE - 1, RP_TAG_BYTE, 1, &(uint8_t){shot->altitude < 0});
        add_fraction(gps, RP_GPS_ALTITUDE, fabs(shot->altitude));
    }
    if (gps->count)
        rp_tiff_add_entry(gps, RP_GPS_VERSION, RP_TAG_BYTE, 4, (const uint8_t[]){2, 3, 0, 0});
}

void rp_exif_add_shot(rp_exif *exif, const rp_shot *shot) {
    add_time(exif, shot);
    add_place(&exif->gps, shot);
    rp_tiff_add_text(&exif->main, RP_TAG_MODEL, shot->camera);
    rp_tiff_add_text(&exif->main, RP_TAG_ARTIST, shot->artist);
    if (shot->exposure > 0)
        add_fraction(&exif->photo, RP_TAG_EXPOSURE, shot->exposure);
    if (shot->focal_length > 0)
        add_fraction(&exif->photo, RP_TAG_FOCAL_LENGTH, shot->focal_length);
    if (shot->iso >= 1)
        rp_tiff_add_entry(&exif->photo, RP_TAG_ISO, RP_TAG_SHORT, 1,
                          &(uint16_t){(uint16_t)fmin(round(shot->iso), UINT16_MAX)});
    if (shot->iso >= UINT16_MAX)
        rp_tiff_add_entry(&exif->photo, RP_TAG_ISO_SPEED, RP_TAG_LONG, 1,
                          &(uint32_t){(uint32_t)fmin(round(shot->iso), UINT32_MAX)});
    if (*shot->band) {
        rp_text packet = {0};
        rp_xmp_of_band(shot->band, &packet);
        rp_tiff_replace_bytes(&exif->main, RP_TAG_XMP, RP_TAG_BYTE, &packet);
    }
}
