/* Finding the pages of a TIFF stack. */
#include "formats_tiff.h"

#ifdef RP_HAVE_TIFF

#include <unistd.h>

/* Each page holds its number, and follows a thumbnail. */
static void write_stack(int pages) {
    TIFF *tiff = TIFFOpen("a.tif", "w");
    for (int i = 0; i < 2 * pages; i++) {
        start_page(tiff, 1, 1, (storage){.bits = 16});
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, i % 2 ? FILETYPE_PAGE : FILETYPE_REDUCEDIMAGE);
        assert_int_equal(TIFFWriteScanline(tiff, &(uint16_t){i % 2 ? i / 2 : 65535}, 0, 0), 1);
        assert_true(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);
}

static void pages_skip_thumbnails_in_any_order(void **state) {
    (void)state;
    write_stack(3);
    rp_error error;
    rp_reader *reader;
    assert_ok(rp_reader_open("a.tif", NULL, &reader, &error), &error);
    assert_int_equal(rp_reader_page_count(reader), 3);
    static const int order[] = {0, 2, 1, 1, 0};
    for (int i = 0; i < RP_COUNT(order); i++) {
        uint16_t value;
        assert_ok(rp_reader_seek(reader, order[i], &error), &error);
        assert_ok(rp_reader_read(reader, &(rp_image){rp_reader_info(reader)->layout, 2, &value}, &error),
                  &error);
        assert_int_equal(value, order[i]);
    }
    rp_reader_close(reader);
}

/* The process's read calls. Skips the test where the kernel does not count them. */
static long reads_so_far(void) {
    char text[256] = "";
    FILE *file = fopen("/proc/self/io", "r");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    const char *entry = strstr(text, "syscr:");
    long count = entry ? strtol(entry + strlen("syscr:"), NULL, 10) : 0;
    if (count == 0)
        skip();
    return count;
}

static void a_long_stack_is_walked_once_until_it_changes(void **state) {
    (void)state;
    enum { PAGES = 1000, SEEKS = 200 };
    write_stack(PAGES);
    assert_int_equal(count_pages("a.tif", NULL), PAGES);
    long before = reads_so_far();
    for (int page = PAGES - SEEKS; page < PAGES; page++)
        assert_samples(load_page("a.tif", NULL, page), page);
    assert_in_range((reads_so_far() - before) / SEEKS, 1, 25);
    write_stack(20);
    assert_int_equal(count_pages("a.tif", NULL), 20);
}

static void lost_pages_are_not_passed_over(void **state) {
    (void)state;
    write_stack(4);
    size_t size;
    free(file_bytes("a.tif", &size));
    for (size_t kept = size - 1; kept > size * 5 / 8; kept--) {
        assert_int_equal(truncate("a.tif", (off_t)kept), 0);
        assert_samples(load_page("a.tif", NULL, 1), 1);
        assert_page_refused("a.tif", NULL, count_pages("a.tif", NULL) - 1, RP_ERROR_DATA, "truncated");
    }
}

static void a_page_split_off_an_imagej_stack_is_one_page(void **state) {
    (void)state;
    TIFF *tiff = start_row("w", 1, (storage){.bits = 8});
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, "ImageJ=1.53\nimages=900\n");
    end_row(tiff, (uint8_t[]){1});
    assert_int_equal(count_pages("a.tif", NULL), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(pages_skip_thumbnails_in_any_order),
        scratch_test(a_long_stack_is_walked_once_until_it_changes),
        scratch_test(lost_pages_are_not_passed_over),
        scratch_test(a_page_split_off_an_imagej_stack_is_one_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    return run_without_tiff();
}

#endif
