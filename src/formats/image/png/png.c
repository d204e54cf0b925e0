/* PNG through libpng's row calls, which apply no gamma, unlike its simplified API. In a build with ISA-L,
 * libpng reads only the headers, the uncommon kinds of file, and files with damaged chunks. */
#include "formats/image/png/png.h"

#include "formats/image/png/animation.h"
#include "formats/image/png/chunks.h"
#include "formats/image/png/decode.h"
#include "formats/image/png/encode.h"
#include "formats/image/png/frames.h"
#include "formats/image/png/tags.h"
#include "formats/image/tags/shot.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 256 * 1024 };

/* A file being read or written. libpng reports failure by a jump, so the outcome is kept here. */
typedef struct png_job {
    png_structp png;
    png_infop header;
    FILE *input;
    const rp_new_file *output;
    rp_compression compression;
    rp_text tags;        /* whole chunks, to be written */
    rp_bytes encoded;    /* whole IDAT chunks, if the device has made them */
    int64_t data_offset; /* of the first IDAT chunk */
    int64_t end;         /* of the image, once it is read */
    bool is_animated;
    bool has_warned;
    int status;
    rp_error *error;
} png_job;

static void on_error(png_structp png, const char *message) {
    png_job *job = png_get_error_ptr(png);
    if (job->output)
        job->status = rp_fail(job->error, RP_ERROR_IO, "%s: cannot write: %s", job->output->path, message);
    else
        job->status = rp_fail(job->error, RP_ERROR_DATA, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)message;
    ((png_job *)png_get_error_ptr(png))->has_warned = true;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
    png_job *job = png_get_io_ptr(png);
    if (fread_unlocked(bytes, 1, size, job->input) != size) {
        job->status = rp_fail_read(ferror(job->input) ? errno : 0, job->error);
        png_longjmp(png, 1);
    }
}

static int read_header(rp_reader *reader, png_job *job) {
    png_structp png = job->png;
    png_set_read_fn(png, job, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX,
                        PNG_UINT_31_MAX); /* our limits are lower, and have clearer messages */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* text and profiles stay packed */
    png_read_info(png, job->header); /* stops after the first IDAT chunk's length and name */
    job->data_offset = ftello(job->input) - RP_PNG_CHUNK_HEAD;
    RP_TRY(rp_reader_describe(reader, png_get_image_width(png, job->header),
                              png_get_image_height(png, job->header),
                              png_get_color_type(png, job->header) & PNG_COLOR_MASK_COLOR ? 3 : 1, RP_U16,
                              png_get_bit_depth(png, job->header), job->error));
    job->is_animated = rp_png_read_description(reader, job->data_offset);
    return RP_OK;
}

static void close_png(rp_reader *reader) {
    png_job *job = reader->state;
    png_destroy_read_struct(&job->png, &job->header, NULL);
}

static int open_png(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    png_job *job = reader->state;
    *job = (png_job){.input = reader->stream, .error = error};
    job->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, job, on_error, on_warning);
    job->header = png_create_info_struct(job->png);
    if (!job->header)
        return rp_fail_memory(error);
    if (setjmp(png_jmpbuf(job->png)))
        return job->status;
    return read_header(reader, job);
}

static int seek_frame(rp_reader *reader, rp_error *error) {
    close_png(reader);
    RP_TRY(rp_move_to_place(reader, error));
    return open_png(reader, NULL, error);
}

