#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/shot.h"
#include "formats/image/tags/time.h"

#include <math.h>
#include <string.h>
#include <time.h>

static double positive_card(const rp_fits_reader *fits, const char *key, const char *other_key) {
    double own = rp_fits_number(rp_fits_own_header(fits), key, 0);
    own = own > 0 ? own : rp_fits_number(rp_fits_own_header(fits), other_key, 0);
    own = own > 0 ? own : rp_fits_inherit_number(fits, key, 0);
    return own > 0 ? own : fmax(0, rp_fits_inherit_number(fits, other_key, 0));
}

#define TIME_FORM "%Y-%m-%dT%H:%M:%S"

static void read_time(const rp_fits_reader *fits, rp_shot *shot) {
    char date[2 * FLEN_VALUE], text[FLEN_VALUE];
    if (rp_fits_inherit_text(fits, "DATE-OBS", date) && !strchr(date, 'T') &&
        rp_fits_inherit_text(fits, "TIME-OBS", text))
        snprintf(date + strlen(date), FLEN_VALUE + 1, "T%s", text);
    struct tm parts = {0};
    const char *rest = strptime(date, TIME_FORM, &parts);
    size_t used = rest ? strftime(shot->time, sizeof shot->time, TIME_FORM, &parts) : 0;
    if (!used)
        return;
    int digits = *rest == '.' ? (int)strspn(rest + 1, "0123456789") : 0;
    if (digits)
        snprintf(shot->time + used, sizeof shot->time - used, ".%.*s", digits < 9 ? digits : 9, rest + 1);
    shot->has_zone = !rp_fits_inherit_text(fits, "TIMESYS", text) || rp_choice_index("UTC|UT|GMT", text) >= 0;
}

rp_tags rp_fits_read_tags(const rp_fits_reader *fits) {
    rp_shot shot = {0};
    read_time(fits, &shot);
    return (rp_tags){.exposure = positive_card(fits, "EXPTIME", "EXPOSURE"),
                     .iso = positive_card(fits, "ISOSPEED", "ISO"),
                     .taken = rp_shot_nanoseconds(&shot)};
}

/* In degrees, or as degrees, minutes and seconds. NaN if there is no such card. */
static double read_angle(const rp_fits_reader *fits, const char *key) {
    char text[FLEN_VALUE], *rest;
    if (!rp_fits_inherit_text(fits, key, text))
        return NAN;
    bool is_negative = text[strspn(text, " ")] == '-';
    double angle = 0, unit = 1;
    for (char *word = strtok_r(text, " :", &rest); word; word = strtok_r(NULL, " :", &rest)) {
        double part;
        if (!rp_parse_number(word, &part))
            return NAN;
        angle += fabs(part) * unit;
        unit /= 60;
    }
    return is_negative ? -angle : angle;
}

static void read_place(const rp_fits_reader *fits, rp_shot *shot) {
    static const char *const keys[][3] = {{"OBSGEO-B", "OBSGEO-L", "OBSGEO-H"},
                                          {"SITELAT", "SITELONG", "SITEELEV"},
                                          {"LAT-OBS", "LONG-OBS", "ELEV-OBS"}};
    for (int i = 0; i < RP_COUNT(keys) && !shot->has_place; i++) {
        double latitude = read_angle(fits, keys[i][0]), longitude = read_angle(fits, keys[i][1]);
        if (!(fabs(latitude) <= 90 && fabs(longitude) <= 360))
            continue;
        double altitude = rp_fits_inherit_number(fits, keys[i][2], NAN);
        shot->has_place = true;
        shot->latitude = latitude;
        shot->longitude = remainder(longitude, 360);
        shot->has_altitude = !isnan(altitude);
        shot->altitude = shot->has_altitude ? altitude : 0;
    }
}

void rp_fits_read_shot(const rp_fits_reader *fits, rp_shot *shot) {
    _Static_assert(sizeof shot->band >= FLEN_VALUE, "a card's text must fit");
    rp_tags tags = rp_fits_read_tags(fits);
    shot->exposure = tags.exposure;
    shot->iso = tags.iso;
    shot->focal_length = fmax(0, rp_fits_inherit_number(fits, "FOCALLEN", 0));
    rp_fits_inherit_text(fits, "INSTRUME", shot->camera);
    rp_fits_inherit_text(fits, "OBSERVER", shot->artist);
    rp_fits_inherit_text(fits, "FILTER", shot->band);
    read_time(fits, shot);
    read_place(fits, shot);
}

/* DATE-OBS is in UTC unless TIMESYS says otherwise. */
static void write_time(fitsfile *file, const rp_shot *shot, int *status) {
    struct tm parts = {0};
    const char *fraction = strptime(shot->time, TIME_FORM, &parts);
    if (!fraction)
        return;
    time_t seconds = timegm(&parts) - (time_t)60 * (shot->has_zone ? shot->zone_minutes : 0);
    char text[FLEN_VALUE];
    size_t used = gmtime_r(&seconds, &parts) ? strftime(text, sizeof text, TIME_FORM, &parts) : 0;
    snprintf(text + used, sizeof text - used, "%s", fraction);
    fits_write_key_str(file, "DATE-OBS", text, NULL, status);
    fits_write_key_str(file, "TIMESYS", shot->has_zone ? "UTC" : "LOCAL", NULL, status);
}

static void write_number(fitsfile *file, const char *key, double value, bool is_known, int *status) {
    if (is_known && isfinite(value))
        fits_write_key_dbl(file, key, value, -15, NULL, status);
}

static void write_text(fitsfile *file, const char *key, const char *text, int *status) {
    if (*text)
        fits_write_key_str(file, key, text, NULL, status);
}

void rp_fits_write_shot(fitsfile *file, const rp_shot *shot, int *status) {
    write_time(file, shot, status);
    write_number(file, "SITELAT", shot->latitude, shot->has_place, status);
    write_number(file, "SITELONG", shot->longitude, shot->has_place, status);
    write_number(file, "SITEELEV", shot->altitude, shot->has_altitude, status);
    write_number(file, "EXPTIME", shot->exposure, shot->exposure > 0, status);
    write_number(file, "ISOSPEED", shot->iso, shot->iso > 0, status);
    write_number(file, "FOCALLEN", shot->focal_length, shot->focal_length > 0, status);
    write_text(file, "INSTRUME", shot->camera, status);
    write_text(file, "OBSERVER", shot->artist, status);
    write_text(file, "FILTER", shot->band, status);
}

#endif
