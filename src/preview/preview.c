#include "preview/preview.h"

#include "core/system.h"
#include "preview/server.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* At the end, the server stops once no request has come for QUIET seconds, or after LONGEST_LINGER
 * seconds. */
static const double QUIET = 0.7, LONGEST_LINGER = 2;
/* The server lives at least this many seconds, so that a page that is opened at once, or was left open, finds
 * even a short run. */
static const double SHORTEST_LIFE = 1.5;

struct rp_preview {
    rp_board board;
    rp_server server;
    double opened_at;
};

int rp_preview_open(const char *address, const char *const *names, int count, rp_preview **preview,
                    rp_error *error) {
    rp_preview *opened = *preview = calloc(1, sizeof *opened);
    if (!opened)
        return rp_fail_memory(error);
    opened->opened_at = rp_now();
    int status = rp_board_init(&opened->board, names, count, error);
    if (status == RP_OK)
        status = rp_server_start(&opened->server, &opened->board, address, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "--preview %s: ", address);
        rp_preview_close(opened);
        *preview = NULL;
    }
    return status;
}

const char *rp_preview_url(const rp_preview *preview) {
    return preview->server.url;
}

void rp_preview_offer(rp_preview *preview, int camera, const rp_image *image, bool last) {
    if (preview)
        rp_board_offer(&preview->board, camera, image, last, rp_now());
}

void rp_preview_update(rp_preview *preview, int camera, const rp_preview_figures *figures) {
    if (preview)
        rp_board_update(&preview->board, camera, figures);
}

void rp_preview_end(rp_preview *preview) {
    if (preview)
        preview->board.ended = true;
}

static void sleep_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void wait_for_pages(const rp_preview *preview) {
    const rp_board *board = &preview->board;
    while (board->cameras_offered && isinf(board->visited_at) &&
           rp_now() < preview->opened_at + SHORTEST_LIFE)
        sleep_briefly();
    double start = rp_now();
    if (!rp_board_watched(board, start))
        return;
    while (rp_now() < fmin(fmax(start, board->visited_at) + QUIET, start + LONGEST_LINGER))
        sleep_briefly();
}

void rp_preview_close(rp_preview *preview) {
    if (!preview)
        return;
    rp_preview_end(preview);
    wait_for_pages(preview);
    rp_server_stop(&preview->server);
    rp_board_release(&preview->board);
    free(preview);
}
