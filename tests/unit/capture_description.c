/* What a loaded frame says of itself: who stated its white, and its tags. */
#include "capture/publish.h"
#include "capture_rig.h"

#include <math.h>

static int allocate(rp_backend *backend, rp_buffer *buffer, rp_error *error) {
    (void)backend;
    buffer->host = buffer->device = malloc(buffer->size);
    return buffer->host ? RP_OK : rp_fail_memory(error);
}

static void release(rp_backend *backend, const rp_buffer *buffer) {
    (void)backend;
    free(buffer->host);
}

/* Loads camera 0's next frame over one that has tags. Only the description of the result is valid. */
static rp_frame next_frame(void) {
    rp_backend heap = {.ops = &(rp_backend_ops){.allocate = allocate, .release = release}};
    rp_frameset set;
    assert_ok(rp_frameset_init(&set, &heap, 1, RP_MAPPED, &rig.error), &rig.error);
    set.frames[0].tags = (rp_tags){.exposure = 9, .iso = 9, .time = 9};
    assert_int_equal(next_set(), RP_OK);
    assert_ok(rp_capture_load(rig.source, 0, rig.refs, &set, &rig.error), &rig.error);
    rp_frame frame = set.frames[0];
    rp_frameset_release(&set);
    return frame;
}

#define assert_white(level, who, ...)                                                                        \
    do {                                                                                                     \
        assert_opens(__VA_ARGS__);                                                                           \
        rp_layout loaded = next_frame().layout;                                                              \
        assert_true(loaded.white == (level));                                                                \
        assert_int_equal(loaded.white_source, who);                                                          \
        assert_int_equal(rig.source->cameras[0].layout.white_source, who);                                   \
    } while (0)

#define assert_tags(seconds, speed)                                                                          \
    do {                                                                                                     \
        rp_tags found = next_frame().tags;                                                                   \
        assert_true(fabs(found.exposure - (seconds)) < 1e-12);                                               \
        assert_true(found.iso == (speed));                                                                   \
    } while (0)

#define write_literal(path, bytes) write_bytes((path), (bytes), sizeof(bytes) - 1)

static void white_says_who_stated_it(void **state) {
    (void)state;
    write_frames("16.pgm");
    write_literal("12.pgm", "P5 1 1 4095\n\1\1");
    write_literal("8.pgm", "P5 1 1 255\n\1");
    write_literal("a.raw", "\0\0\0\0");
    assert_white(65535, RP_WHITE_OF_CONTAINER, "16.pgm");
    assert_white(65535, RP_WHITE_OF_USER, "16.pgm", "--bits", "16");
    assert_white(4095, RP_WHITE_OF_CONTAINER, "16.pgm", "--shift", "4");
    assert_white(4095, RP_WHITE_OF_SOURCE, "12.pgm");
    assert_white(255, RP_WHITE_OF_SOURCE, "8.pgm");
    assert_white(65535, RP_WHITE_OF_CONTAINER, "a.raw", "--size", "2x1");
    assert_white(65535, RP_WHITE_OF_CONTAINER, "a.raw", "--size", "1x1", "--pixel-format", "f32le");
    assert_white(1023, RP_WHITE_OF_SOURCE, "a.raw", "--size", "2x1", "--pixel-format", "RG10");
    assert_white(4095, RP_WHITE_OF_SOURCE, "synthetic:1");
}

static void write_recording(int white) {
    char index[512];
    int size =
        snprintf(index, sizeof index,
                 "{\"format\":\"rigpipe recording\",\"version\":1,\"cameras\":[{\"name\":\"a\","
                 "\"width\":2,\"height\":2,\"channels\":1,\"bits\":16,\"bayer\":\"none\",\"white\":%d}]}\n"
                 "{\"set\":\"0\",\"frames\":[{\"file\":\"0.pgm\",\"time_ns\":123}]}\n",
                 white);
    write_bytes("r/recording.jsonl", index, size);
    write_frames("r/a/0.pgm");
}

static void a_recording_states_white_and_time(void **state) {
    (void)state;
#ifndef RP_HAVE_JANSSON
    skip();
#endif
    write_recording(65535);
    assert_white(65535, RP_WHITE_OF_CONTAINER, "r");
    write_recording(1023);
    assert_white(1023, RP_WHITE_OF_SOURCE, "r");
    assert_white(1000, RP_WHITE_OF_USER, "r", "--white", "1000");
    assert_opens("r");
    assert_int_equal(next_frame().tags.time, 123);
}

