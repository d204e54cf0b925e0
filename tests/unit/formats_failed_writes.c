/* In every format, a write that is refused or fails says why, and leaves nothing. */
#include "formats_support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static void a_full_disk_leaves_no_fragment(void **state) {
    (void)state;
    rp_image image = noise_image(401, 300, 3, RP_U8);
    for (int i = 0; i < RP_COUNT(file_names); i++) {
        struct stat whole;
        save(file_names[i], &image, 0);
        assert_int_equal(stat(file_names[i], &whole) | unlink(file_names[i]), 0);
        const off_t rooms[] = {0, whole.st_size / 2, whole.st_size - 1, whole.st_size};
        for (int room = 0; room < RP_COUNT(rooms); room++) {
            rp_error error;
            close_fails = rooms[room] == whole.st_size;
            int status = write_within(rooms[room], file_names[i], &image, NULL, &error);
            close_fails = false;
            assert_int_equal(status, RP_ERROR_IO);
            assert_contains(error.message, file_names[i]);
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
        scratch_test(unfit_layouts_are_refused_with_a_remedy),
        scratch_test(a_full_disk_leaves_no_fragment),
        scratch_test(an_existing_file_stays_without_overwrite),
        scratch_test(rows_survive_a_slow_pipe_and_report_a_closed_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
