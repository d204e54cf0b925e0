#include "formats/calibration/lens_file.h"

#include "formats/calibration/dialects/dialects.h"
#include "formats/calibration/ros_ini.h"
#include "formats/calibration/unknown.h"
#include "formats/calibration/version.h"
#include "formats/image/npy.h"
#include "formats/text/sections.h"
#include "formats/text/xml.h"
#include "formats/text/yaml.h"

#include <stdlib.h>
#include <string.h>

typedef enum syntax { XML, KITTI, SECTIONS, ROS_INI, YAML } syntax;

static syntax syntax_of(const char *text) {
    return rp_is_xml(text)                                                   ? XML
           : rp_is_kitti(text)                                               ? KITTI
           : rp_begins_with_assignment(text) && !strcasestr(text, "[image]") ? SECTIONS
           : rp_is_ros_ini(text)                                             ? ROS_INI
                                                                             : YAML;
}

static int parse(char *text, syntax kind, rp_document *document, rp_error *error) {
    return kind == XML        ? rp_document_parse_xml(document, text, error)
           : kind == KITTI    ? rp_document_parse_kitti(document, text, error)
           : kind == SECTIONS ? rp_document_parse_sections(document, text, error)
           : kind == ROS_INI  ? rp_document_parse_ros_ini(document, text, error)
                              : rp_document_parse_yaml(document, text, RP_YAML_CALIBRATION, error);
}

static int find_cameras(char *text, syntax kind, const rp_lens_request *request, rp_lens_file *file,
                        rp_error *error) {
    RP_TRY(parse(text, kind, &file->document, error));
    const rp_node *root = file->document.root;
    RP_TRY(rp_check_calibration_version(root, error));
    const rp_placement *place = &request->placement;
    bool is_carried = place->is_moved && request->frames != RP_FRAMES_OF_INPUT;
    rp_restatement restated = {&file->document, is_carried ? place->camera_width : request->width,
                               is_carried ? place->camera_height : request->height, .error = error};
    if (kind == KITTI)
        rp_restate_kitti(root, &restated);
    else if (kind == SECTIONS)
        rp_restate_zed(root, &restated);
    else
        rp_restate_orb_slam(root, &restated);
    RP_TRY(restated.status);
    return rp_lens_entries_find(restated.root ? restated.root : root, &file->entries, error);
}

int rp_lens_file_open(const rp_lens_request *request, rp_lens_file *file, rp_error *error) {
    *file = (rp_lens_file){0};
    if (rp_is_npy_file(request->path))
        return rp_fail(error, RP_ERROR_INVALID, "one array is not a whole lens; give K=FILE and D=FILE");
    char *text;
    RP_TRY(rp_read_text_or_xml(request->path, &text, error));
    syntax kind = syntax_of(text);
    const char *guess = rp_guess_foreign_format(request->path, text);
    bool is_foreign = guess || (kind == YAML && !rp_begins_as_yaml(text));
    int status = find_cameras(text, kind, request, file, error);
    free(text);
    if (status == RP_OK || !is_foreign)
        return status;
    return rp_refuse_unknown_format(
        guess,
        "give a file from OpenCV, ROS, Kalibr, EuRoC, KITTI, ZED, ORB-SLAM, Anipose "
        "or Caliscope, or the camera matrix and the coefficients as K=FILE and D=FILE",
        error);
}

void rp_lens_file_close(rp_lens_file *file) {
    free(file->entries.items);
    rp_document_free(&file->document);
}
