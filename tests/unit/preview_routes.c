#include "preview_support.h"

#if defined(RP_HAVE_MICROHTTPD) && defined(RP_HAVE_JANSSON)
#include "formats/image/format.h"
#include "preview/routes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rp_board board;
static rp_reply reply;

static void forget_reply(void) {
    free(reply.body);
    free(reply.picture_info);
    reply = (rp_reply){0};
}

static int set_up(void **state) {
    const char *const names[] = {"<b>\"caf\xc3\xa9\"</b>", "caf\xe9"};
    return enter_scratch(state) || rp_board_init(&board, names, RP_COUNT(names), &(rp_error){0});
}

static int tear_down(void **state) {
    forget_reply();
    rp_board_release(&board);
    return leave_scratch(state);
}

/* The query is "&key=value&key=value". */
static const char *find_argument(void *query, const char *key) {
    static char value[64];
    int length = snprintf(value, sizeof value, "&%s=", key);
    const char *found = strstr(query, value);
    return found && sscanf(found + length, "%63[^&]", value) == 1 ? value : NULL;
}

static int ask_whole_path(rp_request request) {
    forget_reply();
    request.secret = "secret";
    reply = rp_route(&board, &request, 0);
    assert_non_null(reply.body);
    return reply.status;
}

static int ask(rp_request request) {
    char path[64];
    snprintf(path, sizeof path, "/secret%s", request.path);
    request.path = path;
    return ask_whole_path(request);
}

static int get(const char *path, const char *query) {
    return ask((rp_request){"GET", path, "localhost", "127.0.0.1", find_argument, (void *)query, NULL});
}

/* Checks the size of the reply's picture, and one pixel as closely as JPEG allows. */
static void assert_picture(int width, int height, int x, int y, const int colour[3]) {
    write_bytes("reply.jpg", reply.body, reply.size);
    rp_reader *reader;
    rp_error error;
    assert_ok(rp_reader_open("reply.jpg", NULL, &reader, &error), &error);
    assert_int_equal(rp_reader_info(reader)->layout.width, width);
    assert_int_equal(rp_reader_info(reader)->layout.height, height);
    rp_image image = blank(width, height, 3, RP_U16, 255);
    assert_ok(rp_reader_read(reader, &image, &error), &error);
    for (int c = 0; c < 3; c++)
        assert_float_equal(rp_row_sample(rp_image_row(&image, y), RP_U16, x * 3 + c), colour[c], 60);
    rp_image_free(&image);
    rp_reader_close(reader);
}

static const int black[3] = {0, 0, 0}, white[3] = {255, 255, 255}, painted[3] = {255, 0, 160};

/* Black, but for one saturated pixel that the overview's taps miss. */
static void offer_spot(void) {
    rp_image image = blank(5120, 64, 1, RP_U16, 4095);
    put(&image, 4000, 40, 0, 4095);
    rp_board_offer(&board, 0, &image, true, 0);
    rp_image_free(&image);
}

static void the_status_holds_figures_and_names(void **state) {
    (void)state;
    rp_board_update(&board, 1, &(rp_preview_figures){RP_PREVIEW_STALLED, 5000000000, 3, 29.5, NAN});
    assert_false(rp_board_watched(&board, 0));
    assert_int_equal(get("/status", ""), 200);
    assert_true(rp_board_watched(&board, 0));
    assert_contains(reply.body, "\"ended\":false");
    assert_contains(reply.body, "{\"name\":\"<b>\\\"caf\\u00E9\\\"</b>\",\"state\":\"waiting\"");
    assert_contains(reply.body, "{\"name\":\"caf\\\\xe9\",\"state\":\"stalled\",\"frames\":5000000000,"
                                "\"drops\":3,\"rate\":29.5,\"skew\":null,\"serial\":0}");
}

static void the_overlay_shows_a_spot_that_the_overview_misses(void **state) {
    (void)state;
    assert_int_equal(get("/picture", "&camera=0"), 204);
    offer_spot();
    assert_int_equal(get("/picture", "&camera=0&overlay=0"), 200);
    assert_contains(reply.picture_info, "\"step\":4,\"saturated\":1,\"histogram\":[[20480,0,");
    assert_picture(1280, 16, 1000, 10, black);
    assert_int_equal(get("/picture", "&camera=0&overlay=1"), 200);
    assert_picture(1280, 16, 1000, 10, painted);
    assert_picture(1280, 16, 990, 10, black);
}

