/* What holds for every format: names, round trips, truncation, odd files and failed writes. */
#include "formats_support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const names[] = {
    "a.png",  "a.jpg", "a.pnm", "a.raw", "a.npy",
#ifdef RP_HAVE_TIFF
    "a.tif",
#endif
#ifdef RP_HAVE_CFITSIO
    "a.fits",
#endif
};

static bool close_fails;

/* Stands in for the C library's, to play a network disk that reports being full only at the end. */
int close(int fd) {
    int result = (int)syscall(SYS_close, fd);
    if (!close_fails)
        return result;
    errno = ENOSPC;
    return -1;
}

static int count_files(void) {
    DIR *folder = opendir(".");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    assert_int_equal(folder ? closedir(folder) : -1, 0);
    return count - 2;
}

static void formats_are_found_by_name_and_extension(void **state) {
    (void)state;
    assert_ptr_equal(rp_format_find("JPEG"), &rp_format_jpeg);
    assert_ptr_equal(rp_format_of_path("a.b/1.PNG"), &rp_format_png);
    assert_ptr_equal(rp_format_of_path("x.bin"), &rp_format_raw);
    assert_null(rp_format_of_path("a.png/notes"));
    assert_null(rp_format_of_path("a.dng"));
    assert_true(rp_is_image_path("a.DNG"));
    assert_false(rp_is_image_path("Thumbs.db"));
    assert_string_equal(rp_format_extension(&rp_format_pnm, &(rp_layout){.channels = 1}), "pgm");
    assert_string_equal(rp_format_extension(&rp_format_pnm, &(rp_layout){.channels = 3}), "ppm");
    assert_string_equal(rp_format_extension(&rp_format_tiff, &(rp_layout){.channels = 3}), "tif");
}

static void assert_unfit(const char *path, int width, int channels, rp_type type, const char *remedy) {
    rp_error error;
    rp_image image = {.layout = {.width = width, .height = 1, .channels = channels, .type = type}};
    assert_true(rp_write_image(path, rp_format_of_path(path), &image, NULL, &error) < 0);
    assert_contains(error.message, path);
    assert_contains(error.message, remedy);
    assert_int_equal(count_files(), 0);
}

static void unfit_layouts_are_refused_with_a_remedy(void **state) {
    (void)state;
    assert_unfit("a.png", 4, 1, RP_F32, "--depth 16");
    assert_unfit("a.png", 4, 4, RP_U8, "--format tif");
    assert_unfit("a.pgm", 4, 5, RP_U16, "--format tif");
    assert_unfit("a.jpg", 4, 1, RP_U16, "--depth 8");
    assert_unfit("a.jpg", 70000, 1, RP_U8, "65500");
    assert_unfit("a.raw", 4, 17, RP_U8, "limit of 16");
#ifndef RP_HAVE_TIFF
    assert_unfit("a.tif", 4, 1, RP_U8, "libtiff-dev");
    write_literal("a.tif", "II*\0....");
    assert_refused("a.tif", RP_ERROR_UNSUPPORTED, "libtiff-dev");
    assert_int_equal(unlink("a.tif"), 0);
#endif
#ifndef RP_HAVE_CFITSIO
    assert_unfit("a.fits", 4, 1, RP_U8, "libcfitsio-dev");
    write_literal("a.fits", "SIMPLE  =");
    assert_refused("a.fits", RP_ERROR_UNSUPPORTED, "libcfitsio-dev");
#endif
}

static void round_trip(const char *path, int channels, rp_type type) {
    /* Padded and unpadded; more rows than one system call takes; more bytes than one block. */
    static const int sizes[][2] = {{1, 1}, {5, 3}, {64, 2}, {3, 2100}, {2051, 67}};
    for (int i = 0; i < RP_COUNT(sizes); i++) {
        rp_image image = noise_image(sizes[i][0], sizes[i][1], channels, type);
        save(path, &image, 0);
        rp_camera_options camera = {.width = sizes[i][0], .height = sizes[i][1]};
        camera.pixel_format = type == RP_U8 ? "u8" : type == RP_U16 ? "u16le" : "f32le";
        rp_image back = load_page(path, &camera, 0);
        assert_int_equal(back.layout.type, type == RP_F32 ? RP_F32 : RP_U16);
        assert_int_equal(back.layout.white, type == RP_U8 ? 255 : 65535);
        assert_int_equal(back.layout.eight_bit, type == RP_U8);
        assert_same_samples(back, &image);
        rp_image_free(&image);
    }
}

