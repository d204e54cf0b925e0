/* 8-bit JPEG through libjpeg-turbo. */
#include "formats/image/jpeg.h"

#include "formats/image/codec.h"
#include "formats/image/jpeg_frames.h"
#include "formats/image/jpeg_tags.h"
#include "formats/image/tags/shot.h"

#include <errno.h>
#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <jerror.h> /* needs jpeglib.h first */

enum { OUTPUT_BYTES = 128 * 1024 };

/* libjpeg reports failure by a jump, so the outcome is kept here. Its `client_data` points to this. */
typedef struct jpeg_job {
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    FILE *input; /* NULL for a camera's frame */
    const rp_new_file *output;
    bool is_short;
    int status;
    rp_error *error;
} jpeg_job;

typedef struct jpeg_reader {
    jpeg_job job;
    struct jpeg_decompress_struct decoder;
} jpeg_reader;

typedef struct jpeg_writer {
    jpeg_job job; /* first, so that `client_data` also leads to the writer */
    struct jpeg_compress_struct encoder;
    struct jpeg_destination_mgr destination;
    rp_jpeg_tags tags;
    JOCTET buffer[OUTPUT_BYTES];
} jpeg_writer;

static int refuse_precision(int bits, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%d-bit JPEG cannot be read, only 8-bit; convert it to 16-bit TIFF or PNG", bits);
}

static int explain(j_common_ptr library, const jpeg_job *job) {
    char message[JMSG_LENGTH_MAX];
    library->err->format_message(library, message);
    if (job->output)
        return rp_fail(job->error, RP_ERROR_IO, "%s: cannot write: %s", job->output->path, message);
    switch (library->err->msg_code) {
    case JWRN_JPEG_EOF:
        return rp_fail_read(ferror(job->input) ? errno : 0, job->error);
    case JERR_OUT_OF_MEMORY:
        return rp_fail_memory(job->error);
    case JERR_BAD_PRECISION:
        return refuse_precision(library->err->msg_parm.i[0], job->error);
    case JERR_SOF_UNSUPPORTED:
        return rp_refuse_foreign(
            &(rp_foreign_kind){"lossless and hierarchical JPEG", "convert it to TIFF or PNG"}, job->error);
    default:
        return rp_fail(job->error, RP_ERROR_DATA, "damaged JPEG: %s", message);
    }
}

static void on_error(j_common_ptr library) {
    jpeg_job *job = library->client_data;
    job->status = explain(library, job);
    longjmp(job->escape, 1);
}

/* For missing or garbled data libjpeg only warns, and fills in grey. These few leave the pixels intact. */
static void on_message(j_common_ptr library, int level) {
    int code = library->err->msg_code;
    jpeg_job *job = library->client_data;
    if (code == JWRN_JPEG_EOF && !job->input) {
        job->is_short = true; /* if more than the end marker is missing, another warning follows */
        return;
    }
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(library);
}

static void attach(jpeg_job *job, j_common_ptr library, rp_error *error) {
    library->client_data = job;
    library->err = jpeg_std_error(&job->handlers);
    job->handlers.error_exit = on_error;
    job->handlers.emit_message = on_message;
    job->error = error;
}

static int read_header(rp_reader *reader, j_decompress_ptr decoder, rp_error *error) {
    jpeg_create_decompress(decoder);
    jpeg_stdio_src(decoder, reader->stream);
    jpeg_read_header(decoder, TRUE);
    if (decoder->data_precision != 8) /* libjpeg-turbo 3 accepts the header */
        return refuse_precision(decoder->data_precision, error);
    if (decoder->out_color_space != JCS_GRAYSCALE && decoder->out_color_space != JCS_RGB)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s JPEG cannot be read; convert it to RGB or grey",
                       decoder->out_color_space == JCS_CMYK ? "CMYK" : "multi-band");
    return rp_reader_describe(reader, decoder->image_width, decoder->image_height, decoder->num_components,
                              RP_U16, 8, error);
}

static int open_frame(rp_reader *reader, rp_error *error) {
    jpeg_reader *jpeg = reader->state;
    jpeg->job.input = reader->stream;
    attach(&jpeg->job, (j_common_ptr)&jpeg->decoder, error);
    if (setjmp(jpeg->job.escape))
        return jpeg->job.status;
    return read_header(reader, &jpeg->decoder, error);
}

static int seek_frame(rp_reader *reader, rp_error *error) {
    jpeg_reader *jpeg = reader->state;
    jpeg_destroy_decompress(&jpeg->decoder);
    *jpeg = (jpeg_reader){0};
    RP_TRY(rp_move_to_place(reader, error));
    return open_frame(reader, error);
}

static int open_jpeg(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    if (ungetc(getc_unlocked(reader->stream), reader->stream) == 0xff)
        return open_frame(reader, error);
    reader->place.offset = rp_jpeg_find_first(reader);
    return reader->place.offset < 0 ? rp_fail(error, RP_ERROR_DATA, "the stream holds no JPEG frame")
                                    : seek_frame(reader, error);
}

