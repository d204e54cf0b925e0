/* Some programs spread a lens over many keys. Their files are stated again in the usual ones, as a tree of
 * cameras. After a failure the calls do nothing, so check `status` once. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_DIALECTS_RESTATE_H
#define RP_FORMATS_CALIBRATION_DIALECTS_RESTATE_H

#include "formats/text/document.h"

typedef struct rp_restatement {
    rp_document *document;
    int width, height; /* of the camera's frames, for a file that serves several sizes */
    rp_node *root;     /* of the new tree; NULL if the file is not of the dialect */
    rp_node *camera;   /* being filled */
    int status;
    rp_error *error;
} rp_restatement;

/* The child whose folded key is the two parts together, or NULL. */
const rp_node *rp_find_joined(const rp_node *mapping, const char *start, const char *end);
/* 0 without a node. */
double rp_restated_number(rp_restatement *out, const rp_node *node);

void rp_restate_camera(rp_restatement *out, const char *name, int line);
/* These add to the latest camera. The first does nothing without a node. */
void rp_restate_node(rp_restatement *out, const char *key, const rp_node *node);
void rp_restate_numbers(rp_restatement *out, const char *key, const double *numbers, int count);
/* From the keys fx, fy, cx, cy, k1, k2, p1, p2 and k3 to k6, each after `prefix`. */
void rp_restate_lens(rp_restatement *out, const rp_node *mapping, const char *prefix, bool is_fisheye);

#endif
