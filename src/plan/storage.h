/* How a port's images are written: the default depth, and whether they need a mask. */
#ifndef RP_PLAN_STORAGE_H
#define RP_PLAN_STORAGE_H

#include "plan/plan.h"
#include "plan/request.h"

/* For the camera's image in a port of results or saved images. Refuses what would lose the result. */
int rp_choose_storage(const rp_plan_request *request, rp_plan *plan, int index, int camera,
                      rp_storage *storage, bool *has_mask, rp_error *error);

/* A store step's mode. */
int rp_store_mode(const rp_camera_state *camera, rp_storage storage);

#endif
