#include "capture/files/arrays.h"

#include "formats/image/format.h"
#include "formats/image/npy.h"

static bool is_array(const rp_file *file) {
    return rp_format_of_path(file->path) == &rp_format_npy;
}

void rp_drop_stray_arrays(const char *folder, rp_file_list *images, const rp_log *log) {
    size_t arrays = 0;
    const char *picture = NULL;
    for (size_t i = 0; i < images->count; i++) {
        if (!is_array(&images->at[i]))
            continue;
        arrays++;
        if (!picture && !rp_npy_is_table(images->at[i].path))
            picture = images->at[i].path;
    }
    if (!arrays || (picture && arrays == images->count))
        return;
    if (picture)
        rp_log_write(
            log, RP_NOTE,
            "%s holds other images, so its .npy files are passed over; a pattern such as '*.npy' reads them",
            folder);
    size_t kept = 0;
    for (size_t i = 0; i < images->count; i++)
        if (!is_array(&images->at[i]))
            images->at[kept++] = images->at[i];
    images->count = kept;
}
