/* The passes that decode packets, run on the CPU, must give what the readers do. */
#include "capture/publish.h"
#include "exec_rig.h"
#include "formats/image/headerless.h"

#include <stdio.h>

enum { HEIGHT = 19, PADDING = 3 };

static void write_camera(rig *own, const char *name, const char *format_name, int width, int padding) {
    rp_camera_options camera = {.width = width, .height = HEIGHT};
    rp_headerless frame;
    assert_ok(rp_describe_headerless(&camera, format_name, &frame, &own->error), &own->error);
    size_t stride = frame.row_bytes + padding;
    camera.stride = (int)stride;
    assert_ok(rp_describe_headerless(&camera, format_name, &frame, &own->error), &own->error);
    unsigned char *bytes = malloc(frame.frame_bytes);
    assert_non_null(bytes);
    unsigned seed = width;
    for (size_t i = 0; i < frame.frame_bytes; i++)
        bytes[i] = rand_r(&seed) >> 7;
    char text[64];
    snprintf(text, sizeof text, "in/%s/0.raw", name);
    write_bytes(text, bytes, frame.frame_bytes);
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
    open_rig(&own, "gain 0.5", RP_F32);
    rp_slot packets, pixels;
    load_and_run(&own, source, true, &packets);
    assert_int_equal(own.engine.plans, 1);
    assert_string_equal(own.engine.plan->passes->title, "decode");
    load_and_run(&own, source, false, &pixels);
    assert_string_equal(own.engine.plan->passes->title, "gain");
    assert_same_outputs(&packets, &pixels, own.engine.plan);
    for (int camera = 0; camera < CAMERAS; camera += 2) {
        assert_int_not_equal(packets.ports->frames[camera].layout.coding, RP_PIXELS);
        assert_in_range(packets.ports->frames[camera].length, 1, pixels.ports->frames[camera].length);
    }
    rp_slot_release(&packets);
    rp_slot_release(&pixels);
    close_rig(&own);
    rp_capture_close(source);
    rp_options_free(&own.options);
}

static void packed_rows_decode_as_they_read(void **state) {
    (void)state;
    static const char *const formats[] = {
        "raw10p",  "raw12p",  "raw14p",       "u8",           "u16be", "RGB24", "BGR24", "Mono10p",
        "Mono12p", "Mono14p", "Mono10Packed", "Mono12Packed", "YUYV",  "YVYU",  "UYVY",  "VYUY",
        "NV12",    "NV21",    "NV16",         "NV61",         "YU12",  "YV12",  "422P"};
    static const int widths[] = {1, 6, 31, 64, 2051};
    for (int format = 0; format < RP_COUNT(formats); format++)
        for (int i = 0; i < RP_COUNT(widths); i++)
            check(formats[format], formats[(format + 1) % RP_COUNT(formats)], widths[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(packed_rows_decode_as_they_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
