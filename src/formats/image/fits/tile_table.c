#include "formats/image/fits/tile_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int fail_damaged(const char *what, rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "damaged FITS: the compressed image has impossible %s", what);
}

static int read_tiling(const rp_fits_header *header, rp_tile_table *table, rp_error *error) {
    table->rank = (int)rp_fits_integer(header, "ZNAXIS", 0);
    if (table->rank > RP_MOST_TILE_AXES)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "a compressed image of over %d axes cannot be read; unpack it with funpack",
                       RP_MOST_TILE_AXES);
    int64_t tiles = 1;
    double samples = 1;
    for (int i = 0; i < table->rank; i++) {
        table->sides[i] = rp_fits_integer(header, rp_fits_nth("ZNAXIS", i + 1).text, 1);
        int64_t side = rp_fits_integer(header, rp_fits_nth("ZTILE", i + 1).text, i ? 1 : table->sides[0]);
        if (side < 1)
            return fail_damaged("tiles (ZTILE)", error);
        table->tile[i] = MIN(side, table->sides[i]);
        tiles *= rp_divide_up(table->sides[i], table->tile[i]);
        samples *= (double)table->tile[i];
    }
    if (samples > RP_MAX_PIXELS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "a tile of over %d samples cannot be read; unpack the file with funpack",
                       RP_MAX_PIXELS);
    return tiles == rp_fits_integer(header, "NAXIS2", 0) ? RP_OK : fail_damaged("tiles (ZTILE)", error);
}

static int64_t parameter(const rp_fits_header *header, const char *name, int64_t otherwise) {
    enum { MOST_PARAMETERS = 9 };
    char text[RP_FITS_TEXT_SIZE];
    for (int i = 1; i <= MOST_PARAMETERS; i++)
        if (rp_fits_text(header, rp_fits_nth("ZNAME", i).text, text) && rp_choice_index(name, text) >= 0)
            return rp_fits_integer(header, rp_fits_nth("ZVAL", i).text, -1);
    return otherwise;
}

static int read_coding(const rp_fits_header *header, rp_tile_table *table, rp_error *error) {
    char text[RP_FITS_TEXT_SIZE];
    rp_fits_text(header, "ZCMPTYPE", text);
    int coding = rp_choice_index("RICE_ONE|RICE_1|GZIP_1|GZIP_2|NOCOMPRESS", text);
    if (coding < 0)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "FITS compressed by %s cannot be read; unpack it with funpack",
                       rp_choice_index("HCOMPRESS_1|PLIO_1", text) >= 0 ? text : "an unknown method");
    table->coding = coding ? coding - 1 : RP_TILE_RICE;
    int64_t width = parameter(header, "BYTEPIX", 4), block = parameter(header, "BLOCKSIZE", 32);
    if (table->coding == RP_TILE_RICE &&
        ((width != 1 && width != 2 && width != 4) || block < 1 || block > 1024))
        return fail_damaged("parameters (ZVAL)", error);
    table->rice_width = (int)width;
    table->rice_block = block;
    int dither = rp_fits_text(header, "ZQUANTIZ", text)
                     ? rp_choice_index("NONE|NO_DITHER|SUBTRACTIVE_DITHER_1|SUBTRACTIVE_DITHER_2", text)
                     : 1;
    table->dither_start = rp_fits_integer(header, "ZDITHER0", 1);
    if (dither < 0 || table->dither_start < 0 || table->dither_start > INT32_MAX)
        return fail_damaged("dithering (ZQUANTIZ)", error);
    table->dither = dither ? dither - 1 : RP_NO_DITHER;
    return RP_OK;
}

/* By a column's letter; 0 if there is no such type. P and Q are two numbers, which locate an array. */
static size_t bytes_of(char letter) {
    static const char letters[] = "LXBAIJEKDCPQM";
    static const uint8_t sizes[] = {1, 1, 1, 1, 2, 4, 4, 8, 8, 8, 8, 16, 16};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? sizes[found - letters] : 0;
}

