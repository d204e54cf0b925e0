/* A V4L2 camera's frames as packets in a frame set. */
#include "capture_cameras.h"

#include "capture/publish.h"
#include "cpu/backend.h"

/* A frame of NV12, 32 or 30 pixels wide, in rows of 32 bytes. Only a GPU's sets take packets. */
static void receive_packet(int width, const char *io, bool takes_packets, int placing) {
    enum { STRIDE = 32, HEIGHT = 4, ROWS = HEIGHT * 3 / 2 };
    uint8_t bytes[ROWS][STRIDE];
    for (int i = 0; i < ROWS * STRIDE; i++)
        bytes[i / STRIDE][i % STRIDE] = (uint8_t)i;
    add_camera(0, (fake_camera){.formats = {V4L2_PIX_FMT_NV12},
                                .width = width,
                                .height = HEIGHT,
                                .stride = STRIDE,
                                .frame_bytes = sizeof bytes,
                                .colorspace = V4L2_COLORSPACE_REC709,
                                .takes_user_pointers = true});
    assert_opens("/dev/video0", "--io", io);
    const rp_coding packet = RP_CHROMA_PAIRS | RP_HALF_HEIGHT | RP_BT709_MATRIX;
    assert_int_equal(rig.source->cameras->packet, packet);
    rp_pool *pool;
    rp_backend *backend;
    rp_frameset set;
    assert_ok(rp_pool_open(1, &pool, &rig.error), &rig.error);
    assert_ok(rp_cpu_open(pool, &backend, &rig.error), &rig.error);
    assert_ok(rp_frameset_init(&set, backend, 1, RP_COPIED, &rig.error), &rig.error);
    rig.source->places_packets = set.takes_packets = takes_packets;
    assert_ok(rig.source->ops->live->start(rig.source, backend, &rig.error), &rig.error);
    send_frame(0, (fake_frame){bytes, .size = sizeof bytes});
    for (int tries = 0; next_set() != RP_OK; tries++)
        assert_true(tries < 600);
    assert_int_equal(rp_capture_place(rig.source, 0, rig.refs, &set, &rig.error), placing);
    if (placing == RP_AGAIN)
        assert_ok(rp_capture_load(rig.source, 0, rig.refs, &set, &rig.error), &rig.error);
    rig.source->ops->live->release(rig.source, 0, rig.refs);
    rp_image image = rp_frameset_image(&set, 0);
    assert_int_equal(image.layout.coding, takes_packets ? packet : RP_PIXELS);
    assert_int_equal(set.frames->length, takes_packets ? sizeof bytes : (size_t)STRIDE * HEIGHT * 6);
    for (int y = 0; takes_packets && y < ROWS; y++)
        assert_memory_equal(rp_image_row(&image, y), bytes[y], width);
    close_rig();
    rp_frameset_release(&set);
    rp_backend_close(backend);
    rp_pool_close(pool);
}

static void packets_keep_the_drivers_bytes_and_may_need_no_copy(void **state) {
    (void)state;
    receive_packet(32, "auto", true, RP_OK);
    receive_packet(30, "userptr", true, RP_OK);
    receive_packet(30, "mmap", true, RP_AGAIN);
    receive_packet(32, "auto", false, RP_AGAIN);
}

int main(void) {
    const struct CMUnitTest tests[] = {rig_test(packets_keep_the_drivers_bytes_and_may_need_no_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
