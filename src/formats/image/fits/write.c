/* Writes FITS. CFITSIO builds the file in memory, so its rules for names and existing files never apply. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_CFITSIO
#include "formats/image/fits/cards.h"
#include "formats/image/fits/lock.h"
#include "formats/image/fits/shot.h"
#include "formats/image/fits/write.h"

#include <ctype.h>
#include <stdlib.h>

/* How samples are stored. */
typedef struct storage {
    int bits; /* as fits_create_img takes it */
    bool has_blanks;
    int zero, blank; /* then BZERO, and the value that stands for an invalid sample */
} storage;

/* Older versions of Astropy overlook BLANK if BZERO is 32768, and if BLANK is 0. So the blank is the top of 8
 * bits, or else -1, for which the samples move up by one; and they are stored wider if they reach their
 * type's top. */
static storage choose_storage(const rp_image *image, const rp_image *mask) {
    const rp_layout *layout = &image->layout;
    if (layout->type == RP_F32)
        return (storage){.bits = FLOAT_IMG};
    bool is_byte = layout->type == RP_U8, has_blanks = false, reaches_top = false;
    for (int y = 0; mask && y < layout->height; y++) {
        const uint8_t *valid = rp_image_row(mask, y);
        for (size_t i = 0; i < (size_t)layout->width * layout->channels; i++) {
            has_blanks |= !valid[i];
            reaches_top |=
                rp_row_sample(rp_image_row(image, y), layout->type, i) == (is_byte ? UINT8_MAX : UINT16_MAX);
        }
    }
    if (!has_blanks)
        return (storage){.bits = is_byte ? BYTE_IMG : USHORT_IMG};
    if (reaches_top)
        return (storage){is_byte ? SHORT_IMG : LONG_IMG, true, 0, -1};
    return is_byte ? (storage){BYTE_IMG, true, 0, UINT8_MAX} : (storage){SHORT_IMG, true, INT16_MAX, -1};
}

static void write_structure(fitsfile *file, const rp_layout *layout, const storage *stored, int *status) {
    long sides[] = {layout->width, layout->height, layout->channels};
    fits_create_img(file, stored->bits, layout->channels > 1 ? 3 : 2, sides, status);
    if (stored->zero) {
        fits_write_key_lng(file, "BZERO", stored->zero, NULL, status);
        fits_write_key_lng(file, "BSCALE", 1, NULL, status);
    }
    if (stored->has_blanks) {
        fits_write_key_lng(file, "BLANK", stored->blank - stored->zero, NULL, status);
        fits_write_key_lng(file, RP_FITS_BITS, layout->type == RP_U8 ? 8 : 16, "bits of the valid samples",
                           status);
    }
    if (layout->channels > 1)
        fits_write_key_str(file, "CTYPE3", layout->channels == 3 ? RP_FITS_RGB : RP_FITS_BANDS, NULL, status);
}

static void write_meaning(fitsfile *file, const rp_layout *layout, int bits, int *status) {
    char note[FLEN_COMMENT];
    snprintf(note, sizeof note, RP_FITS_WHITE_NOTE "%d", bits == USHORT_IMG ? SHORT_IMG : bits);
    if (layout->white_source != RP_WHITE_OF_CONTAINER &&
        !(layout->type == RP_U8 && layout->white == UINT8_MAX))
        fits_write_key_dbl(file, RP_FITS_WHITE, layout->white, -17, note, status);
    if (layout->is_picture)
        fits_write_key_str(file, RP_FITS_KIND, layout->is_srgb ? "SRGB" : "PICTURE", "not linear counts",
                           status);
    if (layout->bayer != RP_BAYER_NONE) {
        char pattern[8] = "";
        for (int i = 0; i < 4; i++)
            pattern[i] = toupper(rp_bayer_name(layout->bayer)[i]);
        fits_write_key_str(file, "BAYERPAT", pattern, NULL, status);
    }
    /* If a FITS input states no row order, neither does the output, so that a viewer shows both the same way
     * up. */
    if (!layout->bottom_up)
        fits_write_key_str(file, "ROWORDER", "TOP-DOWN", NULL, status);
    if (rp_lasting_row_order(layout) == RP_ROWS_TURNED)
        fits_write_key_str(file, RP_FITS_ROWS, "TURNED", "the camera stored them BOTTOM-UP", status);
    if (layout->shift && layout->type == RP_F32)
        fits_write_key_lng(file, RP_FITS_SHIFT, layout->shift, "bits that the counts were shifted by",
                           status);
}

