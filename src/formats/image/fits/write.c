/* Writes FITS. CFITSIO builds the file in memory, so its rules for names and existing files never apply. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "core/text.h"
#include "formats/image/fits/hdus.h"
#include "formats/image/fits/lock.h"
#include "formats/image/fits/write.h"

#include <ctype.h>
#include <stdlib.h>

/* The cards that pass from input to output, and the changes that make them false. */
static const struct {
    unsigned invalid_after;
    const char *keys;
} carried[] = {
    {0,
     "DATE-OBS|DATE-LOC|DATE-BEG|TIME-OBS|MJD-OBS|JD|TIMESYS|OBJECT|OBSERVER|OBSERVAT|TELESCOP|INSTRUME|"
     "SITELAT|SITELONG|SITEELEV|OBSGEO-X|OBSGEO-Y|OBSGEO-Z|OBJCTRA|OBJCTDEC|RA|DEC|AIRMASS|EQUINOX|RADESYS"},
    {RP_CHANGED_CAMERA,
     "EXPTIME|EXPOSURE|DATE-END|DATE-AVG|FILTER|IMAGETYP|CCD-TEMP|SET-TEMP|FOCALLEN|APTDIA"},
    {RP_CHANGED_CAMERA | RP_CHANGED_PLACES, "XPIXSZ|YPIXSZ|XBINNING|YBINNING"},
    {RP_CHANGED_CAMERA | RP_CHANGED_VALUES, "GAIN|EGAIN|OFFSET|RDNOISE|BUNIT"},
};

static void carry_cards(fitsfile *from, unsigned changes, fitsfile *to, int *status) {
    int count = 0;
    fits_get_hdrspace(from, &count, NULL, &(int){0});
    for (int number = 1; number <= count; number++) {
        char card[FLEN_CARD], key[FLEN_KEYWORD];
        int unread = 0;
        fits_read_record(from, number, card, &unread);
        if (fits_get_keyname(card, key, &(int){0}, &unread))
            continue;
        for (int i = 0; i < RP_COUNT(carried); i++)
            if (!(carried[i].invalid_after & changes) && rp_choice_index(carried[i].keys, key) >= 0)
                fits_update_card(to, key, card, status);
    }
}

/* An extension's own cards outrank those of the primary header. */
static void carry_headers(const rp_fits_reader *origin, unsigned changes, fitsfile *to, int *status) {
    if (origin->hdu.number > 1 && fits_movabs_hdu(origin->file, 1, NULL, &(int){0}) == 0)
        carry_cards(origin->file, changes, to, status);
    if (fits_movabs_hdu(origin->file, origin->hdu.number, NULL, &(int){0}) == 0)
        carry_cards(origin->file, changes, to, status);
}

static void write_header(fitsfile *file, const rp_layout *layout, const rp_origin *origin, int *status) {
    int bits = layout->type == RP_U8 ? BYTE_IMG : layout->type == RP_U16 ? USHORT_IMG : FLOAT_IMG;
    long sides[] = {layout->width, layout->height, layout->channels};
    fits_create_img(file, bits, layout->channels > 1 ? 3 : 2, sides, status);
    if (layout->channels > 1)
        fits_write_key_str(file, "CTYPE3", layout->channels == 3 ? RP_FITS_RGB : RP_FITS_BANDS, NULL, status);
    if (layout->bayer != RP_BAYER_NONE) {
        char pattern[8] = "";
        for (int i = 0; i < 4; i++)
            pattern[i] = toupper(rp_bayer_name(layout->bayer)[i]);
        fits_write_key_str(file, "BAYERPAT", pattern, NULL, status);
    }
    const rp_fits_reader *input =
        origin->reader && origin->reader->info.format == &rp_format_fits ? origin->reader->state : NULL;
    /* If a FITS input states no row order, neither does the output, so that a viewer shows both the same way
     * up. */
    if (!input || *input->row_order)
        fits_write_key_str(file, "ROWORDER", "TOP-DOWN", NULL, status);
    if (input)
        carry_headers(input, origin->changes, file, status);
}

/* `block` has room for `step` rows of one channel. */
static void write_planes(fitsfile *file, const rp_image *image, char *block, int step, int *status) {
    const rp_layout *layout = &image->layout;
    size_t line = (size_t)layout->width * RP_TYPE_SIZE(layout->type),
           pixel = (size_t)layout->channels * RP_TYPE_SIZE(layout->type);
    int type = layout->type == RP_U8 ? TBYTE : layout->type == RP_U16 ? TUSHORT : TFLOAT;
    LONGLONG next = 1;
    for (int channel = 0; channel < layout->channels; channel++) {
        for (int y = 0; y < layout->height && !*status; y += step) {
            int rows = layout->height - y < step ? layout->height - y : step;
            for (int i = 0; i < rows; i++)
                rp_copy_spaced(
                    (char *)rp_image_row(image, y + i) + (size_t)channel * RP_TYPE_SIZE(layout->type), pixel,
                    block + i * line, RP_TYPE_SIZE(layout->type), layout->width, layout->type);
            fits_write_img(file, type, next, (LONGLONG)rows * layout->width, block, status);
            next += (LONGLONG)rows * layout->width;
        }
    }
}

typedef struct memory_file {
    void *bytes;
    size_t room;
    int64_t size;
} memory_file;

static int build(memory_file *memory, const rp_image *image, const rp_origin *origin, char *block, int step) {
    fitsfile *file;
    int status = 0;
    if (fits_create_memfile(&file, &memory->bytes, &memory->room, RP_FITS_RECORD, realloc, &status))
        return status;
    write_header(file, &image->layout, origin, &status);
    write_planes(file, image, block, step, &status);
    memory->size = rp_fits_end_of_hdu(file);
    return fits_close_file(file, &status);
}

int rp_fits_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error) {
    enum { SPARE_RECORDS = 4 }; /* for the header and the padding */
    const rp_layout *layout = &image->layout;
    size_t line = (size_t)layout->width * RP_TYPE_SIZE(layout->type);
    int step = rp_rows_per_block(line, layout->height);
    memory_file memory = {.room = rp_layout_row_bytes(layout) * layout->height +
                                  (size_t)SPARE_RECORDS * RP_FITS_RECORD};
    memory.bytes = calloc(1, memory.room);
    char *block = malloc(step * line), text[FLEN_STATUS];
    rp_fits_enter();
    int problem = rp_fits_leave(memory.bytes && block ? build(&memory, image, &options->origin, block, step)
                                                      : MEMORY_ALLOCATION);
    fits_get_errstatus(problem, text);
    int status = problem ? rp_fail(error, RP_ERROR_IO, "%s: cannot write: %s", output->path, text)
                         : rp_write_all(output->descriptor, output->path, memory.bytes, memory.size, error);
    free(block);
    free(memory.bytes);
    return status;
}

#endif