static void read_rows(png_job *job, const rp_image *into) {
    png_structp png = job->png;
    bool wide = png_get_bit_depth(png, job->header) == 16;
    if (png_get_color_type(png, job->header) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(png);
    else if (png_get_bit_depth(png, job->header) < 8)
        png_set_expand_gray_1_2_4_to_8(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, job->header);

    size_t samples = (size_t)into->layout.width * into->layout.channels, sample_bytes = wide ? 2 : 1;
    if (png_get_rowbytes(png, job->header) != samples * sample_bytes)
        png_error(png, "its rows do not match its header");
    for (int pass = 1; pass <= passes; pass++) {
        for (int y = 0; y < into->layout.height; y++) {
            void *row = rp_image_row(into, y);
            png_read_row(png, row, NULL);
            if (pass == passes)
                rp_unpack_in_place(wide ? rp_unpack_u16be : rp_unpack_u8, sample_bytes, row, samples);
        }
    }
    png_read_end(png, job->header); /* with NULL it would pass over critical chunks too */
    job->end = ftello(job->input);
}

bool rp_png_is_usual(const rp_reader *reader, rp_png_data *data) {
    const png_job *job = reader->state;
    *data = (rp_png_data){.descriptor = fileno(job->input),
                          .offset = job->data_offset,
                          .sample_bytes = png_get_bit_depth(job->png, job->header) / 8,
                          .channels = png_get_channels(job->png, job->header)};
    return !job->is_animated && data->sample_bytes != 0 &&
           png_get_color_type(job->png, job->header) != PNG_COLOR_TYPE_PALETTE &&
           png_get_interlace_type(job->png, job->header) == PNG_INTERLACE_NONE;
}

void rp_png_note_end(rp_reader *reader, int64_t end) {
    reader->is_single = reader->page == 0 && end == reader->file.st_size;
}

static rp_png_outcome read_if_usual(rp_reader *reader, const rp_image *into) {
#ifdef RP_HAVE_ISAL
    rp_png_data data;
    if (!rp_png_is_usual(reader, &data))
        return RP_PNG_IRREGULAR;
    int64_t file_bytes = reader->place.step ? reader->place.step : reader->file.st_size;
    data.noisy = rp_png_looks_noisy(&data, &into->layout, file_bytes);
    rp_png_outcome outcome = rp_png_decode(&data, into);
    ((png_job *)reader->state)->end = data.end;
    return outcome;
#else
    (void)reader, (void)into;
    return RP_PNG_IRREGULAR;
#endif
}

/* Inflates `size` bytes from the file, and discards the result. Gives zlib's status. */
static int inflate_chunk(FILE *input, size_t size, z_stream *stream) {
    uint8_t from[4096], to[16384];
    int status = Z_OK;
    while (status == Z_OK &&
           (stream->avail_in = fread(from, 1, size < sizeof from ? size : sizeof from, input))) {
        size -= stream->avail_in;
        for (stream->next_in = from; status == Z_OK && stream->avail_in;) {
            stream->next_out = to;
            stream->avail_out = sizeof to;
            status = inflate(stream, Z_NO_FLUSH);
        }
    }
    stream->next_in = stream->next_out = NULL;
    return status;
}

/* After the last row, libpng gives a mere warning both for harmless spare data and for damage such as a wrong
 * checksum. To tell them apart, the IDAT chunks from `offset` on are inflated again. */
static bool is_stream_corrupt(FILE *input, int64_t offset) {
    z_stream stream = {0};
    int status = inflateInit(&stream);
    uint8_t head[RP_PNG_CHUNK_HEAD];
    while (status == Z_OK && fseeko(input, offset, SEEK_SET) == 0 &&
           fread(head, sizeof head, 1, input) == 1 && memcmp(head + 4, "IDAT", 4) == 0) {
        status = inflate_chunk(input, png_get_uint_32(head), &stream);
        offset += RP_PNG_CHUNK_HEAD + (int64_t)png_get_uint_32(head) + RP_PNG_CHUNK_TAIL;
    }
    inflateEnd(&stream);
    return status != Z_OK && status != Z_STREAM_END;
}

static int fail_corrupt(rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "damaged PNG: its image data is corrupt; copy or record it again");
}

static int decode(rp_reader *reader, const rp_image *into, rp_error *error) {
    png_job *job = reader->state;
    job->error = error;
    rp_png_outcome outcome = read_if_usual(reader, into);
    if (outcome != RP_PNG_IRREGULAR)
        return outcome == RP_PNG_DECODED ? RP_OK : fail_corrupt(error);
    job->has_warned = false;
    if (setjmp(png_jmpbuf(job->png)))
        return job->status;
    read_rows(job, into);
    return job->has_warned && is_stream_corrupt(job->input, job->data_offset) ? fail_corrupt(error) : RP_OK;
}

