/* Fits each camera alone, with no starting guess, and chooses its model. */
#ifndef RP_TOOLS_RIG_LENSES_H
#define RP_TOOLS_RIG_LENSES_H

#include "core/pool.h"
#include "tools/rig/bundle.h"

enum { RP_ANY_MODEL = -1 };

/* `wanted` is an rp_model_kind or RP_ANY_MODEL. Every camera needs views. Sets the cameras' models, their
 * errors, and the views' lone fits and outliers. */
int rp_fit_lenses(rp_bundle *bundle, int wanted, rp_pool *pool, rp_error *error);

#endif
