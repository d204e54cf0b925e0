#include "formats/calibration/lens_frames.h"

#include <math.h>

/* A principal point's distances from the frame's centre, as shares of the frame's sides. */
static const double USUAL_OFFSET = 0.15; /* real lenses stay well within this */
static const double CLEAR_LEAD = 0.05;   /* by which one reading must be nearer than the other */

static bool is_size_of_camera(const rp_lens *lens, const rp_lens_request *request) {
    const rp_placement *place = &request->placement;
    return place->is_moved && request->frames != RP_FRAMES_OF_INPUT && lens->width == place->camera_width &&
           lens->height == place->camera_height;
}

static bool is_size_of_input(const rp_lens *lens, const rp_lens_request *request) {
    return (!request->placement.is_moved || request->frames != RP_FRAMES_OF_CAMERA) &&
           lens->width == request->width && lens->height == request->height;
}

int rp_check_lens_size(const rp_lens *lens, const rp_lens_request *request, rp_error *error) {
    const rp_placement *place = &request->placement;
    if (is_size_of_camera(lens, request) || is_size_of_input(lens, request))
        return RP_OK;
    rp_error_set(error, "the calibration is for %dx%d, but the frames are %dx%d", lens->width, lens->height,
                 request->width, request->height);
    if (place->is_moved)
        rp_error_append(error, " here and %dx%d from the camera", place->camera_width, place->camera_height);
    rp_error_append(error, "; calibrate at that size%s",
                    place->is_warped ? ", or put this stage before those that warp or merge"
                    : place->is_moved && request->frames ? ", or check frames="
                                                         : "");
    return RP_ERROR_INVALID;
}

/* Half a pixel is let off, as the centre is reckoned in two ways. */
static double offset_along(double position, int side) {
    double offset = position - (side - 1) / 2.0;
    return copysign(fmax(fabs(offset) - 0.5, 0), offset) / side;
}

static double offset_in(double x, double y, int width, int height) {
    return fmax(fabs(offset_along(x, width)), fabs(offset_along(y, height)));
}

/* A calibration at another resolution has its principal point off along both axes, in one direction. */
static int check_unmoved(double x, double y, const rp_lens_request *request, rp_error *error) {
    double across = offset_along(x, request->width), down = offset_along(y, request->height);
    if (across * down <= 0 || fmin(fabs(across), fabs(down)) <= USUAL_OFFSET)
        return RP_OK;
    return rp_fail(
        error, RP_ERROR_INVALID,
        "no size is stated, and the principal point (%.1f, %.1f) suits frames of about %.0fx%.0f, not "
        "%dx%d; calibrate at that size, or add frames=input if it is right",
        x, y, 2 * x + 1, 2 * y + 1, request->width, request->height);
}

static int choose_by_principal_point(double x, double y, const rp_lens_request *request, bool *is_carried,
                                     rp_error *error) {
    const rp_placement *place = &request->placement;
    const double *to_x = place->to_camera[0], *to_y = place->to_camera[1];
    int width = place->camera_width, height = place->camera_height;
    /* Calibrated on the input, it would lie at the centre of that, or where the camera's centre went. */
    double of_camera = offset_in(x, y, width, height),
           plain = offset_in(x, y, request->width, request->height);
    double of_input = fmin(plain, offset_in(to_x[0] * x + to_x[1] * y + to_x[2],
                                            to_y[0] * x + to_y[1] * y + to_y[2], width, height));
    /* After a crop at the origin the readings agree. Flips and turns that keep the size leave no trace in
     * the principal point; there, as with a stated size, the camera's frames come first. */
    bool is_in_place = to_x[0] == 1 && to_y[1] == 1 && to_x[2] == 0 && to_y[2] == 0;
    bool is_whole = request->width == width && request->height == height && fabs(to_x[0] + to_x[1]) == 1 &&
                    fabs(to_y[0] + to_y[1]) == 1;
    *is_carried = is_whole || of_camera < (is_in_place ? plain : of_input);
    if (is_whole)
        return check_unmoved(x, y, request, error);
    double nearer = fmin(of_camera, of_input), further = fmax(of_camera, of_input);
    if (nearer <= USUAL_OFFSET && (is_in_place || further >= nearer + fmax(nearer, CLEAR_LEAD)))
        return RP_OK;
    return rp_fail(
        error, RP_ERROR_INVALID,
        "no size is stated, and the principal point (%.1f, %.1f) does not show whether it is for the "
        "camera's %dx%d frames or for the %dx%d that they are here; add frames=camera or frames=input",
        x, y, width, height, request->width, request->height);
}

int rp_choose_lens_frames(const rp_lens *lenses, int count, const rp_lens_request *request, bool *is_carried,
                          rp_error *error) {
    *is_carried = request->placement.is_moved && request->frames == RP_FRAMES_OF_CAMERA;
    if (request->placement.is_warped && request->frames == RP_FRAMES_OF_CAMERA)
        return rp_fail(error, RP_ERROR_INVALID,
                       "frames=camera follows only crop, bin, resize, flip and rotate; put this stage before "
                       "the others that move pixels");
    double x = 0, y = 0;
    for (const rp_lens *lens = lenses; lens < lenses + count; lens++) {
        if (lens->width) {
            *is_carried = is_size_of_camera(lens, request);
            return RP_OK;
        }
        x += lens->matrix[2] / count;
        y += lens->matrix[5] / count;
    }
    if (request->frames)
        return RP_OK;
    return request->placement.is_moved ? choose_by_principal_point(x, y, request, is_carried, error)
                                       : check_unmoved(x, y, request, error);
}