static void a_frame_without_tags_clears_the_last(void **state) {
    (void)state;
    write_frames("a.pgm");
    assert_opens("a.pgm");
    rp_tags tags = next_frame().tags;
    assert_true(tags.exposure == 0 && tags.iso == 0 && tags.time == 0);
}

static void write_jpeg_with(const void *segment, size_t size) {
    rp_image pixel = {{.width = 1, .height = 1, .channels = 1, .type = RP_U8}, 1, &(uint8_t){7}};
    assert_ok(
        rp_write_image("a.jpg", &rp_format_jpeg, &pixel, &(rp_write_options){.overwrite = true}, &rig.error),
        &rig.error);
    enum { AFTER_JFIF = 20 };
    char bytes[2048];
    FILE *file = fopen("a.jpg", "rb");
    size_t length = fread(bytes, 1, sizeof bytes / 2, file);
    fclose(file);
    memmove(bytes + AFTER_JFIF + size, bytes + AFTER_JFIF, length - AFTER_JFIF);
    memcpy(bytes + AFTER_JFIF, segment, size);
    write_bytes("a.jpg", bytes, length + size);
}

static void jpeg_has_exif_and_survives_damage_to_it(void **state) {
    (void)state;
    /* Big-endian. The first directory links to EXIF's, which has ExposureTime 1/250 and ISO 400. */
    char segment[] = "\xff\xe1\0\x48"
                     "Exif\0\0"
                     "MM\0*\0\0\0\x08"
                     "\0\1\x87\x69\0\4\0\0\0\1\0\0\0\x1a\0\0\0\0"
                     "\0\2\x82\x9a\0\5\0\0\0\1\0\0\0\x38\x88\x27\0\3\0\0\0\1\1\x90\0\0\0\0\0\0"
                     "\0\0\0\1\0\0\0\xfa";
    size_t size = sizeof segment - 1;
    write_jpeg_with(segment, size);
    assert_opens("a.jpg");
    assert_tags(0.004, 400);
    segment[size - 1] = 0; /* the denominator */
    write_jpeg_with(segment, size);
    assert_opens("a.jpg");
    assert_tags(0, 400);
    for (size_t i = 4; i < size; i++) {
        segment[i] = (char)~segment[i];
        write_jpeg_with(segment, size);
        assert_opens("a.jpg");
        assert_true(next_frame().tags.exposure >= 0);
        segment[i] = (char)~segment[i];
    }
}

static void micasense_tiff_has_exposure_and_iso(void **state) {
    (void)state;
#ifndef RP_HAVE_TIFF
    skip();
#endif
    assert_opens(data_path("micasense-panel/IMG_0000_1.tif"));
    assert_tags(472.5e-6, 100);
    assert_opens(data_path("micasense-rededge/0000SET/000/IMG_0001_2.tif"));
    assert_tags(1012.5e-6, 100);
}

static void panoptes_fits_has_exposure_and_iso(void **state) {
    (void)state;
#ifndef RP_HAVE_CFITSIO
    skip();
#endif
    assert_opens(data_path("panoptes/unsolved.fits"));
    assert_tags(120.4, 100);
}

static void add_cards(rp_text *file, const char *const *cards, int count) {
    for (int i = 0; i < 36; i++)
        rp_text_print(file, "%-80s", i < count ? cards[i] : i == count ? "END" : "");
}

static void a_fits_extension_inherits_the_tags_that_it_lacks(void **state) {
    (void)state;
#ifndef RP_HAVE_CFITSIO
    skip();
#endif
    rp_text file = {0};
    add_cards(&file, LIST("SIMPLE  =                    T", "BITPIX  = 8", "NAXIS   = 0", "EXPTIME = 30",
                          "ISOSPEED= 800"));
    add_cards(&file, LIST("XTENSION= 'IMAGE   '", "BITPIX  = 8", "NAXIS   = 2", "NAXIS1  = 48",
                          "NAXIS2  = 60", "PCOUNT  = 0", "GCOUNT  = 1", "EXPTIME = 'long'", "EXPOSURE= 2.5"));
    rp_text_print(&file, "%2880s", "");
    write_bytes("a.fits", file.data, file.length);
    free(file.data);
    assert_opens("a.fits");
    assert_tags(2.5, 800);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(white_says_who_stated_it),
        rig_test(a_recording_states_white_and_time),
        rig_test(a_frame_without_tags_clears_the_last),
        rig_test(jpeg_has_exif_and_survives_damage_to_it),
        rig_test(micasense_tiff_has_exposure_and_iso),
        rig_test(panoptes_fits_has_exposure_and_iso),
        rig_test(a_fits_extension_inherits_the_tags_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
