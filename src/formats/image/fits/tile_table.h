/* The table that holds a tile-compressed FITS image, as its header describes it. */
#ifndef RP_FORMATS_IMAGE_FITS_TILE_TABLE_H
#define RP_FORMATS_IMAGE_FITS_TILE_TABLE_H

#include "formats/image/fits/hdus.h"
#include "formats/image/number_types.h"

enum { RP_MOST_TILE_AXES = 8, RP_LONGEST_TILE_ROW = 256 };

typedef enum rp_tile_coding {
    RP_TILE_RICE,
    RP_TILE_GZIP,
    RP_TILE_SHUFFLED_GZIP,
    RP_TILE_PLAIN
} rp_tile_coding;
typedef enum rp_dither { RP_NO_DITHER, RP_DITHER, RP_DITHER_BUT_ZERO } rp_dither;

/* A tile has its bytes in one of the first three. The others say how its integers stand for floats. */
typedef enum rp_tile_column {
    RP_TILE_DATA,
    RP_TILE_GZIP_DATA,
    RP_TILE_PLAIN_DATA,
    RP_TILE_SCALE,
    RP_TILE_ZERO,
    RP_TILE_BLANK,
    RP_TILE_COLUMNS,
} rp_tile_column;

typedef struct rp_tile_table {
    int rank;
    int64_t sides[RP_MOST_TILE_AXES], tile[RP_MOST_TILE_AXES];
    rp_tile_coding coding;
    int rice_width; /* in bytes */
    size_t rice_block;
    bool is_quantised;
    rp_dither dither;
    int64_t dither_start;

    int64_t rows, row_bytes; /* where the first starts, and the size of each */
    int64_t heap, heap_end;
    struct rp_tile_field {
        int64_t offset; /* within the row; -1 if there is no such column */
        rp_number_type type;
        size_t item_bytes; /* of an array in the heap, whose length and place are numbers of that type */
        double otherwise;  /* a number's value in the header, or NaN */
    } fields[RP_TILE_COLUMNS];
} rp_tile_table;

/* Afterwards the table has a row for each tile, and all its fields lie within their row. */
int rp_read_tile_table(const rp_fits_header *header, const rp_fits_hdu *hdu, rp_tile_table *table,
                       rp_error *error);

#endif
