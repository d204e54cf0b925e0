#include "plan/storage.h"

#include "formats/image/format.h"
#include "formats/image/video.h"
#include "kernels/engine/pass.h"
#include "plan/white.h"

static bool has_floats(const rp_format *format, rp_layout layout) {
    rp_error unused;
    layout.type = RP_F32;
    return rp_format_check(format, &layout, &unused) == RP_OK;
}

/* `named` is the format that the user chose, and `format` the one that is used if it fits. Either may be
 * NULL. */
static int choose_for_counts(const rp_camera_state *camera, const rp_format *named, const rp_format *format,
                             rp_type *type, rp_error *error) {
    const rp_layout *layout = &camera->layout;
    bool is_computed = camera->effects & RP_COMPUTED_SAMPLES;
    bool overflows = is_computed && layout->white > UINT16_MAX;
    bool needs_floats = layout->floats == RP_FLOATS_NEEDED || overflows;
    bool prefers_floats = layout->floats || (is_computed && format == &rp_format_fits);
    bool has_only_integers = named && !has_floats(named, *layout);
    if (needs_floats && has_only_integers && layout->white < UINT8_MAX)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s has only integers, and these results have a white of %g; write TIFF, FITS or .npy, or give "
            "--depth 8 (in save, depth=8), which maps white to 255",
            named->name, layout->white);
    if (needs_floats && has_only_integers)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s has only integers, and these results %s; write TIFF, FITS or .npy, or give "
                       "--depth 16 (in save, depth=16) to round and clip them",
                       named->name, overflows ? "may pass 65535" : "need the range of floats");
    if (needs_floats || rp_is_float_source(layout) || (prefers_floats && !has_only_integers))
        *type = RP_F32;
    else
        *type = layout->eight_bit && !(is_computed && layout->white > UINT8_MAX) ? RP_U8 : RP_U16;
    return RP_OK;
}

static int choose_default(const rp_camera_state *camera, const rp_format *named, const rp_format *format,
                          rp_storage *storage, rp_error *error) {
    const rp_layout *layout = &camera->layout;
    /* A picture that is only copied keeps its floats. */
    if (!layout->is_picture || (rp_is_float_source(layout) && !(camera->effects & RP_COMPUTED_SAMPLES)))
        return choose_for_counts(camera, named, format, &storage->type, error);
    storage->type = layout->eight_bit ? RP_U8 : RP_U16;
    storage->scales = layout->eight_bit || layout->white != UINT16_MAX;
    return RP_OK;
}

/* Whether the samples are those that --depth with the input's own depth gives. */
static bool has_input_depth(const rp_layout *layout, rp_storage storage) {
    if (layout->eight_bit && layout->type != RP_F32)
        return storage.type == RP_U8 && (storage.scales || layout->white == UINT8_MAX);
    return storage.type == layout->type && !storage.scales;
}

int rp_choose_storage(const rp_plan_request *request, rp_plan *plan, int index, int camera,
                      rp_storage *storage, bool *has_mask, rp_error *error) {
    const rp_port *port = &plan->ports[index];
    const rp_camera_state *own = &plan->graph.nodes[port->node].cameras[camera];
    const char *destination = port->destinations[camera];
    bool is_result = port->role == RP_PORT_RESULT,
         is_written = destination || (is_result && request->writes_result);
    const rp_format *named = destination ? rp_format_of_output(destination)
                             : is_result ? request->result_format
                                         : NULL;
    const rp_format *format = named;
    if (!named && is_written && request->input_formats)
        format = request->input_formats[port->merged ? port->first_member : camera];

    rp_type depth = destination ? own->planned->phase.stored_type : port->depth;
    depth = !depth && (named == &rp_format_jpeg || named == &rp_format_h264) ? RP_U8 : depth;
    *storage = (rp_storage){depth, .scales = depth == RP_U8};
    *has_mask = false;
    if (!own->layout.width)
        return RP_OK;
    if (!depth) {
        RP_TRY(choose_default(own, named, format, storage, error));
        plan->leaves_input_depth |= !has_input_depth(&own->layout, *storage);
    }
    if (storage->scales)
        RP_TRY(rp_check_white(request, plan, &own->layout, RP_NEEDS_WHITE_OF_FLOATS, error));
    /* What PNG cannot hold goes to TIFF. */
    bool may_be_tiff = is_written && !named && own->layout.channels != 1 && own->layout.channels != 3;
    *has_mask = storage->type != RP_F32 && own->effects & RP_INVALIDATED &&
                (format == &rp_format_tiff || format == &rp_format_fits || may_be_tiff);
    return RP_OK;
}

int rp_store_mode(const rp_camera_state *camera, rp_storage storage) {
    if (storage.is_mask)
        return RP_MARK_VALID;
    if (storage.type == RP_U8 && storage.scales && !(camera->effects & RP_APPROXIMATED))
        return RP_SCALE_EXACTLY;
    return storage.type == RP_U8 || storage.scales ? RP_SCALE_ONCE : RP_KEEP_COUNTS;
}