/* Gives the column's size, or -1. */
static int64_t read_column(const rp_fits_header *header, int number, int64_t offset, rp_tile_table *table) {
    char form[RP_FITS_TEXT_SIZE], name[RP_FITS_TEXT_SIZE], *letter;
    rp_fits_text(header, rp_fits_nth("TFORM", number).text, form);
    rp_fits_text(header, rp_fits_nth("TTYPE", number).text, name);
    int64_t count = strtoll(form, &letter, 10);
    count = letter == form ? 1 : count;
    size_t bytes = bytes_of(*letter);
    if (!bytes || count < 0 || count > RP_LONGEST_TILE_ROW)
        return -1;
    int column =
        rp_choice_index("COMPRESSED_DATA|GZIP_COMPRESSED_DATA|UNCOMPRESSED_DATA|ZSCALE|ZZERO|ZBLANK", name);
    if (column >= 0) {
        bool is_array = column < RP_TILE_SCALE;
        if (count != 1 || !strchr(is_array ? "PQ" : "IJKED", *letter) || (is_array && !bytes_of(letter[1])))
            return -1;
        struct rp_tile_field *field = &table->fields[column];
        field->offset = offset;
        field->type = (rp_number_type){strchr("ED", *letter) ? 'f' : 'i', is_array ? bytes / 2 : bytes, true};
        field->item_bytes = is_array ? bytes_of(letter[1]) : 0;
    }
    return *letter == 'X' ? (count + 7) / 8 : count * (int64_t)bytes;
}

static int read_columns(const rp_fits_header *header, rp_tile_table *table, rp_error *error) {
    enum { MOST_COLUMNS = 32 };
    for (int i = 0; i < RP_TILE_COLUMNS; i++)
        table->fields[i].offset = -1;
    table->fields[RP_TILE_SCALE].otherwise = rp_fits_number(header, "ZSCALE", NAN);
    table->fields[RP_TILE_ZERO].otherwise = rp_fits_number(header, "ZZERO", 0);
    table->fields[RP_TILE_BLANK].otherwise = rp_fits_number(header, "ZBLANK", NAN);
    int64_t count = rp_fits_integer(header, "TFIELDS", 0), size = 0;
    for (int i = 1; i <= count && i <= MOST_COLUMNS && size >= 0; i++) {
        size = read_column(header, i, table->row_bytes, table);
        table->row_bytes += size;
    }
    if (size < 0 || table->row_bytes > RP_LONGEST_TILE_ROW || table->fields[RP_TILE_DATA].offset < 0 ||
        table->row_bytes != rp_fits_integer(header, "NAXIS1", 0))
        return fail_damaged("columns (TFORM)", error);
    return RP_OK;
}

int rp_read_tile_table(const rp_fits_header *header, const rp_fits_hdu *hdu, rp_tile_table *table,
                       rp_error *error) {
    *table = (rp_tile_table){.rows = hdu->data};
    RP_TRY(read_coding(header, table, error));
    RP_TRY(read_tiling(header, table, error));
    RP_TRY(read_columns(header, table, error));
    int64_t tiles = rp_fits_integer(header, "NAXIS2", 0), room = hdu->end - hdu->data;
    if (tiles > room / table->row_bytes)
        return fail_damaged("rows (NAXIS2)", error);
    int64_t heap = rp_fits_integer(header, "THEAP", tiles * table->row_bytes);
    if (heap < 0 || heap > room)
        return fail_damaged("data (THEAP)", error);
    table->heap = hdu->data + heap;
    table->heap_end = hdu->end;
    table->is_quantised =
        table->fields[RP_TILE_SCALE].offset >= 0 || !isnan(table->fields[RP_TILE_SCALE].otherwise);
    if (hdu->bits > 0 && (table->is_quantised || table->fields[RP_TILE_BLANK].offset >= 0))
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "compressed integers with a scale or blank for each tile cannot be read; unpack the "
                       "file with funpack");
    if (hdu->bits < 0 && !table->is_quantised && table->coding == RP_TILE_RICE)
        return fail_damaged("floats (no ZSCALE)", error);
    return RP_OK;
}
