/* The device's JPEG decoder, on the CPU, against libjpeg-turbo. */
#include "formats_support.h"
#include "jpeg_in_judge.h"

#include <glob.h>
#include <limits.h>

enum { SPARE_ROOM = 48 << 10 };

static const int samplings[][2] = {{0x11, 0},    {0x22, 0},    {0x11, 0x11}, {0x21, 0x11},
                                   {0x22, 0x11}, {0x12, 0x11}, {0x41, 0x11}, {0x42, 0x11},
                                   {0x24, 0x11}, {0x22, 0x12}, {0x12, 0x12}, {0x14, 0x11}};

static outcome judge_file(const char *path, int64_t page, size_t room) {
    rp_error error;
    rp_reader *reader;
    outcome found = DECLINED;
    if (rp_reader_open(path, NULL, &reader, &error) == RP_OK &&
        rp_reader_info(reader)->format == &rp_format_jpeg && rp_reader_seek(reader, page, &error) == RP_OK)
        found = judge_page(reader, room);
    rp_reader_close(reader);
    return found;
}

static outcome judge_bytes(const char *bytes, size_t size) {
    remove("a.jpg"); /* some file systems flush a file that is overwritten */
    write_bytes("a.jpg", bytes, size);
    return judge_file("a.jpg", 0, 2 * size + SPARE_ROOM);
}

static void assert_outcome(recipe how, outcome expected) {
    rp_text file = make_jpeg(&how);
    outcome found = judge_bytes(file.data, file.length);
    free(file.data);
    if (found != expected)
        fail_msg("outcome %d, not %d: %dx%d, scene %d, quality %d, sampling %x and %x, interval %d, "
                 "optimised %d, RGB %d",
                 found, expected, how.width, how.height, how.scene, how.quality, how.luma, how.chroma,
                 how.restart_interval, how.is_optimised, how.is_rgb);
}

static recipe random_recipe(uint32_t *seed, int largest) {
    const int *sampling = samplings[next_random(seed) % RP_COUNT(samplings)];
    recipe how = {.luma = sampling[0], .chroma = sampling[1]};
    how.width = 1 + (int)next_random(seed) % largest;
    how.height = 1 + (int)next_random(seed) % largest;
    how.scene = next_random(seed) % SCENES;
    how.quality = next_random(seed) % 4 ? 1 + (int)next_random(seed) % 100 : 100;
    how.restart_interval = next_random(seed) % 3 ? 0 : 1 + (int)next_random(seed) % 30;
    how.is_optimised = next_random(seed) % 2;
    how.is_rgb = next_random(seed) % 8 == 0;
    how.lacks_tables = !how.is_optimised && next_random(seed) % 4 == 0;
    how.has_long_codes = !how.lacks_tables && next_random(seed) % 4 == 0;
    return how;
}

static void every_sampling_has_libjpegs_edges(void **state) {
    (void)state;
    for (int i = 0; i < RP_COUNT(samplings); i++)
        for (int side = 1; side <= 35; side++)
            assert_outcome((recipe){side, 36 - side, NOISE, 90, .luma = samplings[i][0], samplings[i][1]},
                           EQUAL);
}

static void seeded_files_give_equal_samples(void **state) {
    (void)state;
    uint32_t seed = 1;
    for (int i = 0; i < 250; i++)
        assert_outcome(random_recipe(&seed, 200), EQUAL);
}

/* These have several groups of stretches, and more than the walk may decode by itself. */
static void large_flat_and_noisy_frames_settle(void **state) {
    (void)state;
    for (int is_optimised = 0; is_optimised < 2; is_optimised++) {
        for (scene kind = FLAT; kind <= SPECKS; kind++)
            assert_outcome((recipe){1600, 800, kind, 85, .luma = 0x22, 0x11, .is_optimised = is_optimised},
                           EQUAL);
        assert_outcome((recipe){1600, 800, STRIPES, 60, .luma = 0x22, 0x11, .is_optimised = is_optimised},
                       EQUAL);
        assert_outcome((recipe){500, 400, NOISE, 100, .luma = 0x11, 0x11, .is_optimised = is_optimised},
                       EQUAL);
        assert_outcome(
            (recipe){700, 500, SMOOTH, 90, .luma = 0x11, 0x11, .is_optimised = is_optimised, .is_rgb = true},
            EQUAL);
    }
}

/* No guess falls into step, and no MCU is a copy of the one before. */
static void a_long_walk_is_given_up(void **state) {
    (void)state;
    assert_outcome((recipe){8000, 96, STRIPES, 90, .luma = 0x11, 0x11}, DOUBTED);
}

