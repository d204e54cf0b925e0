#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tags/carry.h"
#include "formats/image/tiff/tags.h"

#include <errno.h>
#include <stdlib.h>
#include <tiff.h>
#include <unistd.h>

/* The directory that libtiff wrote is written again with the further tags, and the header pointed at that. */
static int rewrite_directory(const rp_new_file *output, rp_exif *exif, rp_text *bytes, rp_error *error) {
    rp_tiff_header header;
    if (!rp_tiff_read_header(output->descriptor, 0, &header) ||
        !rp_tiff_read_directory(&header, header.first, NULL, NULL, &exif->main) ||
        !rp_tiff_find_entry(&exif->main, TIFFTAG_STRIPOFFSETS) ||
        !rp_tiff_find_entry(&exif->main, TIFFTAG_STRIPBYTECOUNTS))
        return rp_fail_write(output->path, EIO, error);
    off_t end = lseek(output->descriptor, 0, SEEK_END);
    if (end < 0)
        return rp_fail_write(output->path, errno, error);
    uint64_t offset = rp_exif_lay_out(exif, &header, end, bytes);
    if (bytes->failed)
        return rp_fail_write_memory(output, error);
    if (header.offset_bytes == 4 && end + bytes->length > UINT32_MAX)
        return rp_fail_write(output->path, EOVERFLOW, error);
    RP_TRY(rp_write_all(output->descriptor, output->path, bytes->data, bytes->length, error));
    if (lseek(output->descriptor, (off_t)header.offset_bytes, SEEK_SET) < 0)
        return rp_fail_write(output->path, errno, error);
    return rp_write_all(output->descriptor, output->path, &offset, header.offset_bytes, error);
}

int rp_tiff_add_tags(const rp_new_file *output, const rp_layout *layout, const rp_origin *origin,
                     const char *no_data, rp_error *error) {
    rp_exif exif = {0};
    rp_text bytes = {0};
    rp_carry_tags(origin, layout, &exif);
    rp_exif_mark_srgb(&exif, layout);
    rp_tiff_add_text(&exif.main, RP_TAG_GDAL_NO_DATA, no_data);
    int status = rp_exif_failed(&exif) ? rp_fail_write_memory(output, error)
                 : exif.main.count || exif.photo.count || exif.gps.count
                     ? rewrite_directory(output, &exif, &bytes, error)
                     : RP_OK;
    free(bytes.data);
    rp_exif_free(&exif);
    return status;
}

#endif
