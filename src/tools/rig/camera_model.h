/* A lens as the numbers that a calibration adjusts. The models are OpenCV's. */
#ifndef RP_TOOLS_RIG_CAMERA_MODEL_H
#define RP_TOOLS_RIG_CAMERA_MODEL_H

#include "geometry/lens.h"

/* In the order of --lens's choices, after `auto`. */
typedef enum rp_model_kind { RP_PINHOLE, RP_RATIONAL, RP_FISHEYE, RP_MODEL_KINDS } rp_model_kind;

enum { RP_FX, RP_FY, RP_CX, RP_CY, RP_DISTORTION, RP_MODEL_NUMBERS = RP_DISTORTION + 8 };

typedef struct rp_camera_model {
    rp_model_kind kind;
    rp_lens lens; /* the coefficients that its kind lacks are 0; it has no rectification */
} rp_camera_model;

typedef struct rp_model_facts {
    const char *name, *ros_name;
    int coefficients;
    double usual_sizes[8]; /* of the coefficients; a fit keeps to them where the corners leave it a choice */
} rp_model_facts;

extern const rp_model_facts rp_models[RP_MODEL_KINDS];

/* Without distortion. */
rp_camera_model rp_plain_model(rp_model_kind kind, const double matrix[9]);

static inline double *rp_model_number(rp_camera_model *model, int number) {
    static const int in_matrix[] = {[RP_FX] = 0, [RP_FY] = 4, [RP_CX] = 2, [RP_CY] = 5};
    return number < RP_DISTORTION ? &model->lens.matrix[in_matrix[number]]
                                  : &model->lens.distortion[number - RP_DISTORTION];
}

static inline double rp_focal_length(const rp_camera_model *model) {
    return model->lens.matrix[0];
}

/* `point` is in the camera's coordinates. False if the model has no pixel for it. */
bool rp_model_project(const rp_camera_model *model, const double point[3], double pixel[2]);

#endif
