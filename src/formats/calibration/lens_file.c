#include "formats/calibration/lens_file.h"

#include "formats/calibration/ros_ini.h"
#include "formats/calibration/unknown.h"
#include "formats/calibration/version.h"
#include "formats/image/npy.h"
#include "formats/text/yaml.h"

#include <stdlib.h>

static int parse_document(char *text, rp_lens_file *file, rp_error *error) {
    rp_document *document = &file->document;
    RP_TRY(rp_is_ros_ini(text) ? rp_document_parse_ros_ini(document, text, error)
                               : rp_document_parse_yaml(document, text, RP_YAML_CALIBRATION, error));
    RP_TRY(rp_check_calibration_version(document->root, error));
    return rp_lens_entries_find(document->root, &file->entries, error);
}

int rp_lens_file_open(const char *path, rp_lens_file *file, rp_error *error) {
    *file = (rp_lens_file){0};
    if (rp_is_npy_file(path))
        return rp_fail(error, RP_ERROR_INVALID, "one array is not a whole lens; give K=FILE and D=FILE");
    char *text;
    RP_TRY(rp_read_text_file(path, &text, error));
    const char *guess = rp_guess_foreign_format(path, text);
    bool is_foreign = guess || !(rp_is_ros_ini(text) || rp_begins_as_yaml(text));
    int status = parse_document(text, file, error);
    free(text);
    if (status == RP_OK || !is_foreign)
        return status;
    return rp_refuse_unknown_format(
        guess,
        "give YAML or JSON from OpenCV, ROS or Kalibr, ROS's INI, or the camera matrix "
        "and the coefficients as K=FILE and D=FILE",
        error);
}

void rp_lens_file_close(rp_lens_file *file) {
    free(file->entries.items);
    rp_document_free(&file->document);
}
