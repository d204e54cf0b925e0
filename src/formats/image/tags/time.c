#include "formats/image/tags/time.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In `form`, 9 stands for any digit and ? for any letter. `text` may go on. */
static bool has_form(const char *text, const char *form) {
    for (; *form; form++, text++)
        if (!*text || (*form == '9' ? !rp_is_digit(*text) : *form != '?' && *form != *text))
            return false;
    return true;
}

static int two_digits(const char *text) {
    return 10 * (text[0] - '0') + text[1] - '0';
}

/* A camera whose clock was never set writes zeros or blanks. */
bool rp_is_time(const char *text) {
    return has_form(text, "9999?99?99?99:99:99") && two_digits(text + 5) != 0;
}

void rp_read_exif_time(const rp_tiff_directory *main, const rp_tiff_directory *photo, rp_shot *shot) {
    const char *taken = rp_tiff_text(photo, RP_TAG_TIME_TAKEN), *changed = rp_tiff_text(main, RP_TAG_TIME);
    if (!rp_is_time(taken))
        taken = rp_tiff_text(main, RP_TAG_TIME_TAKEN);
    const char *time = rp_is_time(taken) ? taken : changed;
    if (!rp_is_time(time))
        return;
    const char *fraction = time == taken ? rp_tiff_text(photo, RP_TAG_SUBSECONDS_TAKEN) : "",
               *zone = rp_tiff_text(photo, time == taken ? RP_TAG_ZONE_TAKEN : RP_TAG_ZONE);
    if (!*fraction && strcmp(time, changed) == 0)
        fraction = rp_tiff_text(photo, RP_TAG_SUBSECONDS);
    size_t digits = strspn(fraction, "0123456789");
    snprintf(shot->time, sizeof shot->time, "%.4s-%.2s-%.2sT%.8s%s%.*s", time, time + 5, time + 8, time + 11,
             digits ? "." : "", digits < 9 ? (int)digits : 9, fraction);
    shot->has_zone = has_form(zone, "+99:99") || has_form(zone, "-99:99");
    if (shot->has_zone)
        shot->zone_minutes = (*zone == '-' ? -1 : 1) * (60 * two_digits(zone + 1) + two_digits(zone + 4));
}

bool rp_tells_time(uint16_t tag) {
    return tag == RP_TAG_TIME || tag == RP_TAG_TIME_TAKEN || tag == RP_TAG_ZONE || tag == RP_TAG_ZONE_TAKEN ||
           tag == RP_TAG_SUBSECONDS || tag == RP_TAG_SUBSECONDS_TAKEN;
}

int64_t rp_shot_nanoseconds(const rp_shot *shot) {
    const int64_t second = 1000000000;
    struct tm parts = {0};
    const char *rest = strptime(shot->time, "%Y-%m-%dT%H:%M:%S", &parts);
    int64_t seconds = rest ? timegm(&parts) - (int64_t)60 * shot->zone_minutes : 0, fraction = 0;
    if (!rest || llabs(seconds) >= INT64_MAX / second / 2)
        return 0;
    for (int64_t unit = second / 10; *rest && rp_is_digit(*++rest); unit /= 10)
        fraction += (*rest - '0') * unit;
    return seconds * second + fraction;
}
