/* The passes that decode packets, run on the CPU, must give what the readers do. */
#include "capture/publish.h"
#include "exec_rig.h"
#include "formats/image/pixel_format.h"

#include <stdio.h>

enum { HEIGHT = 19, PADDING = 3 };

static void write_camera(rig *own, const char *name, const char *format_name, int width, int padding) {
    const rp_pixel_format *format;
    assert_ok(rp_pixel_format_find(format_name, &format, &own->error), &own->error);
    size_t stride = rp_pixel_format_row_bytes(format, width) + padding;
    unsigned char *bytes = malloc(stride * HEIGHT);
    assert_non_null(bytes);
    unsigned seed = width;
    for (size_t i = 0; i < stride * HEIGHT; i++)
        bytes[i] = rand_r(&seed) >> 7;
    char text[64];
    snprintf(text, sizeof text, "in/%s/0.raw", name);
    write_bytes(text, bytes, stride * HEIGHT);
    free(bytes);
    snprintf(text, sizeof text, "%s=%dx%d", name, width, HEIGHT);
    assert_ok(rp_options_set(&own->options, "size", text, &own->error), &own->error);
    snprintf(text, sizeof text, "%s=%s", name, format_name);
    assert_ok(rp_options_set(&own->options, "pixel-format", text, &own->error), &own->error);
    snprintf(text, sizeof text, "%s=%zu", name, stride);
    assert_ok(rp_options_set(&own->options, "stride", text, &own->error), &own->error);
}

static void load_and_run(rig *own, rp_capture *source, bool as_packets, rp_slot *slot) {
    rp_frame_ref refs[CAMERAS];
    source->ops->rewind(source);
    assert_ok(source->ops->next(source, refs, &own->error), &own->error);
    assert_ok(rp_slot_init(slot, &own->engine, &own->error), &own->error);
    slot->ports->takes_packets = as_packets;
    for (int camera = 0; camera < CAMERAS; camera++)
        assert_ok(rp_capture_load(source, camera, &refs[camera], slot->ports, &own->error), &own->error);
    run_slot(own, slot);
}

static void check(const char *first, const char *second, int width) {
    rig own = {0};
    write_camera(&own, "a", first, width, 0);
    write_camera(&own, "b", "u16le", 33, 0);
    write_camera(&own, "c", second, width + 1, PADDING);
    rp_capture *source;
    rp_capture_request request = {(const char *const[]){"in"}, 1, .options = &own.options};
    assert_ok(rp_capture_open(&request, &source, &own.error), &own.error);
    for (int camera = 0; camera < CAMERAS; camera++) {
        own.layouts[camera] = source->cameras[camera].layout;
        own.layouts[camera].coding = source->cameras[camera].packet;
    }
    open_rig(&own, "stats", RP_U16);
    rp_slot packets, pixels;
    load_and_run(&own, source, true, &packets);
    assert_int_equal(own.engine.plans, 1);
    assert_string_equal(own.engine.plan->passes->title, "decode");
    load_and_run(&own, source, false, &pixels);
    assert_string_equal(own.engine.plan->passes->title, "stats");
    assert_same_outputs(&packets, &pixels, own.engine.plan);
    for (int camera = 0; camera < CAMERAS; camera += 2)
        assert_in_range(packets.ports->frames[camera].length, 1,
                        pixels.ports->frames[camera].length * 14 / 16);
    rp_slot_release(&packets);
    rp_slot_release(&pixels);
    close_rig(&own);
    rp_capture_close(source);
    rp_options_free(&own.options);
}

static void packed_rows_decode_as_they_read(void **state) {
    (void)state;
    static const char *const formats[] = {"raw10p", "raw12p", "raw14p", "raw10p"};
    static const int widths[] = {1, 6, 31, 64, 4099};
    for (int format = 0; format < 3; format++)
        for (int i = 0; i < RP_COUNT(widths); i++)
            check(formats[format], formats[format + 1], widths[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(packed_rows_decode_as_they_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
