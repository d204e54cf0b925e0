/* Finds the transform between two star fields, at any shift, rotation and scale. */
#ifndef RP_GEOMETRY_ALIGN_STARS_H
#define RP_GEOMETRY_ALIGN_STARS_H

#include "geometry/align/matches.h"

enum { RP_MOST_STARS = RP_MOST_MATCHES };

typedef struct rp_star {
    float x, y;
    float strength; /* its peak, in multiples of the noise */
} rp_star;

typedef struct rp_star_field {
    int width, height, count;
    rp_star stars[RP_MOST_STARS]; /* the strongest first */
} rp_star_field;

typedef struct rp_star_fit {
    rp_transform to_reference;
    int matched;        /* 0 if the fields do not match */
    bool exceeds_model; /* they do, but only by a wider model */
    bool is_still;      /* nothing has moved, so the stars may be the sensor's defects */
    bool has_defects;   /* several points stand still while the stars move */
    bool hides_motion;  /* none matched but defects, so no fit at rest can be trusted */
} rp_star_fit;

/* So many stars decide a fit, whatever else the images show. */
static inline bool rp_has_many_stars(const rp_star_fit *fit) {
    return fit->matched >= 20;
}

/* With `same_sensor`, stars that stand still while others move are taken for defects. */
rp_star_fit rp_match_stars(const rp_star_field *reference, const rp_star_field *moving, rp_align_model model,
                           bool same_sensor);

#endif