static void lossless_formats_round_trip(void **state) {
    (void)state;
    for (rp_type type = RP_U8; type <= RP_F32; type *= 2) {
        round_trip("a.raw", 1, type);
        for (int channels = 1; channels <= RP_MAX_CHANNELS; channels *= 4) {
            round_trip("a.npy", channels, type);
#ifdef RP_HAVE_CFITSIO
            round_trip("a.fits", channels, type);
#endif
        }
        for (int channels = 1; channels <= 3 && type != RP_F32; channels += 2) {
            round_trip("café, [2]/a b.png", channels, type);
            round_trip("a.pnm", channels, type);
        }
    }
}

static void tiff_round_trips_with_any_bands(void **state) {
    (void)state;
    need_tiff();
    static const int bands[] = {1, 2, 3, 4, 16};
    for (rp_type type = RP_U8; type <= RP_F32; type *= 2)
        for (int i = 0; i < RP_COUNT(bands); i++)
            round_trip("a.tif", bands[i], type);
}

static void truncation_at_every_length_fails(void **state) {
    (void)state;
    rp_image image = noise_image(11, 9, 3, RP_U8);
    rp_camera_options camera = {.width = 11, .height = 9, .pixel_format = "RGB3"};
    for (int i = 0; i < RP_COUNT(names); i++) {
        save(names[i], &image, 0);
        struct stat file;
        assert_int_equal(stat(names[i], &file), 0);
        for (off_t size = file.st_size - 1; size >= 0; size--) {
            assert_int_equal(truncate(names[i], size), 0);
            assert_page_refused(names[i], &camera, 0, RP_ERROR_DATA,
                                size == 0  ? "empty"
                                : size < 9 ? ""
                                           : "truncated");
        }
    }
    rp_image_free(&image);
}

static void a_file_that_shrinks_while_open_fails(void **state) {
    (void)state;
    rp_image image = noise_image(301, 200, 1, RP_U8), into = noise_image(301, 200, 1, RP_U16);
    rp_camera_options camera = {.width = 301, .height = 200};
    for (int i = 0; i < RP_COUNT(names); i++) {
        rp_error error;
        rp_reader *reader;
        save(names[i], rp_format_of_path(names[i]) == &rp_format_jpeg ? &image : &into, 0);
        assert_ok(rp_reader_open(names[i], &camera, &reader, &error), &error);
        assert_int_equal(truncate(names[i], 20000), 0);
        assert_int_equal(rp_reader_read(reader, &into, &error), RP_ERROR_DATA);
        assert_contains(error.message, "truncated");
        rp_reader_close(reader);
    }
    rp_image_free(&image);
    rp_image_free(&into);
}

static void content_outranks_the_extension(void **state) {
    (void)state;
    static const char *const disguises[] = {"b.jpg", "b.raw", "b.bmp", "b"};
    rp_image image = noise_image(5, 3, 1, RP_U16);
    for (int i = 0; i < RP_COUNT(disguises); i++) {
        rp_error error;
        rp_reader *reader;
        assert_ok(rp_write_image(disguises[i], &rp_format_png, &image, NULL, &error), &error);
        assert_ok(rp_reader_open(disguises[i], NULL, &reader, &error), &error);
        assert_ptr_equal(rp_reader_info(reader)->format, &rp_format_png);
        rp_reader_close(reader);
        assert_same_samples(load(disguises[i]), &image);
    }
    rp_image_free(&image);
}

static void what_is_no_readable_image_is_named(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe.png", 0600), 0);
    assert_int_equal(mkdir("folder.png", 0700), 0);
    write_literal("text.png", "<html>");
    write_literal("text", "<html>");
    write_literal("bitmap.png", "BM......");
    write_literal("a.nef", "MM\0*....");
    alarm(60); /* a hang ends the program */
    assert_refused("pipe.png", RP_ERROR_DATA, "pipe");
    alarm(0);
    assert_refused("folder.png", RP_ERROR_DATA, "folder");
    assert_refused("missing.png", RP_ERROR_IO, "No such file");
    assert_refused("text.png", RP_ERROR_DATA, "not the png image");
    assert_refused("text", RP_ERROR_INVALID, "--size");
    assert_refused("bitmap.png", RP_ERROR_UNSUPPORTED, "BMP");
    assert_refused("a.nef", RP_ERROR_UNSUPPORTED, "camera raw");
}

