/* What a PNG's reader tells other decoders, and libpng's writer, which builds without ISA-L use. */
#ifndef RP_FORMATS_IMAGE_PNG_PNG_H
#define RP_FORMATS_IMAGE_PNG_PNG_H

#include "formats/image/codec.h"
#include "formats/image/png/decode.h"

/* Whether the reader's page is one of the common kinds, which `data` then describes. */
bool rp_png_is_usual(const rp_reader *reader, rp_png_data *data);
/* `end` is the offset after the page's last chunk. */
void rp_png_note_end(rp_reader *reader, int64_t end);

int rp_png_encode_with_libpng(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                              rp_error *error);

#endif
