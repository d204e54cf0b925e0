/* LZW and deflated TIFF through the device's kernels, beside libtiff. */
#include "image_files.h"

#define PATH "file.tif"

#ifdef RP_HAVE_TIFF
#include "../../unit/tiff_judge.h"
#include "../../unit/tiff_writer.h"
#include "formats/image/codec.h"
#include "formats/image/tiff/state.h"
#include "kernels/codecs/tiff/inflate.h"
#include "kernels/codecs/tiff/lzw.h"

void make_seeds(void) {
    static const tiff_recipe recipes[] = {
        {COMPRESSION_LZW, 30, 9, 1, 16, .rows = 2, .has_predictor = true, .content = SMOOTH},
        {COMPRESSION_LZW, 21, 18, 3, 8, .rows = 16, .tile_width = 16, .has_predictor = true,
         .content = SMOOTH},
        {COMPRESSION_LZW, 50, 7, 2, 16, .rows = 4, .is_big_endian = true, .is_planar = true, .content = FLAT},
        {COMPRESSION_LZW, 40, 20, 1, 8, .rows = 20, .is_inverted = true, .content = NOISY},
        {COMPRESSION_LZW, 125, 64, 1, 16, .rows = 64, .content = NOISY}, /* in several pieces */
        {COMPRESSION_ADOBE_DEFLATE, 30, 9, 1, 16, .rows = 2, .has_predictor = true, .content = SMOOTH},
        {COMPRESSION_ADOBE_DEFLATE, 21, 18, 3, 8, .rows = 16, .tile_width = 16, .content = SMOOTH},
    };
    for (int i = 0; i < RP_COUNT(recipes); i++) {
        write_tiff(PATH, &recipes[i]);
        rp_text file = read_whole(PATH);
        add_seed(file.data, file.length);
        free(file.data);
    }
}

static tiff_outcome judge(rp_reader *reader) {
    static codec_function *const lzw[] = {RP_LZW_KERNELS(CODEC_FUNCTION)};
    static codec_function *const deflate[] = {RP_TIFF_INFLATE_KERNELS(CODEC_FUNCTION)};
    return ((const rp_tiff_reader *)reader->state)->page.compression == COMPRESSION_LZW
               ? judge_tiff(reader, rp_pack_lzw_tiff, lzw)
               : judge_tiff(reader, rp_pack_deflated_tiff, deflate);
}

bool try_input(const char *bytes, size_t size) {
    if (*bytes != 'I' && *bytes != 'M')
        return false;
    write_input(PATH, bytes, size);
    rp_error error;
    rp_reader *reader;
    if (!is_accepted(rp_reader_open(PATH, NULL, &reader, &error), &error, PATH))
        return false;
    const rp_file_info *info = rp_reader_info(reader);
    tiff_outcome outcome =
        info->format == &rp_format_tiff && is_small(&info->layout) ? judge(reader) : DECLINED;
    rp_reader_close(reader);
    require(outcome != WRONG, "the device is sure of samples that libtiff does not give");
    return outcome == EQUAL;
}

#else

void make_seeds(void) {
}

bool try_input(const char *bytes, size_t size) {
    (void)bytes, (void)size;
    return false;
}

#endif
