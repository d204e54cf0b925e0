#include "sinks/origin.h"

#include <stdio.h>

/* NULL if the port's images are not merged. */
static const rp_node *find_merge(const rp_plan *plan, int port) {
    const rp_port *own = &plan->ports[port];
    const rp_node *nodes = plan->graph.nodes;
    return own->merged && own->node != RP_NONE ? &nodes[nodes[own->node].merge] : NULL;
}

rp_members rp_find_members(const rp_plan *plan, int port) {
    rp_members members = {0};
    const rp_node *merge = find_merge(plan, port);
    for (; merge && members.count < merge->member_count; members.count++)
        members.cameras[members.count] = (uint16_t)merge->members[members.count];
    return members;
}

rp_band_cameras rp_find_band_cameras(const rp_plan *plan, int port) {
    rp_band_cameras bands = {0};
    const rp_port *own = &plan->ports[port];
    const rp_node *nodes = plan->graph.nodes, *merge = find_merge(plan, port);
    if (!merge || merge->member_count < 2 || merge->member_count > RP_MAX_CHANNELS)
        return bands;
    int channels = merge->member_count * nodes[merge->input].cameras[merge->members[0]].layout.channels;
    for (const rp_node *node = &nodes[own->node]; node >= merge; node = &nodes[node->input])
        if (node->cameras->layout.channels != channels || node->cameras->expression)
            return bands;
    for (; bands.count < merge->member_count; bands.count++)
        bands.cameras[bands.count] = merge->members[bands.count];
    return bands;
}

static bool has_tags(const rp_format *format) {
    return format && rp_format_carries_tags(format);
}

static int open_frame(const rp_sink *sink, const rp_sink_set *set, int camera, rp_reader **reader,
                      rp_error *error) {
    const rp_frame_ref *frame = &set->refs[camera];
    if (!frame->path ||
        (!has_tags(sink->env->source->cameras[camera].format) && !has_tags(rp_format_of_path(frame->path))))
        return RP_OK;
    int status = rp_reader_open(frame->path, NULL, reader, error);
    if (status == RP_ERROR_INVALID) /* it is headerless */
        return RP_OK;
    if (status == RP_OK)
        status = rp_reader_go_to(*reader, frame->page, error);
    if (status != RP_OK)
        rp_error_prepend(error, "its tags cannot be copied: ");
    return status;
}

int rp_open_origin(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                   const rp_format *format, rp_reader **reader, rp_error *error) {
    return has_tags(format) ? open_frame(sink, set, item->source, reader, error) : RP_OK;
}

void rp_place_in_origin(const rp_reader *reader, const rp_camera *camera, rp_layout *layout) {
    if (!reader || !camera->columns)
        return;
    const rp_layout *whole = &rp_reader_info(reader)->layout;
    rp_placement *place = &layout->placement;
    if (!place->is_moved && !place->is_warped)
        *place = (rp_placement){.is_moved = true, .to_camera = {{1, 0, 0}, {0, 1, 0}}};
    int left = whole->width / camera->columns * camera->column;
    place->to_camera[0][2] += left;
    place->camera_width = whole->width;
    place->camera_height = whole->height;
    layout->changes |= RP_CHANGED_PLACES;
}

rp_origin rp_origin_of(const rp_reader *reader, const rp_layout *layout, const rp_frame_ref *frame) {
    rp_origin origin = {.reader = reader, .changes = layout->changes, .series = frame->series};
    /* To a format that knows nothing of series, a false exposure is lost as in a merge of cameras. */
    if (frame->series)
        origin.changes |= RP_CHANGED_VALUES | (frame->series->keeps_exposure ? 0 : RP_CHANGED_CAMERA);
    return origin;
}

int rp_name_bands(const rp_sink *sink, const rp_sink_set *set, const rp_band_cameras *bands, int channels,
                  rp_origin *origin, rp_error *error) {
    for (int i = 0; i < bands->count; i++) {
        rp_reader *reader = NULL;
        int status = open_frame(sink, set, bands->cameras[i], &reader, error);
        rp_shot shot = status == RP_OK && reader ? rp_reader_shot(reader) : (rp_shot){0};
        rp_reader_close(reader);
        RP_TRY(status);
        const char *name = *shot.band ? shot.band : sink->env->source->names[bands->cameras[i]];
        for (int own = channels / bands->count, channel = 1; channel <= own; channel++) {
            rp_band_name *band = &origin->bands[origin->band_count++];
            if (own == 1)
                snprintf(band->text, sizeof band->text, "%s", name);
            else
                snprintf(band->text, sizeof band->text, "%.255s %d", name, channel);
        }
    }
    return RP_OK;
}

const char *rp_find_view(const rp_sink_set *set, const rp_sink_item *item, const rp_layout *layout,
                         rp_page *page) {
    const rp_registration *view = &layout->view;
    if (!view->is_registered)
        return NULL;
    const rp_frame_ref *frame =
        &(view->is_first ? set->first_refs : set->refs)[view->camera ? view->camera - 1 : item->source];
    bool is_registered_series = frame->series && frame->series->view_path;
    *page = is_registered_series ? frame->series->view_page : frame->page;
    return is_registered_series ? frame->series->view_path : frame->path;
}

rp_reader *rp_open_view(const rp_sink_set *set, const rp_sink_item *item, const rp_layout *layout) {
    rp_page page;
    const char *path = rp_find_view(set, item, layout, &page);
    return path ? rp_try_frame(path, page) : NULL;
}

rp_reader *rp_try_frame(const char *path, rp_page page) {
    rp_error ignored;
    rp_reader *reader;
    if (rp_reader_open(path, NULL, &reader, &ignored) != RP_OK)
        return NULL;
    if (rp_reader_go_to(reader, page, &ignored) == RP_OK)
        return reader;
    rp_reader_close(reader);
    return NULL;
}

typedef struct comparison {
    uint64_t position;
    bool differs;
} comparison;

static void compare_position(const rp_reader *frame, void *user) {
    comparison *work = user;
    uint64_t own = frame ? rp_reader_position(frame) : 0;
    work->differs |= own && own != work->position;
}

static void compare_camera(const rp_sink_set *set, int camera, const rp_layout *layout, comparison *work) {
    const rp_frame_ref *frame = &set->refs[camera];
    rp_reader *reader = NULL;
    if (layout->view.is_registered)
        reader = rp_open_view(set, &(rp_sink_item){.source = camera}, layout);
    else if (frame->series)
        frame->series->visit(frame->series, compare_position, work);
    else if (frame->path)
        reader = rp_try_frame(frame->path, frame->page);
    compare_position(reader, work);
    rp_reader_close(reader);
}

bool rp_align_merged(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                     const rp_members *members, const rp_reader *reader, rp_layout *layout) {
    if (!members->count || !reader || layout->placement.is_warped)
        return false;
    comparison work = {.position = rp_reader_position(reader)};
    const rp_camera *cameras = sink->env->source->cameras;
    /* Cameras that are registered onto one lie where it does, whatever they state. */
    for (int i = 0; work.position && !layout->view.camera && i < members->count; i++) {
        int camera = members->cameras[i];
        work.differs |= cameras[camera].column != cameras[item->source].column;
        if (set->refs[camera].present)
            compare_camera(set, camera, layout, &work);
    }
    if (work.differs) {
        layout->placement = rp_warped_placement(&layout->placement);
        layout->changes |= RP_CHANGED_PLACES;
    }
    return !work.differs;
}
