#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tags/directory.h"
#include "formats/image/tiff/precheck.h"

static bool is_checked(uint16_t tag, const void *user) {
    (void)user;
    return tag <= TIFFTAG_PHOTOMETRIC || tag == TIFFTAG_SUBIFD || tag == TIFFTAG_DNGVERSION;
}

static bool holds_sensor_data(const rp_tiff_directory *tags) {
    uint64_t photometric = rp_tiff_number(tags, TIFFTAG_PHOTOMETRIC, 0);
    return photometric == PHOTOMETRIC_SENSOR_MOSAIC || photometric == PHOTOMETRIC_LINEAR_RAW;
}

static bool has_sensor_child(const rp_tiff_header *header, const rp_tiff_directory *parent) {
    enum { MOST_CHILDREN = 8 };
    bool found = false;
    for (int i = 0; i < MOST_CHILDREN && !found; i++) {
        rp_tiff_directory child = {0};
        rp_tiff_read_directory(header, rp_tiff_number(parent, TIFFTAG_SUBIFD, i), is_checked, NULL, &child);
        found = holds_sensor_data(&child);
        rp_tiff_directory_free(&child);
    }
    return found;
}

/* DNGVersion alone proves nothing, as some multispectral cameras put it on plain images. A plain mosaic is
 * read, unless it has a maker's private compression. */
static bool is_camera_raw(const rp_tiff_header *header, const rp_tiff_directory *first) {
    bool is_dng = rp_tiff_find_entry(first, TIFFTAG_DNGVERSION),
         has_children = rp_tiff_find_entry(first, TIFFTAG_SUBIFD);
    bool is_preview = rp_tiff_number(first, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE;
    uint16_t compression = rp_tiff_number(first, TIFFTAG_COMPRESSION, 0);
    return is_dng + has_children + is_preview >= 2 || has_sensor_child(header, first) ||
           (holds_sensor_data(first) && (is_dng || (compression && !TIFFIsCODECConfigured(compression))));
}

int rp_tiff_precheck(const rp_tiff_header *header, rp_error *error) {
    rp_tiff_directory first = {0};
    rp_tiff_read_directory(header, header->first, is_checked, NULL, &first);
    uint32_t width = rp_tiff_number(&first, TIFFTAG_IMAGEWIDTH, 0),
             height = rp_tiff_number(&first, TIFFTAG_IMAGELENGTH, 0);
    int status = is_camera_raw(header, &first) ? RP_AGAIN
                 : width && height             ? rp_check_size(width, height, 1, error)
                                               : RP_OK;
    rp_tiff_directory_free(&first);
    return status;
}

#endif
