/* The first step of alignment: a coarse search for starting guesses. */
#ifndef RP_GEOMETRY_ALIGN_SEARCH_H
#define RP_GEOMETRY_ALIGN_SEARCH_H

#include "geometry/align/model.h"
#include "geometry/align/pair.h"

enum { RP_ALIGN_GUESSES = 12 };

typedef struct rp_align_guesses {
    rp_align_guess at[RP_ALIGN_GUESSES];
    int count, level;
} rp_align_guesses;

/* Tries every shift on a coarse level, unless the model is a shift also at several angles and scales. `scale`
 * is the expected number of the moving image's pixels to one of the reference's. */
rp_align_guesses rp_align_search(rp_align_pair *pair, rp_align_model model, double scale);
/* Best first; equals keep their order. */
void rp_align_rank(rp_align_guess *guesses, int count);

#endif
