/* Each restates the document if it has that program's keys. */
#ifndef RP_FORMATS_CALIBRATION_DIALECTS_DIALECTS_H
#define RP_FORMATS_CALIBRATION_DIALECTS_DIALECTS_H

#include "formats/calibration/dialects/restate.h"

void rp_restate_kitti(const rp_node *root, rp_restatement *out);
void rp_restate_orb_slam(const rp_node *root, rp_restatement *out);
void rp_restate_zed(const rp_node *root, rp_restatement *out);

/* KITTI's lines are a key and bare numbers, and some lack the colon that would make them YAML. */
bool rp_is_kitti(const char *text);
/* Cuts the text up. */
int rp_document_parse_kitti(rp_document *document, char *text, rp_error *error);

#endif
