#include "formats/calibration/own_lens.h"

#include "core/hash.h"

uint64_t rp_hash_own_lens(const rp_own_lens *own) {
    const rp_lens *lens = &own->lens;
    uint64_t hash = rp_hash(RP_HASH_START, &lens->model, sizeof lens->model);
    hash = rp_hash(hash, lens->matrix, sizeof lens->matrix);
    hash = rp_hash(hash, lens->distortion, sizeof lens->distortion);
    hash = rp_hash(hash, lens->rotation, sizeof lens->rotation);
    hash = rp_hash(hash, own->centre, sizeof own->centre);
    return rp_hash(hash, lens->new_matrix, sizeof lens->new_matrix);
}

int rp_take_own_lens(const rp_lens_request *request, rp_lens *lens, rp_error *error) {
    const rp_own_lens *own = request->own;
    const rp_placement *place = &request->placement;
    if (!own)
        return rp_fail(error, RP_ERROR_INVALID, "the input carries no lens for it; give a calibration FILE%s",
                       request->rectify ? "" : ", or both K= and D=");
    if (*own->problem)
        return rp_fail(error, RP_ERROR_INVALID, "%s cannot be used: %s; or give a calibration FILE",
                       own->origin, own->problem);
    if (request->entry || request->model || request->frames == RP_FRAMES_OF_INPUT)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "entry=, model= and frames= describe a calibration FILE; give one, or leave them out to use %s",
            own->origin);
    if (place->is_warped)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s is followed only through crop, bin, resize, flip and rotate; put this stage before the "
            "others that move pixels",
            own->origin);
    *lens = own->lens;
    int width = place->is_moved ? place->camera_width : request->width;
    int height = place->is_moved ? place->camera_height : request->height;
    if (width != lens->width || height != lens->height)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is for %dx%d, but the frames are %dx%d; give a calibration FILE", own->origin,
                       lens->width, lens->height, width, height);
    if (request->rectify && !own->is_rectifiable)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s has no valid rectification (R and P); use undistort, or give a calibration FILE",
                       own->origin);
    return RP_OK;
}
