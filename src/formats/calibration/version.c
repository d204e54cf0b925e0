#include "formats/calibration/version.h"

int rp_check_calibration_version(const rp_node *root, rp_error *error) {
    const rp_node *stated = rp_node_find(root, "rigpipeformat");
    int64_t version = RP_CALIBRATION_VERSION;
    if (stated && (!rp_parse_integer(stated->text, &version) || version < 1))
        return rp_fail_node(error, stated, "this is the version of the file's form, a whole number from 1");
    if (version > RP_CALIBRATION_VERSION)
        return rp_fail_node(
            error, stated,
            "the file has version %.20s, and this rigpipe reads up to version %d; use a newer rigpipe",
            stated->text, RP_CALIBRATION_VERSION);
    return RP_OK;
}