static void read_rows(j_decompress_ptr decoder, const rp_image *into) {
    jpeg_start_decompress(decoder);
    for (int y = 0; y < into->layout.height; y++) {
        void *row = rp_image_row(into, y);
        jpeg_read_scanlines(decoder, &(JSAMPROW){row}, 1);
        rp_unpack_in_place(rp_unpack_u8, 1, row, (size_t)into->layout.width * into->layout.channels);
    }
    jpeg_finish_decompress(decoder);
}

/* libjpeg reads ahead. */
static int64_t offset_reached(const rp_reader *reader) {
    const jpeg_reader *jpeg = reader->state;
    return ftello(reader->stream) - (int64_t)jpeg->decoder.src->bytes_in_buffer;
}

static int read_jpeg(rp_reader *reader, const rp_image *into, rp_error *error) {
    jpeg_reader *jpeg = reader->state;
    jpeg->job.error = error;
    if (!setjmp(jpeg->job.escape))
        read_rows(&jpeg->decoder, into);
    reader->is_single =
        jpeg->job.status == RP_OK && reader->page == 0 && offset_reached(reader) == reader->file.st_size;
    return jpeg->job.status;
}

static int read_frame(j_decompress_ptr decoder, const uint8_t *bytes, size_t size, const rp_image *into,
                      rp_error *error) {
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, bytes, size);
    jpeg_read_header(decoder, TRUE);
    if (decoder->image_width != (JDIMENSION)into->layout.width ||
        decoder->image_height != (JDIMENSION)into->layout.height)
        return rp_fail(error, RP_ERROR_DATA, "a JPEG of %ux%u came in place of %dx%d", decoder->image_width,
                       decoder->image_height, into->layout.width, into->layout.height);
    decoder->out_color_space = JCS_RGB;
    read_rows(decoder, into);
    return RP_OK;
}

/* A function of its own, as longjmp would leave the caller's local variables undefined. */
static void try_frame(jpeg_reader *jpeg, const uint8_t *bytes, size_t size, const rp_image *into) {
    if (!setjmp(jpeg->job.escape))
        jpeg->job.status = read_frame(&jpeg->decoder, bytes, size, into, jpeg->job.error);
}

int rp_decode_mjpeg(const uint8_t *bytes, size_t size, const rp_image *into, rp_error *error) {
    jpeg_reader jpeg = {0};
    attach(&jpeg.job, (j_common_ptr)&jpeg.decoder, error);
    try_frame(&jpeg, bytes, size, into);
    jpeg_destroy_decompress(&jpeg.decoder);
    return jpeg.job.status;
}

bool rp_jpeg_scan_of_page(const rp_reader *reader, rp_jpeg_scan *scan) {
    const jpeg_reader *jpeg = reader->state;
    if (!reader->unread)
        return false;
    scan->offset = offset_reached(reader);
    return rp_jpeg_describe_scan(&jpeg->decoder, scan);
}

static void try_header(jpeg_reader *jpeg, const uint8_t *bytes, size_t size) {
    if (setjmp(jpeg->job.escape))
        return;
    jpeg_create_decompress(&jpeg->decoder);
    jpeg_mem_src(&jpeg->decoder, bytes, size);
    jpeg_read_header(&jpeg->decoder, TRUE);
}

bool rp_jpeg_scan_of_frame(const uint8_t *bytes, size_t size, rp_jpeg_scan *scan) {
    jpeg_reader jpeg = {0};
    rp_error ignored;
    attach(&jpeg.job, (j_common_ptr)&jpeg.decoder, &ignored);
    try_header(&jpeg, bytes, size);
    bool is_found =
        jpeg.job.status == RP_OK && !jpeg.job.is_short && rp_jpeg_describe_scan(&jpeg.decoder, scan);
    if (is_found)
        scan->offset = (int64_t)(size - jpeg.decoder.src->bytes_in_buffer);
    jpeg_destroy_decompress(&jpeg.decoder);
    return is_found;
}

static void note_short_data(j_common_ptr library, int level) {
    jpeg_job *job = library->client_data;
    int code = library->err->msg_code;
    job->is_short |= level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER);
}

static void try_coefficients(jpeg_reader *jpeg, const uint8_t *tables, size_t tables_size,
                             const uint8_t *bytes, size_t size) {
    if (setjmp(jpeg->job.escape))
        return;
    jpeg_create_decompress(&jpeg->decoder);
    if (tables) {
        jpeg_mem_src(&jpeg->decoder, tables, tables_size);
        jpeg_read_header(&jpeg->decoder, FALSE);
    }
    jpeg_mem_src(&jpeg->decoder, bytes, size);
    jpeg_read_header(&jpeg->decoder, TRUE);
    jpeg_read_coefficients(&jpeg->decoder);
}

bool rp_jpeg_is_short(const uint8_t *tables, size_t tables_size, const uint8_t *bytes, size_t size) {
    jpeg_reader jpeg = {0};
    rp_error ignored;
    attach(&jpeg.job, (j_common_ptr)&jpeg.decoder, &ignored);
    jpeg.job.handlers.emit_message = note_short_data;
    try_coefficients(&jpeg, tables, tables_size, bytes, size);
    jpeg_destroy_decompress(&jpeg.decoder);
    return jpeg.job.is_short;
}

