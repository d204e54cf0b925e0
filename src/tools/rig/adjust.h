/* Bundle adjustment: moves the board's poses, the lenses and the cameras until the corners fit. The first
 * camera keeps its pose. Each call leaves every corner's residual up to date. The pool may be NULL. */
#ifndef RP_TOOLS_RIG_ADJUST_H
#define RP_TOOLS_RIG_ADJUST_H

#include "core/pool.h"
#include "tools/rig/bundle.h"

/* What a fit lowers: the sum of the view's squared residuals, or with a `scale` of their Cauchy losses. */
double rp_view_cost(const rp_board_view *view, double scale);
/* Only updates the residuals. */
void rp_measure_bundle(rp_bundle *bundle);
/* A quick fit of the board's poses alone. Residuals beyond `scale` count less, unless that is 0. */
int rp_adjust_shots(rp_bundle *bundle, double scale, rp_error *error);
/* For a rough start and wrong corners: what lies far off has less and less say. */
int rp_adjust_robustly(rp_bundle *bundle, rp_pool *pool, rp_error *error);
/* Least squares. Also sets each camera's spread, for independent errors of `noise` on each axis. */
int rp_adjust_finally(rp_bundle *bundle, double noise, rp_pool *pool, rp_error *error);

#endif
