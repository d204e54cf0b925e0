/* Makes the tables by which the device reads JPEG's Huffman codes. */
#ifndef RP_CODECS_JPEG_TABLES_H
#define RP_CODECS_JPEG_TABLES_H

#include "formats/image/jpeg_scan.h"
#include "kernels/codecs/jpeg/decode_huffman.h"

/* False for codes that libjpeg refuses. */
bool rp_jpeg_make_table(const rp_jpeg_codes *codes, bool is_ac, rp_jpeg_table *table);

#endif
