#include "formats/image/foreign.h"

#include "core/text.h"

#include <string.h>

#define CONVERT "convert it to TIFF or PNG"

const rp_foreign_kind rp_camera_raw = {"camera raw", NULL};

#define KIND(name, remedy)                                                                                   \
    &(const rp_foreign_kind) {                                                                               \
        name, remedy                                                                                         \
    }

/* Only kinds that hold one picture have extensions here: a folder's other files are passed over. */
static const struct {
    const rp_foreign_kind *kind;
    const char *extensions;
    const char *signatures; /* ? stands for any byte */
} kinds[] = {
    {&rp_camera_raw, "dng|cr2|cr3|crw|nef|nrw|arw|sr2|srf|raf|orf|rw2|rwl|pef|srw|3fr|iiq|erf|kdc|mrw|x3f",
     "II*?\x10???CR|II*?????IIII|IIRO|IIRS|MMOR|IIU|FUJIFILM|????ftypcrx|??????HEAPCCDR|?MRM|FOVb"},
    {KIND("BMP", CONVERT), "bmp", "BM"},
    {KIND("GIF", CONVERT), "gif", "GIF8"},
    {KIND("OpenEXR", CONVERT), "exr", "v/1\x01"},
    {KIND("PAM", CONVERT), "pam", "P7\n"},
    {KIND("PFM", CONVERT), "pfm", "PF\n|Pf\n"},
    {KIND("WebP", CONVERT), "webp", "RIFF????WEBP"},
    {KIND("HEIF and AVIF", CONVERT), "heic|heif|avif", "????ftyphei|????ftypmif1|????ftypavi"},
    {KIND("JPEG 2000", CONVERT), "jp2|j2k", "????jP  |\xff\x4f\xff\x51"},
    {KIND("JPEG XL", CONVERT), "jxl", "????JXL |\xff\x0a"},
    {KIND("XISF", "save it as FITS"), "xisf", "XISF0100"},
    {KIND("SER video", "export its frames as FITS or TIFF"), NULL, "LUCAM-RECORDER"},
    {KIND("video", "give it as an input of its own, under its usual extension such as .mp4"), NULL,
     "????ftyp|RIFF????AVI |\x1a\x45\xdf\xa3|FLV\x01|0&\xb2u\x8e"},
    {KIND("Ogg", "copy its video with `ffmpeg -i FILE -c copy video.mkv`"), NULL, "OggS"},
    {KIND("ROS bag", "give it by its name, under its usual extension such as .mcap or .bag"), NULL,
     "\x89MCAP0|#ROSBAG V"},
    {KIND("rosbag2 metadata", "give the bag's folder"), NULL, "rosbag2_bagfile_information"},
    {KIND("gzip", "unpack it with gunzip"), NULL, "\x1f\x8b\x08"},
    {KIND(".npz and other ZIP", "unpack it, or save each array with numpy.save"), NULL, "PK\x03\x04"},
    {KIND("HDF5", "save its frames as .npy or TIFF"), NULL, "\x89HDF"},
    {KIND("Git LFS pointer", "fetch the image with git lfs pull"), NULL, "version https://git-lfs"},
};

static bool starts_with_any(const uint8_t *start, size_t size, const char *signatures) {
    for (const char *signature = signatures;; signature++) {
        size_t length = strcspn(signature, "|"), same = 0;
        while (same < length && same < size &&
               (signature[same] == '?' || start[same] == (uint8_t)signature[same]))
            same++;
        signature += length;
        if (same == length || !*signature)
            return same == length;
    }
}

const rp_foreign_kind *rp_foreign_kind_of_content(const uint8_t *start, size_t size) {
    for (int i = 0; i < RP_COUNT(kinds); i++)
        if (kinds[i].signatures && starts_with_any(start, size, kinds[i].signatures))
            return kinds[i].kind;
    return NULL;
}

const rp_foreign_kind *rp_foreign_kind_of_extension(const char *extension) {
    for (int i = 0; i < RP_COUNT(kinds); i++)
        if (kinds[i].extensions && rp_choice_index(kinds[i].extensions, extension) >= 0)
            return kinds[i].kind;
    return NULL;
}

int rp_refuse_foreign(const rp_foreign_kind *kind, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s files cannot be read; %s", kind->name, kind->remedy);
}