static void a_page_is_read_once_into_a_fitting_buffer(void **state) {
    (void)state;
    rp_error error;
    rp_reader *reader;
    rp_image image = noise_image(5, 3, 1, RP_U16), small = noise_image(5, 2, 1, RP_U16);
    save("a.png", &image, 0);
    assert_ok(rp_reader_open("a.png", NULL, &reader, &error), &error);
    assert_int_equal(rp_reader_read(reader, &small, &error), RP_ERROR_INVALID);
    assert_ok(rp_reader_read(reader, &image, &error), &error);
    assert_int_equal(rp_reader_read(reader, &image, &error), RP_ERROR_INVALID);
    rp_reader_close(reader);
    assert_page_refused("a.png", NULL, 1, RP_ERROR_DATA, "no page 1");
    rp_image_free(&image);
    rp_image_free(&small);
}

static void a_full_disk_leaves_no_fragment(void **state) {
    (void)state;
    rp_image image = noise_image(401, 300, 3, RP_U8);
    for (int i = 0; i < RP_COUNT(names); i++) {
        struct stat whole;
        save(names[i], &image, 0);
        assert_int_equal(stat(names[i], &whole) | unlink(names[i]), 0);
        const off_t rooms[] = {0, whole.st_size / 2, whole.st_size - 1, whole.st_size};
        for (int room = 0; room < RP_COUNT(rooms); room++) {
            rp_error error;
            close_fails = rooms[room] == whole.st_size;
            int status = write_within(rooms[room], names[i], &image, NULL, &error);
            close_fails = false;
            assert_int_equal(status, RP_ERROR_IO);
            assert_contains(error.message, names[i]);
            assert_contains(error.message, "free some space");
            assert_int_equal(count_files(), 0);
        }
    }
    rp_image_free(&image);
}

static void an_existing_file_stays_without_overwrite(void **state) {
    (void)state;
    rp_error error;
    rp_image image = noise_image(2, 2, 1, RP_U8);
    write_literal("a.pgm", "P2 1 1 9 7\n");
    assert_int_equal(rp_write_image("a.pgm", &rp_format_pnm, &image, NULL, &error), RP_ERROR_IO);
    assert_contains(error.message, "--overwrite");
    assert_samples(load("a.pgm"), 7);
    assert_int_equal(count_files(), 1);
    rp_image_free(&image);
}

typedef struct pipe_drain {
    int descriptor;
    rp_image image;
} pipe_drain;

static void *drain(void *argument) {
    pipe_drain *job = argument;
    FILE *stream = fdopen(job->descriptor, "rb");
    size_t row_bytes = rp_layout_row_bytes(&job->image.layout);
    for (int y = 0; y < job->image.layout.height; y++)
        if (fread(rp_image_row(&job->image, y), row_bytes, 1, stream) != 1)
            break;
    fclose(stream);
    return NULL;
}

static void rows_survive_a_slow_pipe_and_report_a_closed_one(void **state) {
    (void)state;
    rp_error error;
    rp_image image = noise_image(333, 1500, 1, RP_U16);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(fcntl(ends[1], F_SETFL, O_NONBLOCK), 0); /* so that writes end in mid-row */
    pipe_drain job = {.descriptor = ends[0]};
    assert_ok(rp_image_allocate(&job.image, &image.layout, &error), &error);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, drain, &job), 0);
    assert_ok(rp_write_rows(ends[1], "the pipe", &image, &error), &error);
    pthread_join(thread, NULL);
    assert_same_samples(job.image, &image);

    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(rp_write_rows(ends[1], "the pipe", &image, &error), RP_ERROR_IO);
    assert_contains(error.message, "has ended");
    close(ends[1]);
    rp_image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(formats_are_found_by_name_and_extension),
        scratch_test(unfit_layouts_are_refused_with_a_remedy),
        scratch_test(lossless_formats_round_trip),
        scratch_test(tiff_round_trips_with_any_bands),
        scratch_test(truncation_at_every_length_fails),
        scratch_test(a_file_that_shrinks_while_open_fails),
        scratch_test(content_outranks_the_extension),
        scratch_test(what_is_no_readable_image_is_named),
        scratch_test(a_page_is_read_once_into_a_fitting_buffer),
        scratch_test(a_full_disk_leaves_no_fragment),
        scratch_test(an_existing_file_stays_without_overwrite),
        scratch_test(rows_survive_a_slow_pipe_and_report_a_closed_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
