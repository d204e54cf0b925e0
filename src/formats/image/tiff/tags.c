#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/directory.h"
#include "formats/image/tiff/state.h"
#include "formats/image/tiff/tags.h"
#include "formats/image/xmp.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    VALUES = RP_CHANGED_VALUES,
    PLACES = RP_CHANGED_PLACES,
    CAMERA = RP_CHANGED_CAMERA,
    ANY = VALUES | PLACES | CAMERA
};

typedef struct tag_rule {
    uint16_t first, last;
    unsigned invalid_after;
} tag_rule;

/* A stack may have these tags on its first page only. Time and place are never taken from another page. */
static const tag_rule file_rules[] = {
    {TIFFTAG_MAKE, TIFFTAG_MODEL, 0},
    {TIFFTAG_ARTIST, TIFFTAG_ARTIST, 0},
    {TIFFTAG_COPYRIGHT, TIFFTAG_COPYRIGHT, 0},
    {0},
};

/* Orientation is left out: samples are taken as stored, in every format. */
static const tag_rule page_rules[] = {
    {TIFFTAG_DATETIME, TIFFTAG_DATETIME, 0},
    {36867, 36867, 0}, /* TIFF/EP has DateTimeOriginal here */
    {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, PLACES},
    {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_RESOLUTIONUNIT, PLACES},
    {33550, 33550, PLACES}, /* GeoTIFF's pixel scale, */
    {33922, 33922, PLACES}, /* tie points, */
    {34264, 34264, PLACES}, /* transformation */
    {34735, 34737, PLACES}, /* and keys */
    {42113, 42113, ANY},    /* GDAL's value for no data */
    {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE, ANY},
    {TIFFTAG_BLACKLEVELREPEATDIM, TIFFTAG_BLACKLEVEL, ANY},
    {0},
};

static const tag_rule exif_rules[] = {
    {36864, 36864, 0},               /* version */
    {36867, 36868, 0},               /* times, */
    {36880, 36882, 0},               /* their zones */
    {37520, 37522, 0},               /* and their fractions of a second */
    {33434, 33434, CAMERA},          /* exposure time */
    {33437, 33437, CAMERA},          /* f-number */
    {34850, 34850, CAMERA},          /* program */
    {34855, 34855, CAMERA},          /* ISO, */
    {34864, 34869, CAMERA},          /* and its later kinds */
    {37377, 37386, CAMERA},          /* from shutter speed to focal length */
    {42032, 42037, CAMERA},          /* owner, serial numbers and lens */
    {41486, 41488, CAMERA | PLACES}, /* pixels for each unit of the focal plane */
    {41989, 41989, CAMERA | PLACES}, /* focal length as on 35 mm film */
    {0},
};

static const tag_rule gps_rules[] = {{0, 31, 0}, {0}};

static const tag_rule link_rules[] = {
    {TIFFTAG_EXIFIFD, TIFFTAG_EXIFIFD, 0},
    {TIFFTAG_GPSIFD, TIFFTAG_GPSIFD, 0},
    {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET, 0},
    {0},
};

typedef struct carrier {
    const rp_new_file *output;
    rp_tiff_header from, to;
    unsigned changes;
    const tag_rule *rules; /* of the directory being read */
    rp_tiff_directory links, page;
} carrier;

static bool still_holds(uint16_t tag, const void *user) {
    const carrier *job = user;
    for (const tag_rule *rule = job->rules; rule->last; rule++)
        if (tag >= rule->first && tag <= rule->last)
            return !(rule->invalid_after & job->changes);
    return false;
}

static void gather(carrier *job, uint64_t offset, const tag_rule *rules, rp_tiff_directory *into) {
    job->rules = rules;
    rp_tiff_read_directory(&job->from, offset, still_holds, job, into);
}

static int carry_linked(carrier *job, uint16_t link, const tag_rule *rules, rp_error *error) {
    rp_tiff_directory linked = {0};
    gather(job, rp_tiff_number(&job->links, link, 0), rules, &linked);
    job->page.failed |= linked.failed;
    uint64_t offset = 0;
    int status =
        linked.count ? rp_tiff_append_directory(job->output, &job->to, &linked, &offset, error) : RP_OK;
    if (offset)
        rp_tiff_add_entry(&job->page, link, job->to.offset_bytes == 8 ? TIFF_LONG8 : TIFF_LONG, 1, &offset);
    rp_tiff_directory_free(&linked);
    return status;
}

static void carry_xmp(carrier *job) {
    const rp_tiff_entry *packet = rp_tiff_find_entry(&job->links, TIFFTAG_XMLPACKET);
    if (!packet)
        return;
    rp_text kept = {0};
    rp_xmp_keep((const char *)packet->values, job->changes, &kept);
    if (kept.length && !kept.failed)
        rp_tiff_add_entry(&job->page, TIFFTAG_XMLPACKET, TIFF_BYTE, kept.length, kept.data);
    job->page.failed |= kept.failed;
    free(kept.data);
}

/* The directory that libtiff wrote is written again with the further tags, and the header pointed at that. */
static int carry(carrier *job, uint64_t page, rp_error *error) {
    const rp_new_file *output = job->output;
    gather(job, page, page_rules, &job->page);
    gather(job, page, file_rules, &job->page);
    if (page != job->from.first)
        gather(job, job->from.first, file_rules, &job->page);
    gather(job, page, link_rules, &job->links);
    RP_TRY(carry_linked(job, TIFFTAG_EXIFIFD, exif_rules, error));
    RP_TRY(carry_linked(job, TIFFTAG_GPSIFD, gps_rules, error));
    carry_xmp(job);
    if (job->page.failed || job->links.failed)
        return rp_fail_write_memory(output, error);
    if (job->page.count == 0)
        return RP_OK;
    if (!rp_tiff_read_directory(&job->to, job->to.first, NULL, NULL, &job->page) ||
        !rp_tiff_find_entry(&job->page, TIFFTAG_STRIPOFFSETS) ||
        !rp_tiff_find_entry(&job->page, TIFFTAG_STRIPBYTECOUNTS))
        return rp_fail_write(output->path, EIO, error);
    uint64_t offset;
    RP_TRY(rp_tiff_append_directory(output, &job->to, &job->page, &offset, error));
    if (lseek(output->descriptor, (off_t)job->to.offset_bytes, SEEK_SET) < 0)
        return rp_fail_write(output->path, errno, error);
    return rp_write_all(output->descriptor, output->path, &offset, job->to.offset_bytes, error);
}

int rp_tiff_carry_tags(const rp_origin *origin, const rp_new_file *output, rp_error *error) {
    carrier job = {.output = output, .changes = origin->changes};
    if (!rp_tiff_read_header(fileno(origin->reader->stream), 0, &job.from))
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s: the tags of %s can no longer be read", output->path,
                       origin->reader->path);
    if (!rp_tiff_read_header(output->descriptor, 0, &job.to))
        return rp_fail_write(output->path, EIO, error);
    int status = carry(&job, rp_tiff_page_offset(origin->reader), error);
    rp_tiff_directory_free(&job.links);
    rp_tiff_directory_free(&job.page);
    return status;
}

#endif