/* `shot` is NULL if the origin is a FITS file. */
static void write_tags(fitsfile *file, const rp_layout *layout, const rp_origin *origin, const rp_shot *shot,
                       int *status) {
    if (shot)
        rp_fits_write_shot(file, shot, status);
    else
        rp_fits_carry_cards(origin, layout, file, status);
    const rp_frame_series *series = origin->series;
    if (!series || layout->changes & RP_CHANGED_CAMERA)
        return;
    fits_write_key_lng(file, "NCOMBINE", series->count, "frames merged", status);
    if (!series->keeps_exposure && series->exposure > 0)
        fits_write_key_dbl(file, "EXPTIME", series->exposure, -15, "of all frames together", status);
}

/* One channel's row, as ints if there are blanks. */
static void pack_row(const rp_image *image, const rp_image *mask, const storage *stored, int y, int channel,
                     void *to) {
    const rp_layout *layout = &image->layout;
    size_t size = RP_TYPE_SIZE(layout->type);
    if (!stored->has_blanks) {
        rp_copy_spaced((char *)rp_image_row(image, y) + channel * size, layout->channels * size, to, size,
                       layout->width, layout->type);
        return;
    }
    const uint8_t *valid = rp_image_row(mask, y);
    for (size_t x = 0, i = channel; x < (size_t)layout->width; x++, i += layout->channels)
        ((int *)to)[x] =
            valid[i] ? (int)rp_row_sample(rp_image_row(image, y), layout->type, i) : stored->blank;
}

static void write_planes(fitsfile *file, const rp_image *image, const rp_image *mask, const storage *stored,
                         int *status) {
    const rp_layout *layout = &image->layout;
    size_t line = layout->width * (stored->has_blanks ? sizeof(int) : (size_t)RP_TYPE_SIZE(layout->type));
    int step = rp_rows_per_block(line, layout->height);
    int type = stored->has_blanks       ? TINT
               : layout->type == RP_U8  ? TBYTE
               : layout->type == RP_U16 ? TUSHORT
                                        : TFLOAT;
    char *block = malloc(step * line);
    if (!block) {
        *status = MEMORY_ALLOCATION;
        return;
    }
    LONGLONG next = 1;
    for (int channel = 0; channel < layout->channels; channel++) {
        for (int y = 0; y < layout->height && !*status; y += step) {
            int rows = layout->height - y < step ? layout->height - y : step;
            for (int i = 0; i < rows; i++)
                pack_row(image, mask, stored, y + i, channel, block + i * line);
            fits_write_img(file, type, next, (LONGLONG)rows * layout->width, block, status);
            next += (LONGLONG)rows * layout->width;
        }
    }
    free(block);
}

typedef struct memory_file {
    void *bytes;
    size_t room;
    int64_t size;
} memory_file;

static int build(memory_file *memory, const rp_image *image, const rp_write_options *options,
                 const rp_shot *shot) {
    enum { SPARE_RECORDS = 256 }; /* for the longest header and the padding */
    const rp_layout *layout = &image->layout;
    storage stored = choose_storage(image, options->mask);
    memory->room = rp_layout_row_bytes(layout) * layout->height * (stored.has_blanks ? 2 : 1) +
                   (size_t)SPARE_RECORDS * RP_FITS_RECORD;
    memory->bytes = calloc(1, memory->room);
    if (!memory->bytes)
        return MEMORY_ALLOCATION;
    fitsfile *file;
    int status = 0;
    if (fits_create_memfile(&file, &memory->bytes, &memory->room, RP_FITS_RECORD, realloc, &status))
        return status;
    write_structure(file, layout, &stored, &status);
    write_meaning(file, layout, stored.bits, &status);
    write_tags(file, layout, &options->origin, shot, &status);
    write_planes(file, image, options->mask, &stored, &status);
    LONGLONG end = 0;
    fits_get_hduaddrll(file, NULL, NULL, &end, &(int){0});
    memory->size = end;
    return fits_close_file(file, &status);
}

int rp_fits_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error) {
    const rp_reader *input = options->origin.reader;
    bool is_from_fits = input && input->info.format->codec->write == rp_fits_write;
    rp_shot shot = is_from_fits ? (rp_shot){0} : rp_origin_shot(&options->origin);
    memory_file memory = {0};
    char text[FLEN_STATUS];
    rp_fits_enter();
    int problem = rp_fits_leave(build(&memory, image, options, is_from_fits ? NULL : &shot));
    fits_get_errstatus(problem, text);
    int status = problem ? rp_fail(error, RP_ERROR_IO, "%s: cannot write: %s", output->path, text)
                         : rp_write_all(output->descriptor, output->path, memory.bytes, memory.size, error);
    free(memory.bytes);
    return status;
}

#endif