static void close_jpeg(rp_reader *reader) {
    jpeg_reader *jpeg = reader->state;
    jpeg_destroy_decompress(&jpeg->decoder);
}

static int check_jpeg(const rp_layout *layout, rp_error *error) {
    if (layout->width > JPEG_MAX_DIMENSION || layout->height > JPEG_MAX_DIMENSION)
        return rp_fail(error, RP_ERROR_INVALID, "JPEG holds %ld pixels a side, not %dx%d; use --format png",
                       JPEG_MAX_DIMENSION, layout->width, layout->height);
    return rp_check_mono_or_rgb("JPEG", RP_U8, layout, error);
}

static void start_buffer(j_compress_ptr encoder) {
    jpeg_writer *writer = encoder->client_data;
    writer->destination.next_output_byte = writer->buffer;
    writer->destination.free_in_buffer = OUTPUT_BYTES;
}

static void write_bytes(jpeg_job *job, const void *bytes, size_t size) {
    job->status = rp_write_all(job->output->descriptor, job->output->path, bytes, size, job->error);
    if (job->status != RP_OK)
        longjmp(job->escape, 1);
}

static void write_buffer(j_compress_ptr encoder, size_t size) {
    jpeg_writer *writer = encoder->client_data;
    write_bytes(&writer->job, writer->buffer, size);
}

static boolean write_full_buffer(j_compress_ptr encoder) {
    write_buffer(encoder, OUTPUT_BYTES);
    start_buffer(encoder);
    return TRUE;
}

static void write_last_buffer(j_compress_ptr encoder) {
    write_buffer(encoder, OUTPUT_BYTES - encoder->dest->free_in_buffer);
}

static void write_tags(j_compress_ptr encoder, const rp_jpeg_tags *tags) {
    if (tags->exif.length)
        jpeg_write_marker(encoder, JPEG_APP0 + 1, (const JOCTET *)tags->exif.data, tags->exif.length);
    if (tags->xmp.length)
        jpeg_write_marker(encoder, JPEG_APP0 + 1, (const JOCTET *)tags->xmp.data, tags->xmp.length);
    if (tags->profile.length)
        jpeg_write_icc_profile(encoder, (const JOCTET *)tags->profile.data, tags->profile.length);
}

static void write_scan(jpeg_writer *writer, rp_bytes scan) {
    jpeg_write_scanlines(&writer->encoder, NULL, 0); /* the first call writes the tables and the headers */
    write_last_buffer(&writer->encoder);
    write_bytes(&writer->job, scan.at, scan.size);
    write_bytes(&writer->job, (const JOCTET[]){0xff, JPEG_EOI}, 2);
}

static void write_rows(jpeg_writer *writer, const rp_image *image, const rp_write_options *options) {
    j_compress_ptr encoder = &writer->encoder;
    jpeg_create_compress(encoder);
    writer->destination = (struct jpeg_destination_mgr){.init_destination = start_buffer,
                                                        .empty_output_buffer = write_full_buffer,
                                                        .term_destination = write_last_buffer};
    encoder->dest = &writer->destination;
    rp_jpeg_set_up(encoder, &image->layout, options->quality);
    jpeg_start_compress(encoder, TRUE);
    write_tags(encoder, &writer->tags);
    if (options->encoded.size) {
        write_scan(writer, options->encoded);
        return;
    }
    for (int y = 0; y < image->layout.height; y++)
        jpeg_write_scanlines(encoder, &(JSAMPROW){rp_image_row(image, y)}, 1);
    jpeg_finish_compress(encoder);
}

static int write_jpeg(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                      rp_error *error) {
    jpeg_writer *const writer = calloc(1, sizeof *writer);
    if (!writer)
        return rp_fail_write_memory(file, error);
    writer->job.output = file;
    attach(&writer->job, (j_common_ptr)&writer->encoder, error);
    if (!rp_jpeg_make_tags(&image->layout, &options->origin, &writer->tags))
        writer->job.status = rp_fail_write_memory(file, error);
    else if (!setjmp(writer->job.escape))
        write_rows(writer, image, options);
    int status = writer->job.status;
    jpeg_destroy_compress(&writer->encoder);
    rp_jpeg_tags_free(&writer->tags);
    free(writer);
    return status;
}

static const rp_codec codec = {
    .state_size = sizeof(jpeg_reader),
    .open = open_jpeg,
    .read = read_jpeg,
    .read_tags = rp_read_exif_tags,
    .read_shot = rp_read_exif_shot,
    .read_exif = rp_jpeg_read_exif,
    .carries_tags = true,
    .close = close_jpeg,
    .list = rp_jpeg_list_frames,
    .seek = seek_frame,
    .check = check_jpeg,
    .write = write_jpeg,
};

const rp_format rp_format_jpeg = {"jpg", "jpg|jpeg|jpe|jfif", false, &codec};
