#include "capture/v4l2/negotiate.h"

#include "capture/v4l2/offers.h"
#include "capture/v4l2/settings.h"

#include <stdlib.h>

enum { MOST_FORMATS = 256 };

/* Lists the readable formats, best first. Among equals the current format comes first, as its Bayer order
 * fits the camera's flips. */
static int list_candidates(const rp_v4l2_device *device, uint32_t current,
                           rp_v4l2_format list[MOST_FORMATS]) {
    int count = 0;
    uint32_t code;
    for (int i = 0; count < MOST_FORMATS && (code = rp_v4l2_next_format(device, &i));) {
        rp_v4l2_format format;
        if (!rp_v4l2_format_of(code, &format))
            continue;
        int place = count++;
        int score = rp_v4l2_format_score(&format) + (code == current);
        for (; place > 0 && rp_v4l2_format_score(&list[place - 1]) < score; place--)
            list[place] = list[place - 1];
        list[place] = format;
    }
    return count;
}

/* Takes the first that the camera can do. With RP_AGAIN, `error` says why the very first failed. */
static int try_each(const rp_v4l2_device *device, const rp_camera_options *wanted,
                    const rp_v4l2_settings *found, const rp_v4l2_format *formats, int count,
                    const rp_log *log, rp_v4l2_mode *mode, rp_error *error) {
    rp_error_set(error, "it has no format that rigpipe reads");
    for (int i = 0; i < count; i++) {
        rp_error why;
        *mode = (rp_v4l2_mode){.format = formats[i]};
        int status = rp_v4l2_try_format(device, wanted, found, log, mode, &why);
        if (status < 0 || (status == RP_AGAIN && i == 0))
            *error = why;
        if (status != RP_AGAIN)
            return status;
    }
    return RP_AGAIN;
}

/* A USB camera wakes up in its first format, so nobody need have chosen that. Deeper raw samples are then
 * better, if they cost neither size nor rate. */
static int try_deeper(const rp_v4l2_device *device, const rp_camera_options *wanted,
                      const rp_v4l2_settings *found, const rp_v4l2_format *current, const rp_log *log,
                      rp_v4l2_mode *mode, rp_error *error) {
    if (rp_v4l2_next_format(device, &(int){0}) != current->code)
        return RP_AGAIN;
    rp_v4l2_format formats[MOST_FORMATS];
    int count = list_candidates(device, current->code, formats), deeper = 0;
    while (deeper < count && formats[deeper].plain && formats[deeper].plain->bits > 8 &&
           formats[deeper].code != current->code)
        deeper++;
    rp_camera_options same = *wanted;
    same.width = wanted->width ? wanted->width : (int)found->picture.width;
    same.height = wanted->width ? wanted->height : (int)found->picture.height;
    same.fps = wanted->fps > 0 ? wanted->fps : found->fps;
    return try_each(device, &same, found, formats, deeper, log, mode, error);
}

static int choose_format(const rp_v4l2_device *device, const rp_camera_options *wanted,
                         const rp_v4l2_settings *found, const rp_log *log, rp_v4l2_mode *mode,
                         rp_error *error) {
    rp_v4l2_format formats[MOST_FORMATS];
    if (wanted->pixel_format)
        return rp_v4l2_format_find(wanted->pixel_format, formats, error) == RP_OK
                   ? try_each(device, wanted, found, formats, 1, log, mode, error)
                   : RP_AGAIN;
    uint32_t current = found->picture.pixelformat;
    bool is_readable = rp_v4l2_format_of(current, formats);
    if (device->quirks.media_graph)
        return is_readable
                   ? try_each(device, wanted, found, formats, 1, log, mode, error)
                   : rp_fail(error, RP_AGAIN,
                             "it is set to %s, which rigpipe does not read; name a --pixel-format that "
                             "fits what `media-ctl -p` shows",
                             rp_v4l2_format_name(current).text);
    int status = RP_AGAIN;
    if (device->quirks.keeps_format && is_readable) {
        status = try_deeper(device, wanted, found, formats, log, mode, error);
        if (status == RP_AGAIN)
            status = try_each(device, wanted, found, formats, 1, log, mode, error);
    }
    return status != RP_AGAIN ? status
                              : try_each(device, wanted, found, formats,
                                         list_candidates(device, current, formats), log, mode, error);
}

int rp_v4l2_negotiate(const rp_v4l2_device *device, const rp_camera_options *wanted, const rp_log *log,
                      rp_v4l2_mode *mode, rp_error *error) {
    rp_v4l2_settings found;
    RP_TRY(rp_v4l2_read_settings(device, &found, error));
    int status = choose_format(device, wanted, &found, log, mode, error);
    if (status != RP_AGAIN)
        return status;
    rp_v4l2_restore_settings(device, found); /* a refusal should leave the camera as it was */
    rp_text offers = {0};
    rp_v4l2_describe_offers(device, &offers);
    rp_error_prepend(error, "%s: ", device->path);
    rp_error_append(error, ". It offers:%s", offers.length ? offers.data : " nothing");
    free(offers.data);
    return RP_ERROR_INVALID;
}