static void a_window_is_at_full_size_and_cut_to_the_frame(void **state) {
    (void)state;
    offer_spot();
    assert_int_equal(get("/window", "&camera=0&x=3990&y=35&width=4096&height=4096"), 200);
    assert_contains(reply.picture_info, "\"x\":3990,\"y\":35");
    assert_picture(1130, 29, 10, 5, white);
    assert_picture(1130, 29, 11, 5, black);
    assert_int_equal(get("/window", "&camera=0&x=4000&y=40&width=1&height=1&overlay=1"), 200);
    assert_picture(1, 1, 0, 0, painted);
    assert_int_equal(get("/window", "&camera=0&x=262143&y=262143&width=4096&height=4096"), 204);
}

static void bad_queries_are_refused(void **state) {
    (void)state;
    const char *const cameras[] = {"", "&camera=2", "&camera=-1", "&camera=a", "&camera=4294967296"};
    for (int i = 0; i < RP_COUNT(cameras); i++)
        assert_int_equal(get("/picture", cameras[i]), 400);
    const char *const windows[] = {
        "&camera=0", "&camera=0&x=-1&y=0&width=1&height=1", "&camera=0&x=0&y=262144&width=1&height=1",
        "&camera=0&x=0&y=0&width=0&height=1", "&camera=0&x=0&y=0&width=1&height=4097"};
    for (int i = 0; i < RP_COUNT(windows); i++)
        assert_int_equal(get("/window", windows[i]), 400);
}

static void only_the_page_is_served_and_only_to_read(void **state) {
    (void)state;
    assert_int_equal(get("/", ""), 200);
    assert_contains(reply.body, "</html>");
    write_bytes("secret.txt", "secret", 6);
    const char *const paths[] = {"", "/secret.txt", "/./secret.txt", "/main.js/", "/status/"};
    for (int i = 0; i < RP_COUNT(paths); i++)
        assert_int_equal(get(paths[i], ""), 404);
    assert_int_equal(ask((rp_request){.method = "HEAD", .path = "/"}), 200);
    assert_int_equal(ask((rp_request){.method = "POST", .path = "/"}), 405);
}

static void only_the_whole_secret_will_do(void **state) {
    (void)state;
    const char *const paths[] = {"",
                                 "/",
                                 "/status",
                                 "//status",
                                 "/secre/status",
                                 "/secrets/status",
                                 "/Secret/status",
                                 "/secreT/status",
                                 "/secretstatus",
                                 "xsecret/status",
                                 "/status/secret"};
    for (int i = 0; i < RP_COUNT(paths); i++)
        assert_int_equal(ask_whole_path((rp_request){.method = "GET", .path = paths[i]}), 403);
    assert_false(rp_board_watched(&board, 0));
    assert_int_equal(ask_whole_path((rp_request){.method = "GET", .path = "/secret/status"}), 200);
}

static int ask_as(const char *host, const char *local_name) {
    return ask((rp_request){.method = "GET", .path = "/status", .host = host, .local_name = local_name});
}

static void over_loopback_the_host_must_be_ours(void **state) {
    (void)state;
    const char *const foreign[] = {NULL,
                                   "",
                                   "site.example",
                                   "localhost.example",
                                   "127.0.0.1.example:80",
                                   "localhost:80@site.example",
                                   "[::1",
                                   "[::1].example",
                                   "192.0.2.1",
                                   "rig.example"};
    for (int i = 0; i < RP_COUNT(foreign); i++)
        assert_int_equal(ask_as(foreign[i], "rig"), 403);
    assert_false(rp_board_watched(&board, 0));
    const char *const ours[] = {"localhost", "LocalHost:9", "127.0.0.1:8080",
                                "127.0.1.1", "[::1]:80",    "Rig:80"};
    for (int i = 0; i < RP_COUNT(ours); i++)
        assert_int_equal(ask_as(ours[i], "rig"), 200);
    assert_int_equal(ask_as("rig.example", NULL), 200);
}

#define route_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        route_test(the_status_holds_figures_and_names),
        route_test(the_overlay_shows_a_spot_that_the_overview_misses),
        route_test(a_window_is_at_full_size_and_cut_to_the_frame),
        route_test(bad_queries_are_refused),
        route_test(only_the_page_is_served_and_only_to_read),
        route_test(only_the_whole_secret_will_do),
        route_test(over_loopback_the_host_must_be_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else
#include "preview/preview.h"

static void the_missing_libraries_are_named(void **state) {
    (void)state;
    rp_preview *preview;
    rp_error error;
    assert_int_equal(rp_preview_open("0", (const char *[]){"a"}, 1, &preview, &error), RP_ERROR_UNSUPPORTED);
    assert_contains(error.message, "install libmicrohttpd-dev and libjansson-dev");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_missing_libraries_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