static int read_png(rp_reader *reader, const rp_image *into, rp_error *error) {
    const png_job *job = reader->state;
    if (job->is_animated)
        return rp_png_read_animated(reader, into, error);
    RP_TRY(decode(reader, into, error));
    rp_png_note_end(reader, job->end);
    return RP_OK;
}

static int check_png(const rp_layout *layout, rp_error *error) {
    return rp_check_mono_or_rgb("PNG", RP_U16, layout, error);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
    png_job *job = png_get_io_ptr(png);
    job->status = rp_write_all(job->output->descriptor, job->output->path, bytes, size, job->error);
    if (job->status != RP_OK)
        png_longjmp(png, 1);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static void set_compression(png_structp png, rp_compression compression) {
    if (compression == RP_COMPRESSION_NONE) {
        png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_NONE);
        png_set_compression_level(png, Z_NO_COMPRESSION);
    } else if (compression == RP_COMPRESSION_BEST) {
        png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_ALL_FILTERS);
    } else {
        /* Sensor noise leaves few repeats to find, so searching for them, or for each row's best filter,
         * costs several times the time and gains little. */
        png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_SUB);
        png_set_compression_level(png, Z_BEST_SPEED);
        png_set_compression_strategy(png, Z_RLE);
    }
}

static void write_rows(png_job *job, const rp_image *image, uint8_t *swapped) {
    png_structp png = job->png;
    const rp_layout *layout = &image->layout;
    png_set_write_fn(png, job, write_bytes, flush_nothing);
    png_set_IHDR(png, job->header, layout->width, layout->height, 8 * RP_TYPE_SIZE(layout->type),
                 layout->channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    set_compression(png, job->compression);
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    png_write_info(png, job->header);
    if (job->tags.length)
        write_bytes(png, (png_bytep)job->tags.data, job->tags.length);
    if (job->encoded.size) {
        write_bytes(png, (png_bytep)job->encoded.at, job->encoded.size);
        write_bytes(png, (png_bytep)RP_PNG_LAST_CHUNK, sizeof RP_PNG_LAST_CHUNK - 1);
        return;
    }
    for (int y = 0; y < layout->height; y++) {
        const uint8_t *row = rp_image_row(image, y);
        if (layout->type == RP_U16)
            rp_unpack_u16be(row, swapped, (size_t)layout->width * layout->channels);
        png_write_row(png, layout->type == RP_U16 ? swapped : row);
    }
    png_write_end(png, NULL);
}

/* A function of its own, as longjmp would leave the caller's local variables undefined. */
static void try_writing(png_job *job, const rp_image *image, uint8_t *swapped) {
    if (!setjmp(png_jmpbuf(job->png)))
        write_rows(job, image, swapped);
}

int rp_png_encode_with_libpng(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                              rp_error *error) {
    png_job job = {
        .output = file, .compression = options->compression, .encoded = options->encoded, .error = error};
    job.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning);
    job.header = png_create_info_struct(job.png);
    uint8_t *swapped = malloc(rp_layout_row_bytes(&image->layout));
    rp_png_make_tags(&image->layout, &options->origin, &job.tags);
    if (job.header && swapped && !job.tags.failed)
        try_writing(&job, image, swapped);
    else
        job.status = rp_fail_write_memory(file, error);
    free(swapped);
    free(job.tags.data);
    png_destroy_write_struct(&job.png, &job.header);
    return job.status;
}

static int write_png(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                     rp_error *error) {
#ifdef RP_HAVE_ISAL
    if (!options->encoded.size)
        return rp_png_encode(file, image, options, error);
#endif
    return rp_png_encode_with_libpng(file, image, options, error);
}

static const rp_codec codec = {
    .state_size = sizeof(png_job),
    .open = open_png,
    .read = read_png,
    .read_tags = rp_read_exif_tags,
    .read_shot = rp_read_exif_shot,
    .read_exif = rp_png_read_exif,
    .carries_tags = true,
    .close = close_png,
    .list = rp_png_list_frames,
    .seek = seek_frame,
    .check = check_png,
    .write = write_png,
};

const rp_format rp_format_png = {"png", "png", true, &codec};
