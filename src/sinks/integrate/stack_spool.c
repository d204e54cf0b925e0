#include "sinks/integrate/stack_spool.h"

#include "core/file.h"
#include "core/grow.h"
#include "core/temporary.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 20, PAGE_BYTES = 4096 };

static int create_unnamed(rp_spool *spool, rp_error *error) {
    int status = rp_open_unnamed_file(spool->folder, &spool->descriptor, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "median and sigma keep their frames in a temporary file: ");
        rp_error_append(error, "%s", spool->hint);
    }
    return status;
}

int rp_spool_open(const char *folder, rp_spool **spool, rp_error *error) {
    rp_spool *opened = malloc(sizeof *opened);
    if (!opened)
        return rp_fail_memory(error);
    bool named = folder && *folder;
    *opened = (rp_spool){.folder = strdup(named ? folder : rp_temporary_folder()),
                         .hint = named ? "" : " (set TMPDIR)",
                         .descriptor = -1,
                         .widest = RP_U16};
    int status = opened->folder ? create_unnamed(opened, error) : rp_fail_memory(error);
    if (status != RP_OK) {
        rp_spool_close(opened);
        return status;
    }
    *spool = opened;
    return RP_OK;
}

void rp_spool_close(rp_spool *spool) {
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->frames);
    free(spool->folder);
    free(spool);
}

static bool holds_only_u16(const float *samples, size_t count) {
    const float no_fraction = 0x1p23f; /* adding it rounds to a whole number, in a way that vectorises */
    int misfits = 0;
    for (size_t i = 0; i < count; i++) {
        float v = samples[i];
        misfits |= (v < 0) | (v > UINT16_MAX) | (v + no_fraction - no_fraction != v);
    }
    return !misfits;
}

static rp_type narrowest_type(const rp_image *frame) {
    const rp_layout *layout = &frame->layout;
    for (int y = 0; layout->type == RP_F32 && y < layout->height; y++)
        if (!holds_only_u16(rp_image_row(frame, y), (size_t)layout->width * layout->channels))
            return RP_F32;
    return RP_U16;
}

static void pack_row(const rp_image *frame, int y, rp_type type, void *packed) {
    if (type == frame->layout.type) {
        memcpy(packed, rp_image_row(frame, y), rp_layout_row_bytes(&frame->layout));
        return;
    }
    const float *row = rp_image_row(frame, y);
    size_t count = (size_t)frame->layout.width * frame->layout.channels;
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)packed)[i] = (uint16_t)row[i];
}

static int write_frame(const rp_spool *spool, const rp_image *frame, const rp_layout *stored,
                       rp_error *error) {
    size_t row_bytes = rp_layout_row_bytes(stored), used = 0;
    char *rows = malloc(WRITE_BYTES + row_bytes);
    if (!rows)
        return rp_fail_memory(error);
    int status = RP_OK;
    for (int y = 0; y < stored->height && status == RP_OK; y++) {
        pack_row(frame, y, stored->type, rows + used);
        used += row_bytes;
        if (used >= WRITE_BYTES || y == stored->height - 1) {
            status = rp_write_all(spool->descriptor, spool->folder, rows, used, error);
            used = 0;
        }
    }
    free(rows);
    return status;
}

int rp_spool_add(rp_spool *spool, const rp_image *frame, rp_error *error) {
    rp_spooled_frame *grown = rp_grow(spool->frames, spool->count, &spool->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    spool->frames = grown;
    rp_layout stored = frame->layout;
    stored.type = narrowest_type(frame);
    size_t bytes = rp_layout_row_bytes(&stored) * stored.height;
    int status = write_frame(spool, frame, &stored, error);
    if (status != RP_OK) {
        lseek(spool->descriptor, spool->bytes, SEEK_SET);
        rp_error_append(error,
                        "%s. Median and sigma keep every frame there: %s for this one, after %s for %" PRId64
                        " other%s. Mean and sum need no disk",
                        spool->hint, rp_describe_bytes(bytes).text, rp_describe_bytes(spool->bytes).text,
                        spool->count, rp_plural(spool->count));
        return status;
    }
    spool->frames[spool->count++] = (rp_spooled_frame){spool->bytes, stored.type};
    spool->bytes += (int64_t)bytes;
    if (stored.type == RP_F32)
        spool->widest = RP_F32;
    return RP_OK;
}

int rp_spool_read(const rp_spool *spool, int64_t frame, size_t first, size_t count, void *samples) {
    const rp_spooled_frame *place = &spool->frames[frame];
    size_t size = count * RP_TYPE_SIZE(place->type);
    off_t start = place->offset + (off_t)(first * RP_TYPE_SIZE(place->type));
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spool->descriptor, (char *)samples + done, size - done, start + (off_t)done);
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return got == 0 ? EIO : errno;
    }
    if (size >= PAGE_BYTES)
        posix_fadvise(spool->descriptor, start + (off_t)size, (off_t)size, POSIX_FADV_WILLNEED);
    return 0;
}
