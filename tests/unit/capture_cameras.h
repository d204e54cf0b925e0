/* A source on the stand-in driver. */
#ifndef RP_TESTS_CAPTURE_CAMERAS_H
#define RP_TESTS_CAPTURE_CAMERAS_H

#include "capture_driver.h"
#include "capture_rig.h"

#define BYTES(literal) .bytes = (literal), .size = sizeof(literal) - 1

static inline int start_cameras(void) {
    return rig.source->ops->live->start(rig.source, NULL, &rig.error);
}

#define assert_starts(...) (assert_opens(__VA_ARGS__), assert_ok(start_cameras(), &rig.error))

static inline int receive(fake_frame frame) {
    send_frame(0, frame);
    for (int tries = 0; next_set() != RP_OK; tries++)
        assert_true(tries < 600);
    int status = load_frame(0);
    rig.source->ops->live->release(rig.source, 0, rig.refs);
    return status;
}

#define assert_row(y, ...)                                                                                   \
    assert_memory_equal(rp_image_row(&rig.image, y), ((uint16_t[]){__VA_ARGS__}),                            \
                        sizeof((uint16_t[]){__VA_ARGS__}))

#endif
