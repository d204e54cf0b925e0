/* The descriptions of ImageJ, tifffile and OME, on a TIFF of four pages. */
#include "image_files.h"

#define PATH "file.tif"

#ifdef RP_HAVE_TIFF
#include <tiffio.h>

enum { PAGES = 4 };

void make_seeds(void) {
    static const char *const descriptions[] = {
        "ImageJ=1.54\nimages=4\nchannels=2\nslices=1\nframes=2\norder=zct\n",
        "{\"shape\": [2, 2, 1, 2], \"axes\": \"PCYX\", \"truncated\": false}",
#ifdef RP_HAVE_EXPAT
        ("<OME UUID='u'><Image Name='a'><Pixels DimensionOrder='XYCZT' SizeZ='1' SizeC='2' SizeT='2'>"
         "<Channel Name='x' SamplesPerPixel='1'/><Channel Name='y'/><TiffData IFD='0' PlaneCount='3'/>"
         "<TiffData IFD='3' FirstC='1' FirstT='1'><UUID "
         "FileName='f'>u</UUID></TiffData></Pixels></Image></OME>"),
        ("<OME UUID='u'><Image><Pixels DimensionOrder='XYTZC' SizeZ='2' SizeC='1' "
         "SizeT='2'><TiffData/></Pixels>"
         "</Image><Image><Pixels "
         "DimensionOrder='XYZCT'><TiffData><UUID>v</UUID></TiffData></Pixels></Image></OME>"),
#endif
    };
    add_text_seeds(descriptions, RP_COUNT(descriptions));
}

static void write_stack(const char *description) {
    TIFF *tiff = TIFFOpen(PATH, "w");
    require(tiff, "cannot write " PATH);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
    for (int page = 0; page < PAGES; page++) {
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 2);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFWriteScanline(tiff, (uint8_t[2]){page}, 0, 0);
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
}

static void count_readings(rp_reader *reader, int readings[PAGES]) {
    uint16_t samples[2];
    rp_error error;
    for (int64_t page = 0; page < rp_reader_page_count(reader); page++)
        if (rp_reader_seek(reader, page, &error) == RP_OK &&
            rp_reader_read(reader, &(rp_image){rp_reader_info(reader)->layout, sizeof samples, samples},
                           &error) == RP_OK)
            readings[samples[0] % PAGES]++;
}

/* Whatever is said of them, each page is one frame of one camera, or the file is refused. */
bool try_input(const char *bytes, size_t size) {
    (void)size;
    write_stack(bytes);
    rp_reader *reader;
    rp_parts parts;
    rp_error error;
    require(rp_reader_open(PATH, NULL, &reader, &error) == RP_OK, "%s", error.message);
    bool accepted = is_accepted(rp_reader_parts(reader, &parts, &error), &error, PATH);
    int readings[PAGES] = {0};
    for (int part = 0; accepted && part < (parts.count ? parts.count : 1); part++) {
        const char *name = parts.count ? rp_reader_part_name(reader, part) : NULL;
        require(rp_reader_choose_part(reader, name, &error) == RP_OK, "%s", error.message);
        count_readings(reader, readings);
    }
    for (int page = 0; accepted && page < PAGES; page++)
        require(readings[page] == 1, "page %d was read %d times", page, readings[page]);
    rp_reader_close(reader);
    return accepted;
}

#else

void make_seeds(void) {
}

bool try_input(const char *bytes, size_t size) {
    (void)bytes, (void)size;
    return false;
}

#endif
