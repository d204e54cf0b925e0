#include "preview/routes.h"

#ifdef RP_HAVE_JANSSON
#include "core/text.h"
#include "preview/address.h"
#include "preview/assets.h"
#include "preview/secret.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 200, NO_CONTENT = 204, BAD_REQUEST = 400, FORBIDDEN = 403, NOT_FOUND = 404, NOT_ALLOWED = 405 };

static rp_reply reply_with(int status, const char *type, char *text) {
    return (rp_reply){.status = status, .type = type, .body = text, .size = text ? strlen(text) : 0};
}

static rp_reply say(int status, const char *message) {
    return reply_with(status, "text/plain; charset=utf-8", strdup(message));
}

/* Takes over `value`. ASCII, so that it may also go into a header. */
static char *dump(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(7));
    json_decref(value);
    return text;
}

/* Takes over both. NULL if memory ran out, now or earlier. */
static json_t *append(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* ---- /status ---- */

static json_t *finite_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* A name that is not UTF-8 is shown with its odd bytes spelt out. */
static json_t *readable(const char *name) {
    json_t *value = json_string(name);
    if (value)
        return value;
    rp_text spelt = {0};
    for (; *name; name++)
        rp_text_print(&spelt, *name & 0x80 ? "\\x%02x" : "%c", (unsigned char)*name);
    value = spelt.failed ? NULL : json_string(spelt.data);
    free(rp_text_finish(&spelt));
    return value;
}

static json_t *describe_camera(rp_board *board, int camera) {
    static const char *const states[] = {[RP_PREVIEW_WAITING] = "waiting",
                                         [RP_PREVIEW_LIVE] = "live",
                                         [RP_PREVIEW_STALLED] = "stalled",
                                         [RP_PREVIEW_LOST] = "lost"};
    rp_panel *panel = &board->panels[camera];
    const rp_snapshot *snapshot = rp_board_latest(board, camera);
    /* GCC 12 reads a bare atomic subscript as a plain int. */
    return json_pack("{so ss sI sI so so sI}", "name", readable(panel->name), "state",
                     states[atomic_load(&panel->state)], "frames", (json_int_t)panel->frames, "drops",
                     (json_int_t)panel->drops, "rate", finite_or_null(panel->rate), "skew",
                     finite_or_null(panel->skew), "serial", (json_int_t)(snapshot ? snapshot->serial : 0));
}

static rp_reply get_status(rp_board *board) {
    bool ended = board->ended; /* first, so that what follows is final if it is set */
    json_t *cameras = json_array();
    for (int i = 0; i < board->count; i++)
        cameras = append(cameras, describe_camera(board, i));
    json_t *status =
        json_pack("{sI sb so}", "run", (json_int_t)board->run, "ended", ended, "cameras", cameras);
    return reply_with(OK, "application/json", dump(status));
}

/* ---- /picture and /window ---- */

static bool read_argument(const rp_request *request, const char *key, int least, int most, int *value) {
    const char *text = request->argument(request->query, key);
    int64_t number;
    if (!text || !rp_parse_integer(text, &number) || number < least || number > most)
        return false;
    *value = (int)number;
    return true;
}

static json_t *describe_histogram(const rp_rendition *picture) {
    json_t *channels = json_array();
    for (int channel = 0; channel < picture->channels; channel++) {
        int bins[RP_HISTOGRAM_BINS];
        rp_rendition_histogram(picture, channel, bins);
        json_t *counts = json_array();
        for (int i = 0; i < RP_HISTOGRAM_BINS; i++)
            counts = append(counts, json_integer(bins[i]));
        channels = append(channels, counts);
    }
    return channels;
}

/* Takes over `info`. */
static rp_reply send_picture(const rp_request *request, const rp_rendition *picture, rp_rect part,
                             bool close_up, json_t *info) {
    rp_reply reply = {.status = OK, .type = "image/jpeg", .picture_info = dump(info)};
    rp_rendition_style style = {read_argument(request, "overlay", 1, 1, &(int){0}), close_up};
    if (reply.picture_info)
        reply.body = rp_rendition_encode(picture, part, style, &reply.size);
    return reply;
}

static rp_reply get_picture(rp_board *board, const rp_request *request, int camera) {
    const rp_snapshot *snapshot = rp_board_latest(board, camera);
    if (!snapshot)
        return say(NO_CONTENT, "");
    const rp_rendition *picture = &snapshot->overview;
    const rp_layout *layout = &snapshot->layout;
    json_t *info =
        json_pack("{sI ss si si si si sI so}", "serial", (json_int_t)snapshot->serial, "layout",
                  rp_layout_describe(layout).text, "width", layout->width, "height", layout->height,
                  "channels", layout->channels, "step", picture->step, "saturated",
                  (json_int_t)picture->saturated_samples, "histogram", describe_histogram(picture));
    return send_picture(request, picture, (rp_rect){0, 0, picture->width, picture->height}, false, info);
}

/* Sends as much of the window as the latest snapshot holds, and has the next ones hold all of it. */
static rp_reply get_window(rp_board *board, const rp_request *request, int camera, double now) {
    rp_rect window;
    if (!read_argument(request, "x", 0, RP_MAX_SIDE - 1, &window.x) ||
        !read_argument(request, "y", 0, RP_MAX_SIDE - 1, &window.y) ||
        !read_argument(request, "width", 1, RP_MAX_WINDOW_SIDE, &window.width) ||
        !read_argument(request, "height", 1, RP_MAX_WINDOW_SIDE, &window.height))
        return say(BAD_REQUEST, "A window needs x and y from 0, and a width and height from 1 to 4096.\n");
    rp_board_ask_window(board, camera, window, now);
    const rp_snapshot *snapshot = rp_board_latest(board, camera);
    if (!snapshot)
        return say(NO_CONTENT, "");
    const rp_rendition *picture = snapshot->overview.step == 1 ? &snapshot->overview : &snapshot->detail;
    rp_rect part = rp_rect_overlap(window, picture->source);
    if (!part.width)
        return say(NO_CONTENT, "");
    json_t *info = json_pack("{sI si si}", "serial", (json_int_t)snapshot->serial, "x", part.x, "y", part.y);
    part.x -= picture->source.x;
    part.y -= picture->source.y;
    return send_picture(request, picture, part, true, info);
}

rp_reply rp_route(rp_board *board, const rp_request *request, double now) {
    if (request->local_name && !rp_host_is_local(request->host, request->local_name))
        return say(FORBIDDEN, "From this machine, open the preview as localhost or 127.0.0.1.\n");
    const char *path = rp_path_after_secret(request->path, request->secret);
    if (!path)
        return say(FORBIDDEN, "Open the whole address that this run printed, with its secret.\n");
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
        return say(NOT_ALLOWED, "The preview is read-only.\n");
    const rp_asset *asset = rp_asset_find(path);
    if (asset)
        return reply_with(OK, asset->type, strdup(asset->text));

    bool status = strcmp(path, "/status") == 0, window = strcmp(path, "/window") == 0;
    if (!status && !window && strcmp(path, "/picture") != 0)
        return say(NOT_FOUND,
                   "There is no such page; the preview's address ends with its secret and a slash.\n");
    board->visited_at = now;
    if (status)
        return get_status(board);
    int camera;
    if (!read_argument(request, "camera", 0, board->count - 1, &camera))
        return say(BAD_REQUEST, "Give camera=N, its place in /status, counted from 0.\n");
    return window ? get_window(board, request, camera, now) : get_picture(board, request, camera);
}

#endif