static void real_files_give_equal_samples(void **state) {
    (void)state;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/../{*,*/*}/*.jpg", data_path("libjpeg-turbo"));
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        bool is_unusual = strstr(path, "monkey12") || strstr(path, "testimgari");
        if (judge_file(path, 0, 1 << 20) != (is_unusual ? DECLINED : EQUAL))
            fail_msg("%s", path);
    }
    globfree(&found);
}

static void other_kinds_are_declined(void **state) {
    (void)state;
    assert_outcome((recipe){40, 40, SMOOTH, 90, .luma = 0x22, 0x11, .is_progressive = true}, DECLINED);
    assert_outcome((recipe){40, 40, SMOOTH, 90, .luma = 0x22, 0x11, .has_three_scans = true}, DECLINED);
    assert_outcome((recipe){40, 40, SMOOTH, 90, .luma = 0x31, 0x11}, DECLINED);
    assert_outcome((recipe){40, 40, SMOOTH, 90, .luma = 0x11, 0x21}, DECLINED);
}

static void headers_that_libjpeg_refuses_later_are_declined(void **state) {
    (void)state;
    static const struct {
        const char *marker;
        int offset;
        char value;
    } changes[] = {
        {"\xff\xc0", 11, 0x44}, /* 18 squares in an MCU */
        {"\xff\xc0", 12, 2},    /* steps that are not there */
        {"\xff\xc4", 21, 16},   /* a DC difference of 16 bits */
        {"\xff\xda", 6, 0x20},  /* codes that are not there */
    };
    for (int i = 0; i < RP_COUNT(changes); i++) {
        rp_text file = make_jpeg(&(recipe){40, 40, SMOOTH, 90, .luma = 0x22, 0x11});
        ((char *)memmem(file.data, file.length, changes[i].marker, 2))[changes[i].offset] = changes[i].value;
        assert_int_equal(judge_bytes(file.data, file.length), DECLINED);
        assert_refused("a.jpg", RP_ERROR_DATA, "damaged JPEG");
        free(file.data);
    }
}

static void too_little_room_is_never_exceeded(void **state) {
    (void)state;
    rp_text file = make_jpeg(&(recipe){64, 48, NOISE, 90, .luma = 0x11, 0x11, .restart_interval = 1});
    outcome found = DECLINED;
    for (size_t room = 0; found == DECLINED && room < SPARE_ROOM; room += 13)
        found = judge_camera_frame(file.data, file.length, 64, 48, room);
    assert_int_equal(found, EQUAL);
    free(file.data);
}

static void a_cut_file_is_never_taken(void **state) {
    (void)state;
    for (int interval = 0; interval <= 2; interval += 2) {
        rp_text file = make_jpeg(&(recipe){48, 32, SMOOTH, 75, .luma = 0x22, 0x11, interval});
        for (size_t size = 1; size < file.length; size++)
            assert_int_equal(judge_bytes(file.data, size), DECLINED);
        for (size_t size = file.length - 3; size > 600; size--) {
            memcpy(file.data + size, "\xff\xd9", 2);
            assert_in_range(judge_bytes(file.data, size + 2), DECLINED, DOUBTED);
        }
        free(file.data);
    }
}

static void flipped_bits_give_equal_samples_or_doubts(void **state) {
    (void)state;
    int counts[WRONG + 1] = {0};
    uint32_t seed = 2;
    for (int i = 0; i < 60; i++) {
        recipe how = random_recipe(&seed, 80);
        rp_text file = make_jpeg(&how);
        for (int flip = 0; flip < 25; flip++) {
            size_t bit = next_random(&seed) % (8 * file.length);
            ((uint8_t *)file.data)[bit / 8] ^= 1 << bit % 8;
            counts[judge_camera_frame(file.data, file.length, how.width, how.height,
                                      2 * file.length + SPARE_ROOM)]++;
            ((uint8_t *)file.data)[bit / 8] ^= 1 << bit % 8;
        }
        free(file.data);
    }
    assert_int_equal(counts[WRONG], 0);
    assert_true(counts[EQUAL] > 100 && counts[DECLINED] > 100 && counts[DOUBTED] > 100);
}

/* With larger steps than the encoder's, samples overflow, and libjpeg's C and SIMD forms part. */
static void coefficients_beyond_a_pictures_are_doubted(void **state) {
    (void)state;
    rp_text file = make_jpeg(&(recipe){32, 32, HARSH, 100, .luma = 0x11});
    char *steps = (char *)memmem(file.data, file.length, "\xff\xdb", 2) + 5;
    for (int step = 1; step < 256; step += 2) {
        memset(steps, step, 64);
        assert_int_equal(judge_bytes(file.data, file.length), step < 4 ? EQUAL : DOUBTED);
    }
    free(file.data);
}

