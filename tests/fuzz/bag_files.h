/* Builds small bags, and reads all of one. */
#ifndef RP_FUZZ_BAG_FILES_H
#define RP_FUZZ_BAG_FILES_H

#include "harness.h"
#include "modules/bags/bag.h"
#include "modules/bags/decompress.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>

static inline void put_number(rp_text *into, uint64_t number, size_t bytes) {
    rp_text_add(into, (const char *)&number, bytes);
}

/* Takes over `part`. A `length_bytes` of 0 leaves its length out. */
static inline void put_part(rp_text *into, rp_text *part, size_t length_bytes) {
    put_number(into, part->length, length_bytes);
    if (part->length)
        rp_text_add(into, part->data, part->length);
    free(part->data);
    *part = (rp_text){0};
}

static inline void put_string(rp_text *into, const char *string) {
    put_number(into, strlen(string), 4);
    rp_text_add(into, string, strlen(string));
}

static inline void take_seed(rp_text *seed) {
    add_seed(seed->data, seed->length);
    free(seed->data);
}

/* Its strings are counted in fours and have no terminator, so CDR needs no padding before 32-bit fields. */
static inline rp_text start_message(bool is_cdr, int second) {
    rp_text message = {0};
    put_number(&message, is_cdr ? 0x100 : 0, 4);
    put_number(&message, second, 8);
    put_string(&message, "lens");
    return message;
}

/* 4x2 pixels of up to 8 bytes. */
static inline rp_text image_message(bool is_cdr, int second, const char *encoding) {
    rp_text message = start_message(is_cdr, second), pixels = {0};
    put_number(&message, 2, 4);
    put_number(&message, 4, 4);
    put_string(&message, encoding);
    rp_text_add_zeros(&message, is_cdr ? 4 - message.length % 4 : 1);
    put_number(&message, 32, 4);
    for (int i = 0; i < 96; i++)
        put_number(&pixels, second + i, 1);
    put_part(&message, &pixels, 4);
    return message;
}

static inline rp_text info_message(bool is_cdr) {
    static const double numbers[] = {-0.1, 0, 0, 0, 0, 9, 0, 4, 0,  9, 2, 0, 0, 1, 1, 0, 0, 0,
                                     1,    0, 0, 0, 1, 9, 0, 4, -1, 0, 9, 2, 0, 0, 0, 1, 0};
    rp_text message = start_message(is_cdr, 1);
    put_number(&message, 4, 4);
    put_number(&message, 8, 4);
    put_string(&message, "plumbbob");
    put_number(&message, 5, 4);
    rp_text_add(&message, (const char *)numbers, sizeof numbers);
    put_number(&message, 2, 4);
    put_number(&message, 2, 4);
    rp_text_add_zeros(&message, 17);
    return message;
}

static inline void compress_part(rp_text *part, rp_bag_codec codec) {
    char packed[8192];
    unsigned size = sizeof packed;
    if (codec == RP_ZSTD)
        size = ZSTD_compress(packed, size, part->data, part->length, 1);
    else if (codec == RP_LZ4)
        size = LZ4F_compressFrame(packed, size, part->data, part->length, NULL);
    else if (codec == RP_BZ2)
        BZ2_bzBuffToBuffCompress(packed, &size, part->data, part->length, 1, 0, 0);
    else
        return;
    part->length = 0;
    rp_text_add(part, packed, size);
}

static inline int reserve_small(void *owner, int camera, const rp_layout *layout, rp_image *image,
                                rp_error *error) {
    (void)camera;
    require(rp_check_size(layout->width, layout->height, layout->channels, error) == RP_OK, "%s",
            error->message);
    if (rp_layout_bytes(layout) > 1 << 20)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "too large to be worth the time");
    RP_TRY(rp_image_allocate(owner, layout, error));
    *image = *(rp_image *)owner;
    return RP_OK;
}

static inline bool try_track(const rp_track *track) {
    bool is_whole = !track->lost;
    require(track->frame_count > 0 && track->layout.width > 0 && track->lost >= 0, "a track is empty");
    for (int64_t frame = 0; frame < track->frame_count; frame++) {
        require(track->times[frame] > (frame ? track->times[frame - 1] : -1), "the times do not rise");
        if (frame >= 64)
            continue;
        rp_image image = {0};
        rp_error error = {""};
        rp_frame_target target = {reserve_small, .owner = &image};
        is_whole &= is_accepted(track->container->ops->load(track, frame, &target, &error), &error, "");
        rp_image_free(&image);
    }
    return is_whole;
}

static inline void count_failure(void *user, int level, const char *message) {
    *(int *)user += level == RP_FAILURE;
    rp_error_set(&last_refusal, "%s", message);
}

/* Whether all of it can be read. Damage that is named must count as lost frames, and the other way round. */
static inline bool try_bag(const char *bytes, size_t size) {
    write_input("file", bytes, size);
    int failures = 0;
    rp_bag_input input = {"file", .files = {&(rp_file){.path = "file"}, .count = 1}};
    rp_capture_request request = {.options = &(rp_options){.threads = 1},
                                  .log = &(rp_log){count_failure, &failures}};
    rp_container *bag = NULL;
    rp_error error;
    bool is_open = is_accepted(rp_open_bag(&input, &request, &bag, &error), &error, "file"),
         is_whole = is_open;
    int64_t lost = 0;
    for (int i = 0; is_open && i < bag->track_count; i++) {
        is_whole &= try_track(&bag->tracks[i]);
        lost += bag->tracks[i].lost;
    }
    require(!is_open || !failures == !lost, "%d damages are named, and %ld frames lost", failures,
            (long)lost);
    bag->ops->close(bag);
    return is_whole;
}

#endif
