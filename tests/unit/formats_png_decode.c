/* Seeded random files, through both inflaters and through the reader, with libpng and zlib as judges. */
#include "formats_png_specimens.h"

#include "formats/image/png/decode.h"

#include <fcntl.h>
#include <unistd.h>

/* Past the reader, where libpng would cover for a decoder that gave up. */
static void assert_outcome(const specimen *file, rp_png_outcome expected) {
#ifdef RP_HAVE_ISAL
    rp_png_data data = {open(file->path, O_RDONLY), AFTER_HEADER, file->depth / 8, file->channels,
                        .noisy = false};
    rp_layout layout = {file->width, file->height, file->channels < 3 ? 1 : 3, RP_U16,
                        .white = (1 << file->depth) - 1};
    for (int noisy = 0; noisy < 2; noisy++) {
        data.noisy = noisy;
        rp_error error;
        rp_image image;
        assert_ok(rp_image_allocate(&image, &layout, &error), &error);
        rp_png_outcome outcome = rp_png_decode(&data, &image);
        if (outcome != expected)
            fail_msg("%s, noisy %d: outcome %d, not %d", file->path, noisy, outcome, expected);
        if (outcome == RP_PNG_DECODED)
            assert_as_libpng_reads_it(image, file->path);
        else
            rp_image_free(&image);
    }
    close(data.descriptor);
#else
    (void)file, (void)expected;
#endif
}

static void sound_files_read_as_libpng_reads_them(void **state) {
    (void)state;
    for (uint32_t number = 0; number < seed_count(400); number++) {
        specimen file = draw(number, number / 8 % 5 ? 5000 : 600000);
        deflate_at_random(&file);
        write_specimen(&file);
        assert_outcome(&file, RP_PNG_DECODED);
        assert_as_libpng_reads_it(load(file.path), file.path);
        discard(&file);
    }
}

/* ISA-L lets an incomplete code of distances pass where no gap in it is met. The checksum still guards that.
 */
static bool zlib_refuses(const specimen *file) {
    size_t size = file->filtered_size + 100000;
    uint8_t *bytes = malloc(size);
    z_stream stream = {
        .next_in = file->stream, .avail_in = file->stream_size, .next_out = bytes, .avail_out = size};
    assert_int_equal(inflateInit(&stream), Z_OK);
    bool refused = inflate(&stream, Z_FINISH) != Z_STREAM_END &&
                   !(stream.msg && strcmp(stream.msg, "invalid distances set") == 0);
    inflateEnd(&stream);
    free(bytes);
    return refused;
}

/* With right CRCs, as if the damage had come before the chunks were made. */
static void damaged_streams_fail(void **state) {
    (void)state;
#ifndef RP_HAVE_ISAL
    skip(); /* libpng does not look for a checksum that is several chunks beyond the last row */
#endif
    uint32_t refused = 0;
    for (uint32_t number = 0; number < seed_count(1500); number++) {
        specimen file = draw(number, number / 8 % 50 ? 3000 : 400000);
        deflate_at_random(&file);
        size_t at = (of_any_size(&file.seed, 19) - 1) % file.stream_size;
        at = below(&file.seed, 3) ? at : file.stream_size - 1 - at;
        if (below(&file.seed, 4))
            file.stream[at] ^= of_any_size(&file.seed, 7);
        else
            file.stream_size = at;
        if (zlib_refuses(&file)) {
            write_specimen(&file);
            assert_outcome(&file, RP_PNG_CORRUPT);
            assert_refused(file.path, RP_ERROR_DATA, "damaged PNG");
            refused++;
        }
        discard(&file);
    }
    assert_true(refused > 1200);
}

static void cut_and_changed_files_fail(void **state) {
    (void)state;
    for (uint32_t number = 0; number < seed_count(150); number++) {
        specimen file = draw(number, number / 8 % 8 ? 3000 : 400000);
        deflate_at_random(&file);
        write_specimen(&file);
        size_t size;
        uint8_t *bytes = file_bytes(file.path, &size);
        size_t at = size - 1 - (of_any_size(&file.seed, 19) - 1) % (size - AFTER_HEADER);
        write_bytes(file.path, bytes, at);
        assert_refused(file.path, RP_ERROR_DATA, "truncated");
        bytes[at] ^= 1 << below(&file.seed, 8);
        write_bytes(file.path, bytes, size);
        assert_refused(file.path, RP_ERROR_DATA, "");
        free(bytes);
        discard(&file);
    }
}

static void rows_must_name_a_filter_and_all_be_there(void **state) {
    (void)state;
    for (uint32_t number = 0; number < 64; number++) {
        specimen file = draw(number, 3000);
        if (number & 8)
            file.filtered[below(&file.seed, file.height) * (file.filtered_size / file.height)] = 5;
        else
            file.filtered_size--;
        deflate_at_random(&file);
        write_specimen(&file);
        assert_outcome(&file, RP_PNG_CORRUPT);
        assert_refused(file.path, RP_ERROR_DATA, "damaged PNG");
        discard(&file);
    }
}

/* One row of one byte, with `spare` more in the stream, and one more chunk. Depths under 8 go to libpng. */
static void write_with_spares(int depth, size_t spare, uint8_t adler_change, const char *chunk) {
    uint8_t rows[64] = {0, 0xff}, stream[128];
    uLongf size = sizeof stream;
    assert_int_equal(compress(stream, &size, rows, 2 + spare), Z_OK);
    stream[size - 1] ^= adler_change;
    FILE *file = begin_png("a.png", 1, 1, depth, PNG_COLOR_TYPE_GRAY);
    put_chunk(file, "IDAT", stream, size - 4);
    put_chunk(file, "IDAT", stream + size - 4, 4);
    put_chunk(file, chunk, "more", 4);
    end_png(file);
}

static void spare_data_passes_and_the_checksum_after_it_counts(void **state) {
    (void)state;
    for (int depth = 4; depth <= 8; depth += 4) {
        for (size_t spare = 0; spare <= 50; spare += 50) {
            write_with_spares(depth, spare, 0, "IDAT");
            assert_samples(load("a.png"), 255);
            write_with_spares(depth, spare, 1, "prVt");
            assert_refused("a.png", RP_ERROR_DATA, "damaged PNG");
        }
    }
}

static void an_unknown_critical_chunk_fails_also_after_the_data(void **state) {
    (void)state;
    for (int depth = 4; depth <= 8; depth += 4) {
        write_with_spares(depth, 0, 0, "prVt");
        assert_samples(load("a.png"), 255);
        write_with_spares(depth, 0, 0, "PrVt");
        assert_refused("a.png", RP_ERROR_DATA, "PrVt");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(sound_files_read_as_libpng_reads_them),
        scratch_test(damaged_streams_fail),
        scratch_test(an_unknown_critical_chunk_fails_also_after_the_data),
        scratch_test(cut_and_changed_files_fail),
        scratch_test(rows_must_name_a_filter_and_all_be_there),
        scratch_test(spare_data_passes_and_the_checksum_after_it_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
