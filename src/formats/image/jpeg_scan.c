#include "formats/image/jpeg_scan.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h> /* needs stdio.h first */

/* The tables of the standard's annex K, which MJPEG leaves out: by number, and then DC and AC. */
static rp_jpeg_codes standard_codes[2][2];
static bool has_standard_codes;

static void copy_codes(const JHUFF_TBL *table, rp_jpeg_codes *codes) {
    memcpy(codes->counts, table->bits + 1, sizeof codes->counts);
    memcpy(codes->values, table->huffval, sizeof codes->values);
}

static void escape(j_common_ptr library) {
    longjmp(*(jmp_buf *)library->client_data, 1);
}

void rp_jpeg_set_up(struct jpeg_compress_struct *encoder, const rp_layout *layout, int quality) {
    enum { FULL_CHROMA_QUALITY = 90 };
    encoder->image_width = layout->width;
    encoder->image_height = layout->height;
    encoder->input_components = layout->channels;
    encoder->in_color_space = layout->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, quality, TRUE);
    if (quality >= FULL_CHROMA_QUALITY)
        encoder->comp_info[0].h_samp_factor = encoder->comp_info[0].v_samp_factor = 1;
}

static void describe_settings(const struct jpeg_compress_struct *encoder, rp_jpeg_scan *scan) {
    *scan = (rp_jpeg_scan){.width = (int)encoder->image_width,
                           .height = (int)encoder->image_height,
                           .component_count = encoder->num_components,
                           .is_ycbcr = encoder->jpeg_color_space == JCS_YCbCr};
    for (int i = 0; i < encoder->num_components; i++) {
        const jpeg_component_info *from = encoder->comp_info + i;
        rp_jpeg_component *to = scan->components + i;
        to->across = from->h_samp_factor;
        to->down = from->v_samp_factor;
        for (int k = 0; k < DCTSIZE2; k++)
            to->steps[k] = encoder->quant_tbl_ptrs[from->quant_tbl_no]->quantval[k];
        copy_codes(encoder->dc_huff_tbl_ptrs[from->dc_tbl_no], &to->codes[0]);
        copy_codes(encoder->ac_huff_tbl_ptrs[from->ac_tbl_no], &to->codes[1]);
    }
}

static bool try_settings(j_compress_ptr encoder, const rp_layout *layout, int quality, rp_jpeg_scan *scan) {
    if (setjmp(*(jmp_buf *)encoder->client_data))
        return false;
    jpeg_create_compress(encoder);
    rp_jpeg_set_up(encoder, layout, quality);
    describe_settings(encoder, scan);
    /* Libraries that derive from libjpeg-turbo may have other defaults. */
    return !encoder->optimize_coding && !encoder->scan_info && encoder->dct_method == JDCT_ISLOW;
}

bool rp_jpeg_scan_to_write(const rp_layout *layout, int quality, rp_jpeg_scan *scan) {
#ifndef LIBJPEG_TURBO_VERSION_NUMBER
    return false; /* other libraries reduce chroma differently */
#endif
    jmp_buf way_out;
    struct jpeg_error_mgr handlers;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&handlers), .client_data = &way_out};
    handlers.error_exit = escape;
    bool is_described = try_settings(&encoder, layout, quality, scan);
    jpeg_destroy_compress(&encoder);
    return is_described;
}

/* libjpeg shows them only in an encoder's defaults. */
static void find_standard_codes(void) {
    rp_jpeg_scan scan;
    has_standard_codes = rp_jpeg_scan_to_write(&(rp_layout){.channels = 3}, 1, &scan);
    for (int i = 0; has_standard_codes && i < 2; i++)
        memcpy(standard_codes[i], scan.components[i].codes, sizeof standard_codes[i]);
}

static bool find_codes(JHUFF_TBL *const *tables, int number, bool is_ac, rp_jpeg_codes *codes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (number < NUM_HUFF_TBLS && tables[number]) {
        copy_codes(tables[number], codes);
        return true;
    }
    pthread_once(&once, find_standard_codes);
    if (number > 1 || !has_standard_codes)
        return false;
    *codes = standard_codes[number][is_ac];
    return true;
}

static bool describe_component(const struct jpeg_decompress_struct *decoder, int index,
                               rp_jpeg_component *to) {
    const jpeg_component_info *from = decoder->comp_info + index;
    if (decoder->cur_comp_info[index] != from || from->quant_tbl_no >= NUM_QUANT_TBLS ||
        !decoder->quant_tbl_ptrs[from->quant_tbl_no])
        return false;
    to->across = from->h_samp_factor;
    to->down = from->v_samp_factor;
    for (int i = 0; i < DCTSIZE2; i++)
        to->steps[i] = decoder->quant_tbl_ptrs[from->quant_tbl_no]->quantval[i];
    return find_codes(decoder->dc_huff_tbl_ptrs, from->dc_tbl_no, false, &to->codes[0]) &&
           find_codes(decoder->ac_huff_tbl_ptrs, from->ac_tbl_no, true, &to->codes[1]);
}

bool rp_jpeg_describe_scan(const struct jpeg_decompress_struct *decoder, rp_jpeg_scan *scan) {
    /* Other libraries, and earlier versions, interpolate chroma differently. */
#if LIBJPEG_TURBO_VERSION_NUMBER < 2001000
    return false;
#endif
    int count = decoder->num_components;
    if (decoder->progressive_mode || decoder->arith_code || decoder->data_precision != 8 ||
        (count != 1 && count != 3) || decoder->comps_in_scan != count || decoder->Ss != 0 ||
        decoder->Se != 63)
        return false;
    scan->width = (int)decoder->image_width;
    scan->height = (int)decoder->image_height;
    scan->component_count = count;
    scan->is_ycbcr = decoder->jpeg_color_space == JCS_YCbCr;
    scan->restart_interval = (int)decoder->restart_interval;
    for (int i = 0; i < count; i++)
        if (!describe_component(decoder, i, &scan->components[i]))
            return false;
    return true;
}
