/* Image files, in and out. Every call is safe on any thread, and every message starts with the path. */
#ifndef RP_FORMATS_IMAGE_FORMAT_H
#define RP_FORMATS_IMAGE_FORMAT_H

#include "formats/image/rows.h"
#include "formats/image/types.h"

/* By name or by extension (without the dot), in any letter case; NULL if there is none. */
const rp_format *rp_format_find(const char *name);
/* By the path's extension; NULL if there is none. */
const rp_format *rp_format_of_path(const char *path);
/* The same for a file to be read, which may have an extension that we do not write (.mjpeg, .fz). */
const rp_format *rp_format_of_input_path(const char *path);
/* The format whose signature starts the file, or NULL. */
const rp_format *rp_format_of_content(const uint8_t *start, size_t size);
/* A path's extension, without the dot; empty if there is none. */
const char *rp_extension_of(const char *path);
/* True also for image files that we know of but cannot read (.bmp), so that a source can name them
 * instead of passing them over. */
bool rp_is_image_path(const char *path);
bool rp_is_camera_raw_path(const char *path);

/* The extension, without the dot, for an image of this layout: PNM's is pgm or ppm. */
const char *rp_format_extension(const rp_format *format, const rp_layout *layout);
/* Refuses a layout (type, channels, size) that the format cannot hold, or a format that this build lacks,
 * and says what would work. The message has no path. */
int rp_format_check(const rp_format *format, const rp_layout *layout, rp_error *error);

/* Whether --compression means anything to the format. */
bool rp_format_compresses(const rp_format *format);
/* Refuses what a format that compresses cannot do. The message has no path. */
int rp_format_check_compression(const rp_format *format, rp_compression compression, rp_error *error);

/* Opens a file at its page 0 and reads the header. `camera` describes headerless files, and may be NULL.
 * A headerless file that the options do not describe gives RP_ERROR_INVALID; a damaged file RP_ERROR_DATA. */
int rp_reader_open(const char *path, const rp_camera_options *camera, rp_reader **reader, rp_error *error);
/* The file's frames, or those of the chosen part. A loss counts as one more, which fails. After the first
 * page has been read, this costs nothing if the file ends there. */
int64_t rp_reader_page_count(rp_reader *reader);
/* Refuses a file whose pages cannot be told apart. */
int rp_reader_parts(rp_reader *reader, rp_parts *parts, rp_error *error);
const char *rp_reader_part_name(const rp_reader *reader, int part); /* after rp_reader_parts */
/* From now on the pages are this part's; a seek must follow. NULL changes nothing. */
int rp_reader_choose_part(rp_reader *reader, const char *part, rp_error *error);
/* Before a seek: a band that is marked as alpha is kept if the frame would otherwise have fewer than these,
 * even if it is all black or all white. */
void rp_reader_expect_bands(rp_reader *reader, int bands);
/* Chooses and seeks. */
int rp_reader_go_to(rp_reader *reader, rp_page page, rp_error *error);
int rp_reader_seek(rp_reader *reader, int64_t page, rp_error *error);
const rp_file_info *rp_reader_info(const rp_reader *reader); /* of the current page */
/* The current page's. It cannot fail: a missing or damaged tag gives 0. */
rp_tags rp_reader_tags(rp_reader *reader);
/* Corrects those by what reading the page has shown, such as the black level of a sensor's covered rows. */
void rp_reader_correct_tags(rp_reader *reader, rp_tags *tags);
rp_shot rp_reader_shot(const rp_reader *reader); /* of the current page */
/* A hash of where the current page's pixels lie in the sky or on a map; 0 if it does not say. */
uint64_t rp_reader_position(const rp_reader *reader);
/* Decodes the current page, once, into an image of the info's size, channels and type, at any pitch. */
int rp_reader_read(rp_reader *reader, const rp_image *into, rp_error *error);
void rp_reader_close(rp_reader *reader); /* NULL is allowed */

/* Whether the format holds tags, so that it can be an origin, and writing it makes use of one. */
bool rp_format_carries_tags(const rp_format *format);

/* For an image whose format the user has not named. `input` may be NULL. */
const rp_format *rp_default_format(const rp_format *input, const rp_layout *layout);
/* With the defaults filled in. `options` may be NULL. */
rp_write_options rp_choose_write_options(const rp_write_options *options);

/* Writes the samples as they are (RP_U8, RP_U16 or RP_F32). The file appears whole or not at all. */
int rp_write_image(const char *path, const rp_format *format, const rp_image *image,
                   const rp_write_options *options, rp_error *error);

#endif