static outcome judge_with_insert(const rp_text *file, const char *marker, const char *bytes, size_t size) {
    size_t at = (char *)memmem(file->data + 600, file->length - 600, marker, 2) - file->data;
    rp_text changed = {0};
    rp_text_add(&changed, file->data, at);
    bytes ? rp_text_add(&changed, bytes, size) : rp_text_add_zeros(&changed, size);
    rp_text_add(&changed, file->data + at, file->length - at);
    outcome found = judge_bytes(changed.data, changed.length);
    free(changed.data);
    return found;
}

static void padding_before_a_marker_is_passed_over(void **state) {
    (void)state;
    rp_text file = make_jpeg(&(recipe){96, 64, NOISE, 90, .luma = 0x21, 0x11, .restart_interval = 6});
    for (int i = 0; i < 2; i++) {
        const char *marker = i ? "\xff\xd9" : "\xff\xd3";
        assert_int_equal(judge_with_insert(&file, marker, "\xff\xff\xff", 3), EQUAL);
        assert_int_equal(judge_with_insert(&file, marker, "\xfe\xff\0spare", 8), EQUAL);
        assert_int_equal(judge_with_insert(&file, marker, NULL, 70000), EQUAL);
        assert_int_equal(judge_with_insert(&file, marker, "\xff\xd5", 2), DECLINED);
    }
    assert_int_equal(judge_with_insert(&file, "\xff\xd9", "\xff\xd7spare", 7), EQUAL);
    assert_int_equal(judge_with_insert(&file, "\xff\0", "\xff", 1), DECLINED);
    free(file.data);
}

static void joined_files_are_noticed(void **state) {
    (void)state;
    rp_text joined = {0};
    for (int page = 0; page < 3; page++) {
        rp_text file = make_jpeg(&(recipe){50, 30, SMOOTH, 50 + page, .luma = 0x21, 0x11});
        rp_text_add(&joined, file.data, file.length);
        free(file.data);
        write_bytes("a.mjpeg", joined.data, joined.length);
        rp_error error;
        rp_reader *reader;
        rp_packet packet = empty_packet(SPARE_ROOM);
        assert_ok(rp_reader_open("a.mjpeg", NULL, &reader, &error), &error);
        assert_true(rp_pack_jpeg(reader, &packet));
        assert_int_equal(rp_reader_page_count(reader), page + 1);
        rp_reader_close(reader);
        free(packet.bytes);
        assert_int_equal(judge_file("a.mjpeg", page, SPARE_ROOM), EQUAL);
    }
    free(joined.data);
}

static void camera_frames_need_no_tables_and_no_end(void **state) {
    (void)state;
    for (int chroma = 0; chroma <= 0x11; chroma += 0x11) {
        rp_text frame = make_jpeg(&(recipe){70, 40, SMOOTH, 80, .luma = 0x21, chroma, .lacks_tables = true});
        assert_null(memmem(frame.data, frame.length, "\xff\xc4", 2));
        assert_int_equal(judge_camera_frame(frame.data, frame.length, 70, 40, SPARE_ROOM), EQUAL);
        assert_int_equal(judge_camera_frame(frame.data, frame.length - 2, 70, 40, SPARE_ROOM), EQUAL);
        assert_int_equal(judge_camera_frame(frame.data, frame.length, 70, 41, SPARE_ROOM), DECLINED);
        for (size_t size = 0; size < frame.length - 2; size++)
            assert_in_range(judge_camera_frame(frame.data, size, 70, 40, SPARE_ROOM), DECLINED, DOUBTED);
        free(frame.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_sampling_has_libjpegs_edges),
        scratch_test(seeded_files_give_equal_samples),
        scratch_test(large_flat_and_noisy_frames_settle),
        scratch_test(a_long_walk_is_given_up),
        scratch_test(real_files_give_equal_samples),
        scratch_test(other_kinds_are_declined),
        scratch_test(headers_that_libjpeg_refuses_later_are_declined),
        scratch_test(too_little_room_is_never_exceeded),
        scratch_test(a_cut_file_is_never_taken),
        scratch_test(flipped_bits_give_equal_samples_or_doubts),
        scratch_test(coefficients_beyond_a_pictures_are_doubted),
        scratch_test(padding_before_a_marker_is_passed_over),
        scratch_test(joined_files_are_noticed),
        scratch_test(camera_frames_need_no_tables_and_no_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
